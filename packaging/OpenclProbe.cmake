# The GDAL driver runs this program from its own directory. It links no GDAL, so that it starts quickly.
add_executable(thalweg-opencl-trial opencl_probe.cpp)
target_link_libraries(thalweg-opencl-trial PRIVATE thalweg_compute)
target_link_options(thalweg-opencl-trial PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--gc-sections>)
set_target_properties(thalweg-opencl-trial PROPERTIES INSTALL_RPATH "${THALWEG_ORIGIN}/.."
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/gdalplugins)
install(TARGETS thalweg-opencl-trial DESTINATION ${CMAKE_INSTALL_LIBDIR}/gdalplugins)
