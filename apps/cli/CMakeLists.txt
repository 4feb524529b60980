find_package(absl REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS filesystem)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(NLopt REQUIRED)

# The seeded inputs of the passes, which bench/ uses too.
set(pass_cases bench_cases/priority_case.cpp bench_cases/slot_cases.cpp)
add_library(fairwarp_bench_cases STATIC ${pass_cases})
target_link_libraries(fairwarp_bench_cases PUBLIC fairwarp_kernels)

find_package(TBB REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^flags/")
list(REMOVE_ITEM sources main.cpp ${pass_cases})
add_library(fairwarp_apps STATIC ${sources})
target_compile_definitions(fairwarp_apps PRIVATE FAIRWARP_VERSION="${PROJECT_VERSION}")
target_link_libraries(
  fairwarp_apps
  PUBLIC fairwarp_bench_cases fairwarp_scheduler
  PRIVATE fairwarp_engine absl::strings Boost::filesystem nlohmann_json::nlohmann_json
          NLopt::nlopt TBB::tbb)
# Boost.Process is slow to compile, and its macros must not reach the other files.
set_source_files_properties(capture/run_program.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Little time is spent in this layer, and much in optimising it.
target_compile_options(fairwarp_apps PRIVATE $<$<CONFIG:Release>:-O1>)
add_subdirectory(results/report)

file(GLOB sources CONFIGURE_DEPENDS flags/*.cpp)
add_library(fairwarp_flags STATIC ${sources})
target_compile_definitions(fairwarp_flags PRIVATE FAIRWARP_VERSION="${PROJECT_VERSION}")
target_link_libraries(fairwarp_flags PUBLIC fairwarp_apps PRIVATE CLI11::CLI11 absl::strings)
# Flags are parsed once, and CLI11 is slow to compile: so one unit, and little optimisation.
# Under ASan that much shortens each of the thousands of commands in the tests.
target_compile_options(fairwarp_flags
                       PRIVATE $<$<OR:$<CONFIG:Release>,$<STREQUAL:${FAIRWARP_SANITIZER},address>>:-O1>)
set_target_properties(fairwarp_flags PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(fairwarp main.cpp)
target_link_libraries(fairwarp PRIVATE fairwarp_flags fairwarp_cuda)
set_target_properties(fairwarp PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
