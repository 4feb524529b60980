# A script for the end of an installation. It copies the libraries that some programs need into a
# folder of their own, and has the programs look only there. glibc stays the machine's.

cmake_minimum_required(VERSION 3.25...4.4)

function(run_patchelf)
  execute_process(COMMAND ${FAIRWARP_PATCHELF} ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Python may have loaded an older library of the same name, above all libstdc++. So the copies get
# names of their own. So do the symbols of libstdc++, since two versions of it that share some of
# their state crash. libgcc_s stays as it is, because a process must have only one.
function(isolate_bundle folder)
  file(GLOB copies ${folder}/*)
  list(FILTER copies EXCLUDE REGEX "/libgcc_s[^/]*$")
  execute_process(
    COMMAND ${CMAKE_NM} --dynamic --defined-only --just-symbols --without-symbol-versions
            ${folder}/libstdc++.so.6
    OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "\n_[^\n]+" symbols "${symbols}")
  list(REMOVE_DUPLICATES symbols)
  list(TRANSFORM symbols REPLACE "\n(.+)" "\\1 fairwarp\\1\n")
  file(WRITE ${folder}/renamed ${symbols})

  foreach(copy IN LISTS copies)
    cmake_path(GET copy FILENAME name)
    list(APPEND new_names --replace-needed ${name} fairwarp-${name})
  endforeach()
  foreach(binary IN LISTS ARGN copies)
    run_patchelf(${new_names} ${binary})
    run_patchelf(--rename-dynamic-symbols ${folder}/renamed ${binary})
  endforeach()
  foreach(copy IN LISTS copies)
    cmake_path(GET copy FILENAME name)
    run_patchelf(--set-soname fairwarp-${name} ${copy})
    file(RENAME ${copy} ${folder}/fairwarp-${name})
  endforeach()
  file(REMOVE ${folder}/renamed)
endfunction()

# bundle(FOLDER path [ISOLATED] BUILT file... INSTALLED path...), with paths from the prefix.
function(bundle)
  cmake_parse_arguments(arg ISOLATED FOLDER "BUILT;INSTALLED" ${ARGN})
  set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
  set(folder ${prefix}/${arg_FOLDER})
  list(TRANSFORM arg_INSTALLED PREPEND ${prefix}/)
  file(
    GET_RUNTIME_DEPENDENCIES
    LIBRARIES ${arg_BUILT}
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|rt)[.]so"
    RESOLVED_DEPENDENCIES_VAR needed)

  # A wheel holds no links, so each copy has the name by which it is needed.
  file(MAKE_DIRECTORY ${folder})
  foreach(library IN LISTS needed)
    cmake_path(GET library FILENAME name)
    file(COPY_FILE ${library} ${folder}/${name})
    execute_process(COMMAND ${CMAKE_STRIP} --strip-unneeded ${folder}/${name} COMMAND_ERROR_IS_FATAL ANY)
  endforeach()

  # Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH, which a cluster's modules fill.
  file(GLOB copies ${folder}/*)
  foreach(binary IN LISTS arg_INSTALLED copies)
    cmake_path(GET binary PARENT_PATH own_folder)
    file(RELATIVE_PATH path ${own_folder} ${folder})
    run_patchelf(--force-rpath --set-rpath "$ORIGIN/${path}" ${binary})
  endforeach()
  if(arg_ISOLATED)
    isolate_bundle(${folder} ${arg_INSTALLED})
  endif()
endfunction()
