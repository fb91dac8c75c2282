# Builds the static C library NAME from SOURCE_GLOB, for a dependency with no usable CMake project.
cmake_minimum_required(VERSION 4.4)
project(plain_library LANGUAGES C)

file(GLOB sources ${SOURCE_GLOB})
add_library(${NAME} STATIC ${sources})
install(TARGETS ${NAME})
install(FILES ${HEADERS} TYPE INCLUDE)
