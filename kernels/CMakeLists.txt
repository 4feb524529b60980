find_package(hwy REQUIRED)
find_package(TBB REQUIRED)

set(sources
    backend.cpp
    classic_fairshare.cpp
    dynamic_priority.cpp
    ensemble.cpp
    expiries.cpp
    maui_passes.cpp
    verify/ensemble.cpp
    verify/self_check.cpp
    periodic_fairshare.cpp
    share_tree.cpp
    steered_ensemble.cpp
    easy/flat_tree.cpp
    split_search.cpp
    tree_layout.cpp
    verify/verified.cpp
    core/node_set.cpp
    reference/dynamic_priority.cpp
    reference/ensemble.cpp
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
    cpu/ensemble.cpp
    cpu/steered_ensemble.cpp
    cpu/tree/editable_layout.cpp
    cpu/tree/fair_tree.cpp
    cpu/slots/free_map.cpp
    cpu/slots/gap_list.cpp
    cpu/slots/interval_filter.cpp
    cpu/maui_passes.cpp
    cpu/queue/order.cpp
    cpu/priority_passes.cpp
    cpu/slots/promise_map.cpp
    cpu/queue/queue.cpp
    cpu/queue/radix_sort.cpp
    cpu/slots/ready_time.cpp
    cpu/slots/run_block.cpp
    cpu/slots/run_fit.cpp
    cpu/queue/score.cpp
    cpu/queue/selection.cpp
    cpu/tree/sibling_order.cpp
    cpu/slots/slot_search.cpp
    cpu/tree/usage.cpp
    core/workers.cpp)
add_library(fairwarp_kernels STATIC ${sources})
target_link_libraries(fairwarp_kernels PUBLIC fairwarp_options PRIVATE hwy::hwy TBB::tbb)
# Under a sanitizer, optimising saves more time than it costs in this layer alone.
target_compile_options(fairwarp_kernels PRIVATE $<$<BOOL:${FAIRWARP_SANITIZER}>:-O1>)
# Highway includes each of these again for every instruction set.
set_source_files_properties(
  cpu/slots/interval_filter.cpp cpu/slots/ready_time.cpp cpu/slots/run_block.cpp cpu/slots/run_fit.cpp
  cpu/queue/score.cpp cpu/queue/selection.cpp cpu/tree/usage.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# fairwarp_kernels leaves the functions of cuda/backend.hpp undefined. A program picks them by
# linking fairwarp_cuda, or the tests' emulated twin.
add_subdirectory(cuda)
