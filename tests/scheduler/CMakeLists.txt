# For each policy's own tests too.
add_library(fairwarp_laws STATIC laws.cpp random_site.cpp)
target_link_libraries(fairwarp_laws PUBLIC fairwarp_scheduler fairwarp_test_options)

set(sources
    additions_test.cpp
    formula_test.cpp
    laws_test.cpp
    metrics_test.cpp
    schedules.cpp
    what_if_test.cpp
    classic/conservative_nodes_test.cpp
    classic/ensemble_test.cpp
    classic/policies_test.cpp
    slots/slot_map_test.cpp
    maui/laws_test.cpp
    slurm/policy_test.cpp
    slurm/ready_selector_test.cpp
    slurm/through_time_test.cpp
    slurm/settings_test.cpp)
fairwarp_test(scheduler_tests LABEL scheduler SOURCES ${sources}
              LIBRARIES fairwarp_laws fairwarp_cuda)
# This check takes a third of their time. The other suites keep it, on the same code.
set_tests_properties(scheduler_tests
                     PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_stack_use_after_return=0)
add_subdirectory(lsf)
add_subdirectory(slurm)
add_subdirectory(tiers)
