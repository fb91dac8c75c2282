#include "device/builtin_programs.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <stdexcept>

namespace thalweg {
namespace {

std::vector<BuiltinProgram>& get_builtin_programs() {
  static std::vector<BuiltinProgram> programs;
  return programs;
}

std::vector<std::string_view> sort_options(std::string_view options) {
  std::vector<std::string_view> sorted_options;
  for (const auto option : std::views::split(options, ' ')) {
    if (!option.empty()) sorted_options.emplace_back(option);
  }
  std::ranges::sort(sorted_options);
  return sorted_options;
}

}  // namespace

bool register_builtin_programs(std::initializer_list<BuiltinProgram> programs) {
  get_builtin_programs().append_range(programs);
  return true;
}

std::vector<std::string_view> list_instruction_sets() {
#ifdef __x86_64__
  std::vector<std::string_view> names;
  if (__builtin_cpu_supports("x86-64-v4")) names.emplace_back("avx512");
  if (__builtin_cpu_supports("x86-64-v3")) names.emplace_back("avx2");
  names.emplace_back("baseline");
#else
  std::vector<std::string_view> names{"generic"};
#endif
  std::erase_if(names, [](std::string_view name) {
    return !std::ranges::contains(get_builtin_programs(), name, &BuiltinProgram::instruction_set);
  });
  return names;
}

const BuiltinProgram& find_builtin_program(std::string_view file, std::string_view options,
                                           std::string_view instruction_set) {
  const auto sorted_options = sort_options(options);
  for (const BuiltinProgram& program : get_builtin_programs()) {
    if (program.file == file && program.instruction_set == instruction_set &&
        sort_options(program.options) == sorted_options) {
      return program;
    }
  }
  throw std::logic_error(
      std::format("a program is not compiled for the built-in device; add thalweg_add_program({}{}{}) to "
                  "kernels/programs.cmake",
                  file, options.empty() ? "" : " ", options));
}

}  // namespace thalweg
