# When included, this file defines thalweg_embed_kernels(), which runs the same file as a script at build time.

# Generates `output`, a C++ source that adds each .cl and .h file under `root` to get_kernel_files().
function(thalweg_embed_kernels root output)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${root}/*.cl ${root}/*.h)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DOUTPUT=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
endfunction()

if(NOT CMAKE_SCRIPT_MODE_FILE)
  return()
endif()

file(GLOB_RECURSE paths RELATIVE ${ROOT} ${ROOT}/*.cl ${ROOT}/*.h)
list(FILTER paths EXCLUDE REGEX "^device/")  # An OpenCL driver has its own built-in functions.
set(arrays "")
set(entries "")
foreach(path IN LISTS paths)
  string(MAKE_C_IDENTIFIER ${path} name)
  # The file becomes a character array, because MSVC limits string literals to 16 kB.
  file(READ ${ROOT}/${path} hex HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  string(APPEND arrays "static const char ${name}[] = {${bytes}0};\n")
  string(APPEND entries "    {\"${path}\", ${name}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"device/kernel_source.hpp\"
${arrays}
[[maybe_unused]] static const bool is_registered = thalweg::register_kernel_files({
${entries}});
")
