fairwarp_test(capture_tests LABEL apps SOURCES anonymize_test.cpp capture_test.cpp run_program_test.cpp
              LIBRARIES fairwarp_apps fairwarp_cuda)
