set(sources
    backfill_test.cpp
    changes_test.cpp
    id_table_test.cpp
    limits_test.cpp
    live_properties_test.cpp
    preemption_test.cpp
    selection_test.cpp
    timeline.cpp)
fairwarp_test(slurm_controller_tests LABEL scheduler SOURCES ${sources}
              LIBRARIES fairwarp_scheduler fairwarp_cuda)
