# What `cmake --install` gives. Nothing holds the prefix, so an installation can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_executable(write_manual write_manual.cpp)
target_link_libraries(write_manual PRIVATE fairwarp_flags fairwarp_cuda)
add_custom_command(OUTPUT fairwarp.1 fairwarp.bash COMMAND write_manual fairwarp.1 fairwarp.bash
                   DEPENDS write_manual)
add_custom_target(installable ALL DEPENDS fairwarp.1 fairwarp.bash)
add_dependencies(installable fairwarp fairwarp_library)

install(TARGETS fairwarp)
install(TARGETS fairwarp_library EXPORT fairwarp INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ../apps/library/include/fairwarp.h TYPE INCLUDE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fairwarp.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fairwarp.bash RENAME fairwarp
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY ./ DESTINATION lib/systemd/system FILES_MATCHING PATTERN "*.service")
install(DIRECTORY ../data/sites DESTINATION ${CMAKE_INSTALL_DATADIR}/fairwarp)
install(DIRECTORY ../docs ../examples TYPE DOC)
install(FILES ../CHANGELOG.md ../CONTRIBUTING.md ../LICENSE ../README.md TYPE DOC)

# find_package(fairwarp). The library's own dependencies are private, so its target is all there is.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/fairwarp)
install(EXPORT fairwarp NAMESPACE fairwarp:: FILE fairwarpConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(fairwarpConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fairwarpConfigVersion.cmake DESTINATION ${package_dir})

set(pc_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_to_prefix ${pc_dir} ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pc_to_headers ${pc_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(fairwarp.pc.in fairwarp.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fairwarp.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install_bundle(
  "FOLDER ${CMAKE_INSTALL_LIBDIR}/fairwarp
   BUILT \"$<TARGET_FILE:fairwarp>\" \"$<TARGET_FILE:fairwarp_library>\"
   INSTALLED ${CMAKE_INSTALL_BINDIR}/fairwarp ${CMAKE_INSTALL_LIBDIR}/libfairwarp.so.1")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_FILE_NAME fairwarp-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The fairwarp project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
      "It computes Slurm's priorities and backfill plans, on CPUs or a GPU, and replays\n"
      "workloads. This package has the command, the C library and its header.")
  string(JOIN "" CPACK_DEBIAN_PACKAGE_DESCRIPTION ${CPACK_DEBIAN_PACKAGE_DESCRIPTION})
  set(CPACK_DEBIAN_PACKAGE_SECTION admin)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
