# The package's compiled parts: the module fairwarp._core, and the command beside it.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(
  COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS core/episodes.cpp core/module.cpp
                    core/session.cpp)
target_link_libraries(_core PRIVATE fairwarp_flags fairwarp_cuda)
target_compile_definitions(_core PRIVATE FAIRWARP_VERSION="${PROJECT_VERSION}")
# Another module in the process must not replace the libraries or the CUDA runtime linked in here.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)

# Only a wheel has this component.
set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS _core LIBRARY DESTINATION fairwarp ${in_wheel})
install(TARGETS fairwarp RUNTIME DESTINATION fairwarp/bin ${in_wheel})
install(DIRECTORY ../data/sites DESTINATION fairwarp ${in_wheel})
install(FILES fairwarp_command.py DESTINATION . ${in_wheel})
install_bundle(
  "FOLDER fairwarp/lib ISOLATED
   BUILT \"$<TARGET_FILE:_core>\" \"$<TARGET_FILE:fairwarp>\"
   INSTALLED fairwarp/$<TARGET_FILE_NAME:_core> fairwarp/bin/fairwarp"
  ${in_wheel})
if(FAIRWARP_BUNDLE)
  # scripts/portable-tarball has gathered them.
  install(DIRECTORY ${PROJECT_BINARY_DIR}/licenses DESTINATION fairwarp OPTIONAL ${in_wheel})
endif()
