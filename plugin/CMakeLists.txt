# The plugin is its Python files and the engine's catalogue as of this build. With the catalogue inside it,
# QGIS starts no process to load it, and shows the algorithms even while the engine is missing.
set(THALWEG_QGIS_PLUGIN_DIR ${CMAKE_INSTALL_DATADIR}/qgis/python/plugins CACHE STRING
    "Where to install the QGIS plugin's directory")
set(plugins_directory ${PROJECT_BINARY_DIR}/qgis)
set(archive ${PROJECT_BINARY_DIR}/thalweg-qgis-${PROJECT_VERSION}.zip)

file(GLOB sources CONFIGURE_DEPENDS thalweg/*.py thalweg/*.svg)
list(APPEND sources ${PROJECT_SOURCE_DIR}/LICENSE ${CMAKE_CURRENT_BINARY_DIR}/metadata.txt)
configure_file(metadata.txt.in metadata.txt @ONLY)
add_custom_command(
  OUTPUT ${archive}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${plugins_directory}/thalweg
  COMMAND ${CMAKE_COMMAND} -E make_directory ${plugins_directory}/thalweg
  COMMAND ${CMAKE_COMMAND} -E copy ${sources} ${plugins_directory}/thalweg
  COMMAND thalweg_cli describe --json > ${plugins_directory}/thalweg/catalogue.json
  COMMAND ${CMAKE_COMMAND} -E chdir ${plugins_directory} ${CMAKE_COMMAND} -E tar cf ${archive} --format=zip thalweg
  DEPENDS ${sources} thalweg_cli thalweg
  COMMENT "Assembling the QGIS plugin"
  VERBATIM)
add_custom_target(qgis_plugin ALL DEPENDS ${archive})

install(DIRECTORY ${plugins_directory}/thalweg DESTINATION ${THALWEG_QGIS_PLUGIN_DIR} PATTERN __pycache__ EXCLUDE)
