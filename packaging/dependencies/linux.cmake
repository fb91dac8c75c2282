# The system's GCC on the headers and libraries of glibc 2.28. packaging/dependencies/build copies this file to the
# directory that holds `glibc` and `prefix`.
set(CMAKE_SYSROOT ${CMAKE_CURRENT_LIST_DIR}/glibc/x86_64-conda-linux-gnu/sysroot)
set(CMAKE_C_COMPILER gcc)
set(CMAKE_CXX_COMPILER g++)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static-libstdc++ -static-libgcc -pthread")
include(${CMAKE_CURRENT_LIST_DIR}/search_paths.cmake)
# A static library does not name the parts of glibc that it needs.
set(CMAKE_C_STANDARD_LIBRARIES "-lm -ldl")
set(CMAKE_CXX_STANDARD_LIBRARIES "-lm -ldl")
