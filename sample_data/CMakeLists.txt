add_library(thalweg_landscape STATIC channel_network.cpp drainage_mesh.cpp landscape.cpp surface.cpp)
target_include_directories(thalweg_landscape PUBLIC .)
target_link_libraries(thalweg_landscape PRIVATE TBB::tbb)

find_package(CLI11 REQUIRED)
add_executable(generate_dem generate_dem.cpp)
target_link_libraries(generate_dem PRIVATE thalweg_landscape CLI11::CLI11 GDAL::GDAL)
target_compile_options(generate_dem PRIVATE ${THALWEG_QUICK_BUILD})
