# A build-time script of BuiltinKernels.cmake. It compiles the OpenCL C program ROOT/FILE into OBJECT, which defines
#
#   SYMBOL              a BuiltinEntryPoint (lib/device/builtin_programs.hpp)
#   SYMBOL_signatures   a line for each kernel: its name, and the type and name of each parameter
cmake_minimum_required(VERSION 4.4)
cmake_path(SET kernel_root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../kernels)
set(flags ${FLAGS} -DDEVICE_IS_CPU=1 -DHAS_CLANG_BUILTINS=1 -DHAS_DEVICE_FENCE=1)
set(clang ${CLANG} ${flags} -I ${ROOT} -I ${kernel_root})

# Macros define some kernels, so their signatures are read from the preprocessed source.
execute_process(COMMAND ${clang} -E -P -MD -MF ${OBJECT}.d -MQ ${OBJECT} ${ROOT}/${FILE}
                OUTPUT_VARIABLE source COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" " " single_line "${source}")
set(signature_pattern "kernel [^;{}]*void +([A-Za-z0-9_]+) *\\(([^)]*)\\)")
string(REGEX MATCHALL "${signature_pattern}" kernels "${single_line}")

set(functions "")
set(cases "")
set(signatures "")
set(kernel_index 0)
foreach(kernel IN LISTS kernels)
  string(REGEX MATCH "${signature_pattern}" kernel "${kernel}")
  set(name ${CMAKE_MATCH_1})
  string(REPLACE "," ";" parameters "${CMAKE_MATCH_2}")
  string(APPEND functions "static __attribute__((noinline)) void enter_${name}(ENTRY_PARAMETERS) {\n")
  string(APPEND signatures "  \"${name}")
  set(arguments "")
  foreach(parameter IN LISTS parameters)
    if(NOT parameter MATCHES "^(.*[ *])([A-Za-z0-9_]+) *$")
      message(FATAL_ERROR "${FILE}: cannot parse parameter \"${parameter}\" of kernel ${name}")
    endif()
    set(type "${CMAKE_MATCH_1}")
    set(parameter_name ${CMAKE_MATCH_2})
    list(LENGTH arguments index)
    list(APPEND arguments argument_${index})
    string(APPEND functions "  ${type} argument_${index} = *(${type}*)arguments[${index}];\n")
    # The type as OpenCL reports it: without qualifiers and spaces.
    string(REGEX MATCHALL "[A-Za-z0-9_]+|[*]" words "${type}")
    list(FILTER words EXCLUDE REGEX "^(__)?(global|constant|const|restrict|volatile|struct|enum)$")
    list(TRANSFORM words REPLACE "^unsigned$" u)
    list(JOIN words "" type)
    string(APPEND signatures " ${type} ${parameter_name}")
  endforeach()
  list(JOIN arguments ", " arguments)
  string(APPEND functions "  RUN_WORK_ITEMS(${name}(${arguments}))\n}\n")
  string(APPEND signatures "\\n\"\n")
  string(APPEND cases "  if (kernel_index == ${kernel_index}) enter_${name}(ENTRY_ARGUMENTS);\n")
  math(EXPR kernel_index "${kernel_index} + 1")
endforeach()

# Internal linkage lets the variants of one program define the same names.
set(wrapper "#include \"device/entry_points.cl\"
#pragma clang attribute push(__attribute__((internal_linkage)), apply_to = any(function, variable(is_global)))
#include \"${FILE}\"
#pragma clang attribute pop
${functions}
void ${SYMBOL}(uint kernel_index, ENTRY_PARAMETERS) {
${cases}}
constant char ${SYMBOL}_signatures[] = \"\"
${signatures};
")

if(CACHE_DIRECTORY)
  # The bitcode holds the compiler's version.
  file(SHA256 ${BUILTINS} builtins_hash)
  file(SHA256 ${kernel_root}/device/entry_points.cl entry_points_hash)
  string(SHA256 key "${flags} ${builtins_hash} ${entry_points_hash} ${wrapper} ${source}")
  set(cached_object ${CACHE_DIRECTORY}/${key})
  if(EXISTS ${cached_object})
    file(COPY_FILE ${cached_object} ${OBJECT})
    return()
  endif()
endif()

file(WRITE ${OBJECT}.cl "${wrapper}")
execute_process(COMMAND ${clang} -Xclang -mlink-builtin-bitcode -Xclang ${BUILTINS} -c ${OBJECT}.cl -o ${OBJECT}
                COMMAND_ERROR_IS_FATAL ANY)

if(CACHE_DIRECTORY)
  # Another build may read or write the same entry at any time.
  string(MD5 writer ${OBJECT})
  file(MAKE_DIRECTORY ${CACHE_DIRECTORY})
  file(COPY_FILE ${OBJECT} ${cached_object}.${writer})
  file(RENAME ${cached_object}.${writer} ${cached_object})
endif()
