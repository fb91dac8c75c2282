include(GenerateExportHeader)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)

include(${PROJECT_SOURCE_DIR}/cmake/BuiltinKernels.cmake)
include(${PROJECT_SOURCE_DIR}/kernels/programs.cmake)
thalweg_compile_programs(thalweg_kernels ${PROJECT_SOURCE_DIR}/kernels ${generated}/builtin_programs.cpp)

# The OpenCL loader is opened at run time, so only the headers are needed.
find_path(OpenCL_INCLUDE_DIR CL/cl.h REQUIRED)

# The layers from platform to algorithms turn grids into grids. They use no GDAL, so their tests and benchmarks
# run on a machine without it.
thalweg_embed_kernels(${PROJECT_SOURCE_DIR}/kernels ${generated}/kernel_files.cpp)
file(GLOB_RECURSE compute_sources CONFIGURE_DEPENDS
     platform/*.cpp storage/*.cpp device/*.cpp grid/*.cpp execution/*.cpp algorithms/*.cpp)
add_library(thalweg_compute OBJECT ${compute_sources} ${generated}/kernel_files.cpp ${generated}/builtin_programs.cpp)
target_include_directories(thalweg_compute SYSTEM PRIVATE ${OpenCL_INCLUDE_DIR})
target_include_directories(thalweg_compute PUBLIC . include ${generated}/include ${PROJECT_SOURCE_DIR}/kernels)
target_compile_definitions(thalweg_compute PUBLIC thalweg_EXPORTS)
target_link_libraries(thalweg_compute PUBLIC thalweg_kernels TBB::tbb Threads::Threads ${CMAKE_DL_LIBS})
thalweg_unity_by_directory(thalweg_compute platform,storage,device,grid,execution,generated drainage,fields
                           channels,water hillslopes,streamlines,rays)
thalweg_precompile_headers(thalweg_compute <platform/format_instantiation.hpp>
                           <algorithm> <cmath> <fstream> <map> <numeric> <queue> <ranges> <set>
                           <algorithms/drainage/flow.hpp> <execution/cells.hpp> <grid/terrain.hpp>)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS job/dask_driver.py)
file(READ job/dask_driver.py dask_driver)
file(CONFIGURE OUTPUT ${generated}/include/job/dask_driver.hpp @ONLY
     CONTENT "#pragma once\ninline constexpr const char* dask_driver = R\"py(@dask_driver@)py\";\n")

# The layers from io to job add files, products and jobs.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS io/*.cpp pipeline/*.cpp products/*.cpp presentation/*.cpp job/*.cpp)
add_library(thalweg_engine OBJECT ${engine_sources})
target_compile_definitions(thalweg_engine PRIVATE THALWEG_VERSION="${PROJECT_VERSION}")
target_link_libraries(thalweg_engine PUBLIC thalweg_compute GDAL::GDAL nlohmann_json::nlohmann_json ${ISAL_LIBRARY})
target_include_directories(thalweg_engine SYSTEM PRIVATE ${ISAL_INCLUDE_DIR})
thalweg_unity_by_directory(thalweg_engine raster,common,table,vector,files job,pipeline,presentation)
thalweg_reuse_precompiled_headers(thalweg_engine)

add_library(thalweg ${THALWEG_LIBRARY_TYPE})
add_library(thalweg::thalweg ALIAS thalweg)
generate_export_header(thalweg EXPORT_FILE_NAME ${generated}/include/thalweg/export.hpp)
set_target_properties(thalweg PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(thalweg PUBLIC cxx_std_20)
target_sources(thalweg PRIVATE $<TARGET_OBJECTS:thalweg_compute> $<TARGET_OBJECTS:thalweg_engine>)
target_link_libraries(thalweg PRIVATE thalweg_kernels TBB::tbb Threads::Threads GDAL::GDAL ${ISAL_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(thalweg PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<BUILD_INTERFACE:${generated}/include> $<INSTALL_INTERFACE:include>)
