# Chooses what is linked statically, so that the binaries load where GCC 16 is not installed.
if(THALWEG_SELF_CONTAINED OR SKBUILD)
  set(THALWEG_LIBRARY_TYPE STATIC)
else()
  set(THALWEG_LIBRARY_TYPE SHARED)
endif()
option(THALWEG_STATIC_RUNTIME "With GCC on Linux, give each binary a private copy of libstdc++" ON)

# Links libstdc++ into `target`, and exports only Thalweg's own symbols from it. The host process may have loaded
# other versions of libstdc++ and GDAL, whose symbols would otherwise be interposed.
function(thalweg_link_private_runtime target)
  if(THALWEG_LIBRARY_TYPE STREQUAL STATIC)
    # Some objects are reached only through their static initialisers.
    set_property(TARGET ${target} PROPERTY LINK_LIBRARY_OVERRIDE WHOLE_ARCHIVE,thalweg)
  endif()
  if(NOT (THALWEG_STATIC_RUNTIME AND LINUX AND CMAKE_CXX_COMPILER_ID STREQUAL GNU))
    return()
  endif()
  target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--gc-sections LINKER:--exclude-libs,ALL
                      $<$<BOOL:${THALWEG_SELF_CONTAINED}>:-static-libgcc>)
  if(NOT THALWEG_SELF_CONTAINED)
    # The unwinder stays shared with GDAL and oneTBB. libgcc.a has only the arithmetic that older systems lack.
    target_link_libraries(${target} PRIVATE -l:libstdc++.a -l:libgcc.a)
  endif()
  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL EXECUTABLE)
    target_link_options(${target} PRIVATE LINKER:--version-script,${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  endif()
endfunction()
