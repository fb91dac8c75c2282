# Installs the command, and the library as a CMake package. The GDAL driver and the QGIS plugin have
# their own install rules.
set(sample_files sample_dem.tif sample_road.geojson sample_culverts.geojson sample_gauges.geojson)
list(TRANSFORM sample_files PREPEND ${PROJECT_SOURCE_DIR}/sample_data/)

thalweg_link_private_runtime(thalweg_cli)
if(THALWEG_LIBRARY_TYPE STREQUAL STATIC)
  include(StaticLibrary.cmake)
  return()
endif()
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(thalweg_cli PROPERTIES INSTALL_RPATH "${THALWEG_ORIGIN}/${bin_to_lib}")
set_target_properties(thalweg PROPERTIES INSTALL_RPATH "${THALWEG_ORIGIN}" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS thalweg_cli)
install(TARGETS thalweg EXPORT thalweg)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/lib/include/thalweg ${PROJECT_BINARY_DIR}/lib/generated/include/thalweg
        TYPE INCLUDE)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/thalweg)
write_basic_package_version_file(thalwegConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT thalweg NAMESPACE thalweg:: FILE thalwegConfig.cmake DESTINATION ${package_directory})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/thalwegConfigVersion.cmake DESTINATION ${package_directory})

install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)
install(FILES ${sample_files} DESTINATION ${CMAKE_INSTALL_DATADIR}/thalweg)

include(OpenclProbe.cmake)
foreach(target thalweg gdal_THALWEG thalweg-opencl-trial)
  thalweg_link_private_runtime(${target})
endforeach()

# Debian's GDAL looks for drivers only in the library directory under /usr.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_INSTALL_PREFIX STREQUAL /usr)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Thalweg authors")
  if(THALWEG_CONTACT_EMAIL)
    string(APPEND CPACK_PACKAGE_CONTACT " <${THALWEG_CONTACT_EMAIL}>")
  endif()
  set(CPACK_PACKAGE_DESCRIPTION
      "A terrain engine for CPUs and GPUs, as the thalweg command, the THALWEG driver for GDAL,\na QGIS Processing provider and a C++ library.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdal-bin, qgis, ocl-icd-libopencl1")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  configure_file(debian/prerm.in prerm @ONLY)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/prerm)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
  include(CPack)
endif()
