# MinGW-w64 on the Universal CRT. packaging/dependencies/build copies this file to the directory that holds
# `compiler` and `prefix`.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(tool_prefix ${CMAKE_CURRENT_LIST_DIR}/compiler/usr/bin/x86_64-w64-mingw32ucrt)
set(CMAKE_C_COMPILER ${tool_prefix}-gcc)
set(CMAKE_CXX_COMPILER ${tool_prefix}-g++)
set(CMAKE_RC_COMPILER ${tool_prefix}-windres)
# Without __MSVCRT_VERSION__, GDAL's cpl_port.h selects an older runtime. Unity builds exceed COFF's 2^15 sections.
set(CMAKE_C_FLAGS_INIT "-D__MSVCRT_VERSION__=0xE00")
set(CMAKE_CXX_FLAGS_INIT "-D__MSVCRT_VERSION__=0xE00 -Wa,-mbig-obj")
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
include(${CMAKE_CURRENT_LIST_DIR}/search_paths.cmake)
