find_package(CLI11 2.1 REQUIRED)

add_executable(thalweg_cli arguments.cpp credentials.cpp help.cpp main.cpp progress_display.cpp query_server.cpp
               signals.cpp)
set_target_properties(thalweg_cli PROPERTIES OUTPUT_NAME thalweg)
target_link_libraries(thalweg_cli PRIVATE thalweg::thalweg CLI11::CLI11 GDAL::GDAL nlohmann_json::nlohmann_json)
target_compile_options(thalweg_cli PRIVATE ${THALWEG_FRONT_END_BUILD})
