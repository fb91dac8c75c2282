# Each kernels/NAME.cpp times kernels alone, without GDAL, as bench_NAME.
file(GLOB sources CONFIGURE_DEPENDS kernels/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE thalweg_test_support thalweg_compute)
  thalweg_reuse_precompiled_headers(bench_${name})
endforeach()
