set(sources calibrate_test.cpp results_test.cpp shares_test.cpp sinfo_test.cpp table_test.cpp)
fairwarp_test(app_tests LABEL apps SOURCES ${sources} LIBRARIES fairwarp_apps fairwarp_cuda)

add_test(NAME command_tests COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh
                                    $<TARGET_FILE:fairwarp> $<TARGET_FILE:fairwarp_emulated>)
set_tests_properties(command_tests PROPERTIES LABELS apps)

foreach(suite generate questions what_if)
  add_test(NAME ${suite}_tests COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.sh
                                       $<TARGET_FILE:fairwarp>)
  set_tests_properties(${suite}_tests PROPERTIES LABELS apps)
endforeach()
set_tests_properties(what_if_tests PROPERTIES LABELS threads)

if(NOT FAIRWARP_SANITIZER)
  add_test(NAME docs_tests COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs_test.sh $<TARGET_FILE:fairwarp>)
  set_tests_properties(docs_tests PROPERTIES LABELS apps)
endif()

# The sanitizers have nothing to find in a browser.
if(FAIRWARP_CHART_JS AND NOT FAIRWARP_SANITIZER)
  add_test(NAME report_tests COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/report_test.sh
                                     $<TARGET_FILE:fairwarp>)
  set_tests_properties(report_tests PROPERTIES LABELS apps SKIP_RETURN_CODE 77)
endif()

# tests/lab/build-slurm fetches these manuals.
add_test(NAME manuals_tests COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manuals_test.py $<TARGET_FILE:fairwarp>
                                    ${PROJECT_SOURCE_DIR}/build/slurm-24.11/source/doc/man)
set_tests_properties(manuals_tests PROPERTIES LABELS apps SKIP_RETURN_CODE 77)

add_subdirectory(capture)
add_subdirectory(library)
add_subdirectory(offload)
add_subdirectory(queue)
