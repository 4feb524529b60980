find_package(ZLIB REQUIRED)

# With the emulated GPU, so that it can be made to fail. scripts/test-package tests libfairwarp.so.
fairwarp_test(
  library_tests
  LABEL threads
  SOURCES changes_test.cpp contract_test.cpp cycle_test.cpp engine.cpp golden_test.cpp
          requests_test.cpp saved_state_test.cpp scoring_test.cpp traffic_test.cpp
  LIBRARIES fairwarp_engine fairwarp_cuda_emulated ZLIB::ZLIB)
