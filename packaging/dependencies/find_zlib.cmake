# Included in the project of netCDF, which uses the target of a static HDF5 without finding its dependency.
find_package(ZLIB REQUIRED)
