option(FAIRWARP_BUNDLE "Also install the libraries that are needed, other than glibc's" OFF)

# install_bundle(ARGUMENTS [OPTION...]) has an installation end with bundle(ARGUMENTS), from
# Bundle.cmake, if FAIRWARP_BUNDLE is on. The options are those of install().
function(install_bundle arguments)
  if(NOT FAIRWARP_BUNDLE)
    return()
  endif()
  find_program(FAIRWARP_PATCHELF patchelf REQUIRED)
  foreach(tool CMAKE_NM CMAKE_OBJDUMP CMAKE_STRIP FAIRWARP_PATCHELF)
    install(CODE "set(${tool} \"${${tool}}\")" ${ARGN})
  endforeach()
  install(SCRIPT ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Bundle.cmake ${ARGN})
  install(CODE "bundle(${arguments})" ${ARGN})
endfunction()
