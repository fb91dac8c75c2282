# Precompiles the headers that most units include. Only unity builds do so: in the others, an edit of one of these
# headers would rebuild every source, and a missing #include would go unnoticed.

# CMake's default prologue makes them all system headers, which hides their warnings.
set(CMAKE_PCH_PROLOGUE "")

function(thalweg_precompile_headers target)
  if(CMAKE_UNITY_BUILD)
    target_precompile_headers(${target} PRIVATE ${ARGN})
  endif()
endfunction()

# Makes `target` use the precompiled header of thalweg_compute, which it must link.
# GCC accepts the header only at the same optimisation level, so the tests cannot use it.
function(thalweg_reuse_precompiled_headers target)
  if(CMAKE_UNITY_BUILD)
    # The header is valid only with the library's relocation model, and executables default to another.
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE ${CMAKE_CXX_COMPILE_OPTIONS_PIC})
    target_precompile_headers(${target} REUSE_FROM thalweg_compute)
  endif()
endfunction()
