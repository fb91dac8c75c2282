find_package(GTest REQUIRED)

add_compile_options(${THALWEG_QUICK_BUILD})

# The test terrains, which the kernel benchmarks use too.
add_library(thalweg_test_support OBJECT support/landforms.cpp support/terrains.cpp)
target_include_directories(thalweg_test_support PUBLIC .)
target_link_libraries(thalweg_test_support PUBLIC thalweg_compute)

add_library(thalweg_test_main OBJECT support/main.cpp)
target_include_directories(thalweg_test_main PUBLIC .)
target_link_libraries(thalweg_test_main PUBLIC GTest::gtest)

# These tests need no GDAL, so the program runs on a machine without it.
file(GLOB_RECURSE compute_tests CONFIGURE_DEPENDS compute/*.cpp)
thalweg_embed_kernels(${CMAKE_CURRENT_SOURCE_DIR}/kernels ${CMAKE_CURRENT_BINARY_DIR}/test_kernel_files.cpp)
# Each file directly in kernels/ is a program.
file(GLOB test_programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/kernels kernels/*.cl)
foreach(program IN LISTS test_programs)
  thalweg_add_program(${program})
endforeach()
thalweg_compile_programs(thalweg_test_kernels ${CMAKE_CURRENT_SOURCE_DIR}/kernels
                         ${CMAKE_CURRENT_BINARY_DIR}/test_programs.cpp)
add_executable(compute_tests ${compute_tests} ${CMAKE_CURRENT_BINARY_DIR}/test_kernel_files.cpp
                             ${CMAKE_CURRENT_BINARY_DIR}/test_programs.cpp)
target_link_libraries(compute_tests PRIVATE thalweg_test_support thalweg_compute thalweg_test_kernels thalweg_test_main)
add_test(NAME compute COMMAND compute_tests)
# Index 0 is the first OpenCL device.
add_test(NAME compute_opencl COMMAND compute_tests)
set_tests_properties(compute_opencl PROPERTIES ENVIRONMENT "THALWEG_TEST_DEVICE=0;THALWEG_TEST_EXCLUDE_LABEL=slow"
                     LABELS opencl)

# Unit tests of I/O, storage, the pipeline and jobs. The command is tested with pytest, in cli/.
file(GLOB engine_tests CONFIGURE_DEPENDS engine/*.cpp)
add_executable(engine_tests ${engine_tests})
target_link_libraries(engine_tests PRIVATE thalweg_test_support thalweg_compute thalweg_engine thalweg_test_main)
add_test(NAME engine COMMAND engine_tests)

# The public headers and the shared library, as another program uses them.
add_subdirectory(consumer)
add_test(NAME consumer COMMAND consumer)
