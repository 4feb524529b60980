# Slurm's commands are run with a preloaded library, which the sanitizers do not allow.
if(NOT FAIRWARP_SANITIZER)
  add_test(NAME lab_tests COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lab_test.sh $<TARGET_FILE:fairwarp>)
  add_test(NAME offload_lab_tests COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/offload_test.sh
                                          $<TARGET_FILE:fairwarp>)
  add_test(NAME replay_lab_tests COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/replay_test.sh
                                         $<TARGET_FILE:fairwarp>)
  add_test(NAME plugin_lab_tests COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/plugins_test.sh
                                         $<TARGET_FILE:fairwarp_library> --sanitize address)
  set_tests_properties(plugin_lab_tests PROPERTIES TIMEOUT 900)
  # They mostly wait, so they start first.
  set_tests_properties(lab_tests offload_lab_tests replay_lab_tests plugin_lab_tests
                       PROPERTIES LABELS lab SKIP_RETURN_CODE 77 COST 200)
endif()

# These need no controller: each is a small round that one has played.
set(backends cpu)
# The laws of schedules take the reference through the sanitizers.
if(NOT FAIRWARP_SANITIZER)
  list(APPEND backends reference)
endif()
foreach(backend ${backends})
  add_test(NAME captured_rounds_${backend}_tests
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/differential compare ${PROJECT_SOURCE_DIR}/tests/data/rounds
                   --fairwarp $<TARGET_FILE:fairwarp> --backend ${backend} --all)
  set_tests_properties(captured_rounds_${backend}_tests PROPERTIES LABELS apps)
endforeach()
