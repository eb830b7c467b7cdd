# Installs the library so that find_package(cofacet) gives the target cofacet::cofacet.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cpp)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cofacet)

install(TARGETS cofacet EXPORT cofacet-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/cofacet DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT cofacet-targets NAMESPACE cofacet:: DESTINATION ${package_dir})
write_basic_package_version_file(cofacet-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/cofacet-config.cmake ${PROJECT_BINARY_DIR}/cofacet-config-version.cmake
        DESTINATION ${package_dir})
