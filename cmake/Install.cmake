# cmake --install, the CMake and pkg-config files for other projects, and the Debian package.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Every path is relative to the installed tree, so the tree can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set_target_properties(backcast_program PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(backcast backcast_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(backcast PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

install(TARGETS backcast_program)
install(TARGETS backcast EXPORT backcastTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/backcast TYPE INCLUDE)
install(DIRECTORY runs DESTINATION ${CMAKE_INSTALL_DATADIR}/backcast PATTERN quickstart.sh EXCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES CHANGELOG.md CITATION.cff LICENSE README.md TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/backcast)
install(EXPORT backcastTargets NAMESPACE backcast:: DESTINATION ${package_dir})
write_basic_package_version_file(backcastConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/backcastConfig.cmake cmake/PublicDependencies.cmake
              ${PROJECT_BINARY_DIR}/backcastConfigVersion.cmake DESTINATION ${package_dir})

configure_file(cmake/backcast.pc.in backcast.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/backcast.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The backcast authors")
set(CPACK_PACKAGE_DESCRIPTION
    "An MPI program and C++ library on PETSc and SLEPc that infers the initial state of a
diffusion problem or a matrix system, with its uncertainty, from later measurements.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, libopenblas0")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libslepc-real-dev, libeigen3-dev, libfmt-dev, nlohmann-json3-dev")
include(CPack)
