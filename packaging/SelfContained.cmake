# The component `command` is the archive, and the component `python` the wheel. See scripts/build-package.
find_file(THALWEG_NOTICES THIRD_PARTY_NOTICES.txt PATH_SUFFIXES share REQUIRED)
install(TARGETS thalweg_cli DESTINATION bin COMPONENT command)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${THALWEG_NOTICES} DESTINATION . COMPONENT command)
install(FILES ${sample_files} DESTINATION share/thalweg COMPONENT command)
if(SKBUILD)
  install(FILES ${THALWEG_NOTICES} DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT python)
endif()

if(WIN32)
  enable_language(RC)
  add_library(thalweg_windows_setup OBJECT windows/directory_stream.cpp windows/process_setup.cpp windows/thalweg.rc)
  target_include_directories(thalweg_windows_setup PRIVATE ${PROJECT_SOURCE_DIR}/lib windows)
  target_link_libraries(thalweg_cli PRIVATE thalweg_windows_setup)
  # The stack is as large as on Linux.
  target_link_options(thalweg_cli PRIVATE -municode LINKER:--stack,0x800000)
endif()
