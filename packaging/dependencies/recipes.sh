# One function per line of sources.txt. Each builds $source_directory and installs it into $prefix.
# Codecs and oneTBB get -O2. Most others get -O1, which builds in about half the time. netCDF and HDF5 spend their
# run time in zlib, and get -O0.

# Usage: run_cmake SOURCE_DIRECTORY COMPILER_FLAGS [CMAKE_OPTION...]
# The build type is not Release, because some projects overwrite its flags.
run_cmake() {
  local flags="$2 -w -DNDEBUG -ffile-prefix-map=$cache=."
  [[ $platform == windows ]] || flags+=" -fvisibility=hidden -ffunction-sections -fdata-sections"
  cmake -S "$1" -B "$root/build/$name" -G Ninja --toolchain "$root/toolchain.cmake" -DCMAKE_BUILD_TYPE=MinSizeRel \
    -DCMAKE_C_FLAGS_MINSIZEREL="$flags" -DCMAKE_CXX_FLAGS_MINSIZEREL="$flags" -DCMAKE_CXX_SCAN_FOR_MODULES=OFF \
    -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
    -DCMAKE_POLICY_VERSION_MINIMUM=3.10 -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "${@:3}"
  cmake --build "$root/build/$name" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target install -- -k 20
}

# Usage: build_plain_library NAME COMPILER_FLAGS SOURCE_GLOB HEADERS
build_plain_library() {
  run_cmake "$here/plain_library" "$2" -DNAME="$1" -DSOURCE_GLOB="$3" -DHEADERS="$4"
}

build_zlib() {
  build_plain_library z "-O2 -DHAVE_UNISTD_H" "$source_directory/*.c" \
    "$source_directory/zlib.h;$source_directory/zconf.h"
}

# Without __EVEX512__, it uses the target attribute evex512, which GCC 16 has removed.
build_libdeflate() {
  run_cmake "$source_directory" "-O2 -D__EVEX512__" -DLIBDEFLATE_BUILD_{SHARED_LIB,GZIP}=OFF
}

# Its Makefile builds only inside the source tree, and assembles with NASM.
build_libisal() {
  local directory=$root/build/$name
  local options=("CC=gcc --sysroot=$root/glibc/x86_64-conda-linux-gnu/sysroot -fPIC -fvisibility=hidden")
  local tools=$root/compiler/usr/bin/x86_64-w64-mingw32ucrt
  [[ $platform == linux ]] || options=(arch=mingw "CC=$tools-gcc" "AR=$tools-ar")
  rm -rf "$directory"
  cp -r "$source_directory" "$directory"
  make -C "$directory" -f Makefile.unx -j "$(nproc)" lib lib_name=libisal.a DEBUG= "${options[@]}"
  cp "$directory/libisal.a" "$prefix/lib"
  install -D -t "$prefix/include/isa-l" "$directory"/include/*.h
}

build_libzstd() {
  run_cmake "$source_directory/build/cmake" -O2 \
    -DZSTD_{BUILD_{SHARED,PROGRAMS,TESTS,DICTBUILDER},LEGACY_SUPPORT,MULTITHREAD_SUPPORT}=OFF
}

build_expat() {
  run_cmake "$source_directory/expat" -O1 -DEXPAT_{SHARED_LIBS,BUILD_{TOOLS,EXAMPLES,TESTS,DOCS}}=OFF
}

build_sqlite3() {
  local generated=$root/build/amalgamation
  mkdir -p "$generated"
  (cd "$generated" && "$source_directory/configure" && make sqlite3.c)
  build_plain_library sqlite3 "-O1 -DSQLITE_ENABLE_RTREE -DSQLITE_ENABLE_COLUMN_METADATA" "$generated/sqlite3.c" \
    "$generated/sqlite3.h;$generated/sqlite3ext.h"
}

# The library embeds proj.db and reads no other, so the PROJ_DATA of QGIS or conda cannot select an incompatible one.
build_proj() {
  # On Windows, other code uses the string conversions in the first block that this macro removes.
  [[ $platform == linux ]] || sed -i -e '1s|^/|#include <stdint.h>\n/|' \
    -e '146s/^#if !USE_ONLY_EMBEDDED_RESOURCE_FILES$/& || defined(_WIN32)/' \
    "$source_directory/src/filemanager.cpp"
  run_cmake "$source_directory" -O1 -DCMAKE_UNITY_BUILD=ON \
    -D{BUILD_APPS,ENABLE_TIFF,ENABLE_CURL,EMBED_PROJ_DATA_PATH}=OFF -DNLOHMANN_JSON_ORIGIN=internal \
    -D{EMBED,USE_ONLY_EMBEDDED}_RESOURCE_FILES=ON
}

# HDF5 loads filter plugins from plugin_directory, so only an administrator may be able to write there.
build_hdf5() {
  local flags=-O0 plugin_directory=/usr/local/hdf5/lib/plugin
  [[ $platform == linux ]] || flags+=" -D_GNU_SOURCE" plugin_directory=%ProgramFiles%/hdf5/lib/plugin
  run_cmake "$source_directory" "$flags" -DH5_DEFAULT_PLUGINDIR=$plugin_directory \
    -DZLIB_USE_EXTERNAL=OFF -DHDF5_BUILD_{TOOLS,UTILS,EXAMPLES}=OFF \
    -DHDF5_ENABLE_{SZIP_SUPPORT,ALL_WARNINGS,EMBEDDED_LIBINFO,NONSTANDARD_FEATURE_FLOAT16}=OFF \
    -DHDF5_DISABLE_COMPILER_WARNINGS=ON
}

# netCDF searches CMAKE_INSTALL_PREFIX for plugins at run time, so that must not be the cache.
build_netcdf() {
  local flags=-O0
  # It passes a struct stat to _wstat64, which has the same layout only with 64-bit offsets.
  [[ $platform == linux ]] || flags+=" -D_FILE_OFFSET_BITS=64 -Wno-incompatible-pointer-types"
  run_cmake "$source_directory" "$flags" -DCMAKE_INSTALL_PREFIX=/usr/local -DCMAKE_STAGING_PREFIX="$prefix" \
    -DNETCDF_BUILD_UTILITIES=OFF -DHDF5_USE_STATIC_LIBRARIES=ON \
    -DNETCDF_ENABLE_{DAP,BYTERANGE,REMOTE_FUNCTIONALITY,NCZARR,TESTS,EXAMPLES,PLUGINS,LIBXML2,FILTER_TESTING}=OFF \
    -DNETCDF_ENABLE_FILTER_{SZIP,BZ2,BLOSC,ZSTD}=OFF -DCMAKE_PROJECT_netCDF_INCLUDE="$root/find_zlib.cmake"
  cp "$here/netCDFConfig.cmake" "$prefix/lib/cmake/netCDF"
}

# GDAL searches CMAKE_INSTALL_PREFIX for data and settings at run time, so that must not be the cache.
build_gdal() {
  local flags=-O0 has_iconv=ON
  [[ $platform == linux ]] || flags+=" -include stdint.h" has_iconv=OFF
  run_cmake "$source_directory" "$flags" -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=30 \
    -DCMAKE_PROJECT_gdal_INCLUDE="$root/gdal_targets.cmake" -DGDAL_OBJECT_LIBRARIES_POSITION_INDEPENDENT_CODE=ON \
    -DCMAKE_INSTALL_PREFIX=/usr/local -DCMAKE_STAGING_PREFIX="$prefix" \
    -D{BUILD_APPS,BUILD_PYTHON_BINDINGS,ENABLE_GNM,GDAL_USE_EXTERNAL_LIBS,GDAL_USE_JPEG12_INTERNAL}=OFF \
    -DCMAKE_DISABLE_FIND_PACKAGE_{SWIG,Python,JNI,Java,CSharp,BISON,Doxygen}=ON \
    -D{GDAL,OGR}_BUILD_OPTIONAL_DRIVERS=OFF -DGDAL_AUTOLOAD_PLUGINS=OFF -DGDAL_USE_INTERNAL_LIBS=ON \
    -DGDAL_USE_ZLIB_INTERNAL=OFF -DGDAL_USE_{ZLIB,DEFLATE,ZSTD,EXPAT,SQLITE3,NETCDF}=ON \
    -DGDAL_USE_ICONV=$has_iconv -DEXPAT_USE_STATIC_LIBS=ON \
    -DGDAL_ENABLE_DRIVER_{AAIGRID,AIGRID,DTED,GSG,HFA,JPEG,NETCDF,PNG,RAW,SAGA,SRTMHGT,USGSDEM,XYZ}=ON \
    -DOGR_ENABLE_DRIVER_{AVC,CSV,FLATGEOBUF,GEOJSON,GPKG,GPX,KML,ODS,SHAPE,SQLITE,VRT,XLSX}=ON
}

build_onetbb() {
  run_cmake "$source_directory" -O2 -DTBB_{TEST,STRICT,ENABLE_IPO}=OFF -DTBBMALLOC_BUILD=OFF \
    -DTBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON
}

build_nlohmann-json3() { run_cmake "$source_directory" "" -DJSON_BuildTests=OFF; }

build_cli11() { run_cmake "$source_directory" "" -DCLI11_BUILD_{TESTS,EXAMPLES,DOCS}=OFF; }

build_khronos-opencl-headers() { cp -r "$source_directory/CL" "$prefix/include"; }
