# A wheel links the static library into both its module and its command, which must accept each other's checkpoints
# and tasks. The build is therefore identified by the library's objects, and not by the file that holds them.
set(objects $<TARGET_OBJECTS:thalweg_compute> $<TARGET_OBJECTS:thalweg_engine> $<TARGET_FILE:thalweg_kernels>)
add_custom_command(
  OUTPUT object_hash.cpp
  COMMAND ${CMAKE_COMMAND} "-DOBJECTS=${objects}" -DOUTPUT=object_hash.cpp -P ${CMAKE_CURRENT_LIST_DIR}/ObjectHash.cmake
  DEPENDS ${objects} ObjectHash.cmake
  VERBATIM)
add_library(thalweg_object_hash STATIC object_hash.cpp)
target_link_libraries(thalweg PRIVATE thalweg_object_hash)
target_compile_definitions(thalweg_compute PRIVATE THALWEG_HAS_OBJECT_HASH)

if(THALWEG_SELF_CONTAINED)
  include(SelfContained.cmake)
else()
  set_target_properties(thalweg_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
