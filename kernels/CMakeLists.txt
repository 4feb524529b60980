find_package(hwy REQUIRED)
find_package(TBB REQUIRED)

set(sources
    backend.cpp
    classic_fairshare.cpp
    dynamic_priority.cpp
    maui_passes.cpp
    verify/self_check.cpp
    share_tree.cpp
    split_search.cpp
    tree_layout.cpp
    verify/verified.cpp
    core/node_set.cpp
    reference/dynamic_priority.cpp
    reference/fair_tree.cpp
    reference/maui_passes.cpp
    reference/order.cpp
    reference/priority_passes.cpp
    reference/promise_map.cpp
    reference/score.cpp
    reference/slot_search.cpp
    reference/usage.cpp
    core/huge_pages.cpp
    cpu/dynamic_priority.cpp
    cpu/editable_layout.cpp
    cpu/fair_tree.cpp
    cpu/free_map.cpp
    cpu/gap_list.cpp
    cpu/interval_filter.cpp
    cpu/maui_passes.cpp
    cpu/order.cpp
    cpu/priority_passes.cpp
    cpu/promise_map.cpp
    cpu/queue.cpp
    cpu/radix_sort.cpp
    cpu/ready_time.cpp
    cpu/run_block.cpp
    cpu/score.cpp
    cpu/selection.cpp
    cpu/sibling_order.cpp
    cpu/slot_search.cpp
    cpu/usage.cpp
    core/workers.cpp)
add_library(fairwarp_kernels STATIC ${sources})
target_link_libraries(fairwarp_kernels PUBLIC fairwarp_options PRIVATE hwy::hwy TBB::tbb)
# Under a sanitizer, optimising saves more time than it costs in this layer alone.
target_compile_options(fairwarp_kernels PRIVATE $<$<BOOL:${FAIRWARP_SANITIZER}>:-O1>)
# Highway includes each of these again for every instruction set.
set_source_files_properties(
  cpu/interval_filter.cpp cpu/ready_time.cpp cpu/run_block.cpp cpu/score.cpp cpu/selection.cpp
  cpu/usage.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# fairwarp_kernels leaves the functions of cuda/backend.hpp undefined. A program picks them by
# linking fairwarp_cuda, or the tests' emulated twin.
add_subdirectory(cuda)
