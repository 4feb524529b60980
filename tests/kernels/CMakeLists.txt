# One suite, compiled once and linked with each kind of cuda back end.
set(sources
    changes_test.cpp
    dynamic_priority_test.cpp
    ensemble_test.cpp
    every_backend.cpp
    fair_tree_test.cpp
    fairshare_arithmetic_test.cpp
    maui_passes_test.cpp
    node_set_test.cpp
    order_test.cpp
    priority_inputs.cpp
    priority_passes_test.cpp
    promise_map_test.cpp
    score_test.cpp
    slot_search_test.cpp
    usage_test.cpp)
find_package(hwy REQUIRED)
add_library(kernel_suite OBJECT ${sources})
target_link_libraries(kernel_suite PUBLIC fairwarp_kernels fairwarp_test_options hwy::hwy)

fairwarp_test(kernel_tests LABEL kernels LIBRARIES kernel_suite fairwarp_cuda)

# It runs one thread, and replaces operator new, which ThreadSanitizer's runtime does not allow.
if(NOT FAIRWARP_SANITIZER STREQUAL "thread")
  fairwarp_test(cpu_priority_tests LABEL kernels SOURCES cpu/priority_test.cpp priority_inputs.cpp
                LIBRARIES fairwarp_cuda hwy::hwy)
endif()
