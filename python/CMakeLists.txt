# The package pythalweg, which a build leaves in build/python. scripts/install-packages puts nanobind in .venv.
set(Python_FIND_VIRTUALENV FIRST)
if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
if(Python_FOUND)
  find_package(nanobind 3.1 CONFIG QUIET HINTS ${Python_SITELIB})
endif()
if(SKBUILD)
  find_package(nanobind 3.1 CONFIG REQUIRED)
elseif(CMAKE_CROSSCOMPILING OR NOT nanobind_FOUND)
  message(STATUS "pythalweg is not built: it needs Python 3.11 or later with its headers, and nanobind 3.1")
  return()
endif()

set(package_directory ${CMAKE_CURRENT_BINARY_DIR}/pythalweg)
# The project's warnings are not meant for nanobind's own sources.
add_compile_options($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,STATIC_LIBRARY>:-w>)
nanobind_add_module(pythalweg_engine STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN thalweg engine.cpp)
target_link_libraries(pythalweg_engine PRIVATE thalweg::thalweg)
set_target_properties(pythalweg_engine PROPERTIES OUTPUT_NAME _engine LIBRARY_OUTPUT_DIRECTORY ${package_directory}
                      INSTALL_RPATH_USE_LINK_PATH ON)
thalweg_link_private_runtime(pythalweg_engine)

file(GLOB package_sources CONFIGURE_DEPENDS pythalweg/*.py pythalweg/py.typed)
add_custom_command(
  OUTPUT ${package_directory}/__init__.py ${package_directory}/products.py ${package_directory}/products.pyi
  COMMAND ${CMAKE_COMMAND} -E copy ${package_sources} ${package_directory}
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate_products.py $<TARGET_FILE:thalweg_cli> ${package_directory}
  DEPENDS ${package_sources} generate_products.py thalweg_cli thalweg)
add_custom_target(pythalweg ALL DEPENDS pythalweg_engine ${package_directory}/products.py)

if(SKBUILD)
  install(DIRECTORY ${package_directory} DESTINATION . COMPONENT python FILES_MATCHING REGEX "\\.(pyi?|typed)$")
  install(TARGETS pythalweg_engine DESTINATION pythalweg COMPONENT python)
  install(TARGETS thalweg_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
