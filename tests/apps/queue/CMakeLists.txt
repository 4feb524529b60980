add_library(rename_fault MODULE rename_fault.cpp)

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.sh)
list(TRANSFORM suites REPLACE "_test.sh$" "")
foreach(suite ${suites})
  add_test(NAME queue_${suite}_tests COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh
                                             $<TARGET_FILE:fairwarp> ${suite})
  set_tests_properties(queue_${suite}_tests PROPERTIES LABELS apps)
endforeach()
# The longest starts first, so that no core idles at the end.
set_tests_properties(queue_forms_tests PROPERTIES COST 100)
set_tests_properties(queue_writing_tests
                     PROPERTIES ENVIRONMENT FAIRWARP_RENAME_FAULT=$<TARGET_FILE:rename_fault>)
set_tests_properties(queue_bounds_tests queue_notices_tests
                     PROPERTIES ENVIRONMENT FAIRWARP_SANITIZER=${FAIRWARP_SANITIZER})
