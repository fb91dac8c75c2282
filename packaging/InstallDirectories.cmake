# GDAL and QGIS look for plugins only under their own prefix, so that is the default installation prefix.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
  get_target_property(gdal_headers GDAL::GDAL INTERFACE_INCLUDE_DIRECTORIES)
  if(gdal_headers MATCHES "^([^;]+)/include(/gdal)?(;|$)")
    set_property(CACHE CMAKE_INSTALL_PREFIX PROPERTY VALUE ${CMAKE_MATCH_1})
  endif()
endif()
include(GNUInstallDirs)

# Installed programs find the library relative to their own path, so a prefix is relocatable.
set(THALWEG_ORIGIN "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
