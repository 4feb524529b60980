find_package(GTest REQUIRED)

# fairwarp_test(NAME LABEL label SOURCES file... LIBRARIES target...)
# One CTest test for each program: a process for each case would triple the sanitizers' time.
function(fairwarp_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" LABEL "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE fairwarp_test_options GTest::gtest_main ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS ${arg_LABEL})
endfunction()

# Optimising GoogleTest's macros takes longer than the tests run.
add_library(fairwarp_test_options INTERFACE)
target_link_libraries(fairwarp_test_options INTERFACE fairwarp_options GTest::gtest)
target_compile_options(fairwarp_test_options INTERFACE -O0)

add_subdirectory(kernels)
add_subdirectory(emulator)
add_subdirectory(host)
add_subdirectory(scheduler)
add_subdirectory(apps)
add_subdirectory(fuzz)
add_subdirectory(lab)

# What ThreadSanitizer runs: the kernels, engines on several threads, and sweeps.
add_custom_target(threaded_programs DEPENDS kernel_tests emulated_kernel_tests emulator_tests
                                            library_tests fairwarp)

add_test(NAME check_includes_tests COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_includes_test.sh)
set_tests_properties(check_includes_tests PROPERTIES LABELS apps)
add_test(NAME check_flag_names_tests COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_flag_names_test.sh)
set_tests_properties(check_flag_names_tests PROPERTIES LABELS apps)
