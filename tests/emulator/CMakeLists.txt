find_package(Boost REQUIRED COMPONENTS context)

# Lets a host compiler compile a .cu file: -iquote is searched before the project's own headers.
add_library(emulator_headers INTERFACE)
target_compile_options(emulator_headers INTERFACE -iquote${CMAKE_CURRENT_SOURCE_DIR}/include)

# The cuda back end on the CPU. A program links it in place of fairwarp_cuda.
get_property(portable_sources GLOBAL PROPERTY FAIRWARP_CUDA_PORTABLE_SOURCES)
set_source_files_properties(${portable_sources} planted_bugs_test.cu streams_test.cu
                            PROPERTIES LANGUAGE CXX)
set_source_files_properties(fibers.cpp PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-O2")
add_library(fairwarp_cuda_emulated OBJECT ${portable_sources} fibers.cpp primitives.cpp runtime.cpp
                                          streams.cpp)
target_link_libraries(fairwarp_cuda_emulated PRIVATE emulator_headers)
target_link_libraries(fairwarp_cuda_emulated PUBLIC fairwarp_kernels Boost::context)

# The shared suite's cuda cases, where a skip is a failure. Sanitizers make the large ones too slow.
set(cases "*/cuda")
if(FAIRWARP_SANITIZER)
  string(APPEND cases "-*Large*")
endif()
fairwarp_test(emulated_kernel_tests LABEL kernels LIBRARIES kernel_suite fairwarp_cuda_emulated)
set_tests_properties(emulated_kernel_tests
                     PROPERTIES ENVIRONMENT "FAIRWARP_REQUIRE_GPU=1;GTEST_FILTER=${cases}")

# What only an emulator can test: itself, the traffic on the bus, and a GPU that is faulty.
fairwarp_test(
  emulator_tests
  LABEL kernels
  SOURCES auto_test.cpp planted_bugs_test.cu streams_test.cu traffic_test.cpp
  LIBRARIES emulator_headers fairwarp_cuda_emulated)

# The command with an emulated GPU, for the command tests and the rehearsal of scripts/gpu-bundle.
add_executable(fairwarp_emulated ${PROJECT_SOURCE_DIR}/apps/cli/main.cpp)
target_link_libraries(fairwarp_emulated PRIVATE fairwarp_flags fairwarp_cuda_emulated)
