# Replaces netCDF's own file, which would look for HDF5 through the build machine's h5cc.
cmake_path(SET netcdf_prefix NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../..)
if(NOT TARGET netCDF::netcdf)
  add_library(netCDF::netcdf STATIC IMPORTED)
  set_target_properties(netCDF::netcdf PROPERTIES IMPORTED_LOCATION ${netcdf_prefix}lib/libnetcdf.a
                        INTERFACE_INCLUDE_DIRECTORIES ${netcdf_prefix}include)
  target_link_libraries(netCDF::netcdf INTERFACE ${netcdf_prefix}lib/libhdf5_hl.a ${netcdf_prefix}lib/libhdf5.a
                        ${netcdf_prefix}lib/libz.a $<$<PLATFORM_ID:Windows>:shlwapi>)
endif()
set(netCDF_HAS_NC4 yes)
set(netCDF_HAS_HDF5 yes)
