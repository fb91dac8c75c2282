# Included in GDAL's project, which is compiled as a unity build with -O0, to shorten its build time.

# Optimises the targets whose work grows with the number of cells or features in the default formats.
function(optimize_hot_targets)
  foreach(target cpl gcore alg gdal_GTIFF gdal_MEM ogr_GeoPackage libtiff libpng libjpeg lerc)
    target_compile_options(${target} PRIVATE -O1)
  endforeach()
endfunction()

# Compiles the further arguments, which are sources of `target`, separately: they repeat other sources' local names.
function(exclude_from_unity_build target)
  get_target_property(directory ${target} SOURCE_DIR)
  list(TRANSFORM ARGN PREPEND ${directory}/)
  set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

function(avoid_name_conflicts)
  set_target_properties(libtiff geotiff PROPERTIES UNITY_BUILD OFF)
  exclude_from_unity_build(alg gdalrasterize.cpp)
  exclude_from_unity_build(appslib gdaltindex_lib.cpp)
  exclude_from_unity_build(gdal_GTIFF gt_wkt_srs.cpp)
  exclude_from_unity_build(gdal_raw iscedataset.cpp hkvdataset.cpp mffdataset.cpp)
  exclude_from_unity_build(ogr ogr2gmlgeometry.cpp ogrcircularstring.cpp ogrcurvepolygon.cpp ogrpolyhedralsurface.cpp
                           ogr2kmlgeometry.cpp ogrspatialreference.cpp)
  # windows.h, which earlier sources of their unit include, defines CopyFile and GetDiskFreeSpace as macros.
  if(WIN32)
    exclude_from_unity_build(cpl cpl_vsil.cpp cpl_vsi_mem.cpp)
  endif()
endfunction()

cmake_language(DEFER CALL optimize_hot_targets)
cmake_language(DEFER CALL avoid_name_conflicts)
