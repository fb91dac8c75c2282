# Compiles OpenCL C programs with clang into machine code, for the built-in CPU device.
set(THALWEG_INSTRUCTION_SETS "avx512;avx2;baseline" CACHE STRING
    "The x86-64 variants of the kernels: any of avx512, avx2, baseline, and native for this machine's best")
set(THALWEG_KERNEL_CACHE "" CACHE PATH "A directory in which builds share compiled kernels")
if(WIN32)
  set(THALWEG_KERNEL_TARGET x86_64-w64-windows-gnu CACHE STRING "The kernels' target triple")
else()
  set(THALWEG_KERNEL_TARGET "" CACHE STRING "The kernels' target triple, if it is not clang's default")
endif()
find_program(THALWEG_KERNEL_COMPILER NAMES clang-22 clang NO_CMAKE_FIND_ROOT_PATH REQUIRED
             DOC "Clang 22 or later, which compiles the kernels")

block()
  set(clang ${THALWEG_KERNEL_COMPILER})
  execute_process(COMMAND ${clang} -dumpversion OUTPUT_VARIABLE version OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(version VERSION_LESS 22)
    message(FATAL_ERROR "Thalweg's kernels need clang 22 or later, and ${clang} is ${version}; "
                        "install it, and set THALWEG_KERNEL_COMPILER")
  endif()

  set(instruction_sets ${THALWEG_INSTRUCTION_SETS})
  if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    set(instruction_sets generic)
  elseif(native IN_LIST instruction_sets)
    execute_process(COMMAND ${clang} -march=native -dM -E ${PROJECT_SOURCE_DIR}/kernels/device/work_item.c
                    OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
    set(best baseline)
    if(macros MATCHES __AVX512VL__)
      set(best avx512)
    elseif(macros MATCHES __AVX2__)
      set(best avx2)
    endif()
    list(TRANSFORM instruction_sets REPLACE "^native$" ${best})
    list(REMOVE_DUPLICATES instruction_sets)
  endif()

  set(flags_avx512 -march=x86-64-v4 -mprefer-vector-width=512)
  set(flags_avx2 -march=x86-64-v3)
  set(flags_baseline -march=x86-64)
  # Clang enables the OpenCL extensions, such as doubles, by default only on x86.
  set(flags_generic -fsigned-char -Xclang -cl-ext=+all)
  set(common_flags -O2 -w -fno-math-errno -fvisibility=hidden $<$<NOT:$<BOOL:${WIN32}>>:-fPIC>)
  if(THALWEG_KERNEL_TARGET)
    list(APPEND common_flags --target=${THALWEG_KERNEL_TARGET})
  endif()
  set(opencl_flags -x cl -cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt)
  # Bitcode is optimised only after it has been linked into a program.
  set(bitcode_flags -c -emit-llvm -Xclang -disable-llvm-passes)
  file(GLOB builtin_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/device/*)
  set(directory ${PROJECT_BINARY_DIR}/kernels)
  file(MAKE_DIRECTORY ${directory})

  add_custom_target(thalweg_builtins)
  foreach(set IN LISTS instruction_sets)
    if(NOT DEFINED flags_${set})
      message(FATAL_ERROR "THALWEG_INSTRUCTION_SETS has ${set}; use avx512, avx2, baseline or native")
    endif()
    set(flags ${common_flags} ${flags_${set}})
    # Relative source paths make the bitcode, and so the keys of THALWEG_KERNEL_CACHE, equal in all checkouts.
    add_custom_command(
      OUTPUT ${directory}/builtins_${set}.bc
      BYPRODUCTS ${directory}/work_item_${set}.bc
      COMMAND ${clang} ${flags} ${bitcode_flags} device/work_item.c -o ${directory}/work_item_${set}.bc
      COMMAND ${clang} ${flags} ${opencl_flags} ${bitcode_flags} -I . device/builtins.cl
              -Xclang -mlink-bitcode-file -Xclang ${directory}/work_item_${set}.bc
              -o ${directory}/builtins_${set}.bc
      DEPENDS ${builtin_sources} ${clang}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/kernels
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(thalweg_builtins PRIVATE ${directory}/builtins_${set}.bc)
    set_property(TARGET thalweg_builtins PROPERTY FLAGS_${set} ${flags} ${opencl_flags})
  endforeach()
  set_property(TARGET thalweg_builtins PROPERTY INSTRUCTION_SETS ${instruction_sets})
endblock()

# Declares a program for the next call of thalweg_compile_programs(). Further arguments are its options.
function(thalweg_add_program file)
  if(ARGN MATCHES "^([^{]*){([^}]*)}(.*)$")
    set(before "${CMAKE_MATCH_1}")
    set(after "${CMAKE_MATCH_3}")
    string(REPLACE "," ";" values ${CMAKE_MATCH_2})
    foreach(value IN LISTS values)
      set(options "${before}${value}${after}")
      thalweg_add_program(${file} ${options})
    endforeach()
  else()
    list(JOIN ARGN " " options)
    set_property(DIRECTORY APPEND PROPERTY THALWEG_PROGRAMS "${file} ${options}")
  endif()
endfunction()

# Compiles this directory's programs, whose files are under `root`, into the static library `library`.
# Generates `registry`, a C++ source that passes them to register_builtin_programs().
function(thalweg_compile_programs library root registry)
  set(directory ${PROJECT_BINARY_DIR}/kernels)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CompileProgram.cmake)
  get_property(programs DIRECTORY PROPERTY THALWEG_PROGRAMS)
  get_property(instruction_sets TARGET thalweg_builtins PROPERTY INSTRUCTION_SETS)
  list(REMOVE_DUPLICATES programs)
  add_library(${library} STATIC)
  set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C)
  add_dependencies(${library} thalweg_builtins)
  set(declarations "")
  set(entries "")
  foreach(program IN LISTS programs)
    string(MD5 hash "${program}")
    string(SUBSTRING ${hash} 0 8 hash)
    separate_arguments(options UNIX_COMMAND "${program}")
    list(POP_FRONT options file)
    list(JOIN options " " joined_options)
    cmake_path(GET file STEM stem)
    foreach(set IN LISTS instruction_sets)
      string(MAKE_C_IDENTIFIER thalweg_${stem}_${hash}_${set} symbol)
      set(object ${directory}/${symbol}${CMAKE_C_OUTPUT_EXTENSION})
      get_property(flags TARGET thalweg_builtins PROPERTY FLAGS_${set})
      add_custom_command(
        OUTPUT ${object}
        COMMAND ${CMAKE_COMMAND} -DCLANG=${THALWEG_KERNEL_COMPILER} "-DFLAGS=${flags};${options}" -DROOT=${root}
                -DFILE=${file} -DSYMBOL=${symbol} -DBUILTINS=${directory}/builtins_${set}.bc
                -DCACHE_DIRECTORY=${THALWEG_KERNEL_CACHE} -DOBJECT=${object} -P ${script}
        DEPENDS ${script} ${directory}/builtins_${set}.bc
        DEPFILE ${object}.d
        COMMENT "Compiling ${program} for ${set}"
        VERBATIM)
      target_sources(${library} PRIVATE ${object})
      string(APPEND declarations "extern const char ${symbol}_signatures[];\n"
                                 "thalweg::BuiltinEntryPoint ${symbol};\n")
      string(APPEND entries
             "    {\"${file}\", \"${joined_options}\", \"${set}\", ${symbol}_signatures, ${symbol}},\n")
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT ${registry} @ONLY CONTENT [=[#include "device/builtin_programs.hpp"
extern "C" {
@declarations@}
[[maybe_unused]] static const bool are_programs_registered = thalweg::register_builtin_programs({
@entries@});
]=])
endfunction()
