# A separate project, which scripts/check-packages builds against each installed Thalweg.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

# Thalweg's own test suite adds this directory to its build tree, where the target already exists.
if(NOT TARGET thalweg::thalweg)
  find_package(thalweg 0.1 REQUIRED)
endif()
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE thalweg::thalweg)
# The public headers must compile as C++20.
set_target_properties(consumer PROPERTIES CXX_STANDARD 20)
