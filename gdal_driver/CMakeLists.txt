# GDAL loads gdal_NAME from its plugin directory, and only into the minor version that it was built for.
add_library(gdal_THALWEG MODULE cache.cpp connection.cpp credentials.cpp dataset.cpp driver.cpp
            features.cpp input_stamp.cpp listing.cpp subcommands.cpp)
target_link_libraries(gdal_THALWEG PRIVATE thalweg::thalweg GDAL::GDAL TBB::tbb Threads::Threads)
target_compile_options(gdal_THALWEG PRIVATE ${THALWEG_FRONT_END_BUILD})
set_target_properties(gdal_THALWEG PROPERTIES PREFIX "" INSTALL_RPATH "${THALWEG_ORIGIN}/.."
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/gdalplugins)
if(APPLE)
  set_target_properties(gdal_THALWEG PROPERTIES SUFFIX .dylib)
endif()
install(TARGETS gdal_THALWEG DESTINATION ${CMAKE_INSTALL_LIBDIR}/gdalplugins)
