// The programs that cmake/BuiltinKernels.cmake compiled for the built-in device.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace thalweg {

/// Runs the work-groups [first_group, last_group), numbered by rows, of one kernel on the calling thread.
/// `arguments` holds the address of each argument, aligned as in OpenCL C.
using BuiltinEntryPoint = void(std::uint32_t kernel_index, const void* const* arguments,
                               std::uint64_t group_count_x, std::uint64_t group_count_y,
                               std::uint64_t group_size_x, std::uint64_t group_size_y,
                               std::uint64_t first_group, std::uint64_t last_group);

struct BuiltinProgram {
  std::string_view file;
  std::string_view options;
  std::string_view instruction_set;
  /// A line for each kernel, in the order of their indices: its name, and each parameter's type and name.
  const char* signatures;
  BuiltinEntryPoint* run;
};

/// Called during static initialisation by the generated sources. Returns true.
bool register_builtin_programs(std::initializer_list<BuiltinProgram> programs);

/// Returns the instruction sets that both this build and this processor have, the fastest first.
std::vector<std::string_view> list_instruction_sets();

/// The order of `options` does not matter. Throws std::logic_error if that variant was not compiled.
const BuiltinProgram& find_builtin_program(std::string_view file, std::string_view options,
                                           std::string_view instruction_set);

}  // namespace thalweg
