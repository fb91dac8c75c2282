#include "device/argument_check.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <format>
#include <sstream>
#include <stdexcept>

#include "device/kernel_source.hpp"

namespace thalweg {
namespace {

/// Maps each `Alias` to its `type`, from the kernel files' lines of the form `typedef type Alias;`.
const std::map<std::string, std::string>& get_type_aliases() {
  static const auto aliases = [] {
    std::map<std::string, std::string> types;
    for (const auto& [path, source] : get_kernel_files()) {
      std::istringstream lines{std::string(source)};
      for (std::string line; std::getline(lines, line);) {
        std::string keyword, type, alias;
        std::istringstream(line) >> keyword >> type >> alias;
        if (keyword == "typedef" && alias.ends_with(';')) types[alias.substr(0, alias.size() - 1)] = type;
      }
    }
    return types;
  }();
  return aliases;
}

std::string resolve_type_alias(std::string name) {
  while (get_type_aliases().contains(name)) name = get_type_aliases().at(name);
  return name;
}

}  // namespace

std::string get_unqualified_name(const std::type_info& type) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  const std::string name = demangled.get();
  return name.substr(name.rfind(':') + 1);
}

void detail::check_arguments(const KernelState& kernel, std::span<const Kernel::Argument> arguments) {
  const std::size_t parameter_count = kernel.checked_parameters.size();
  if (arguments.size() != parameter_count) {
    throw std::logic_error(std::format("kernel {} has {} parameters, but was launched with {} arguments",
                                       kernel.name, parameter_count, arguments.size()));
  }
  for (std::size_t index = 0; index < parameter_count; ++index) {
    const Kernel::Argument& argument = arguments[index];
    const auto& [declared, parameter_name] = kernel.checked_parameters[index];
    const bool is_pointer = declared.ends_with('*');
    const std::string expected =
        resolve_type_alias(declared.substr(0, declared.size() - (is_pointer ? 1 : 0)));
    const std::string actual = argument.get_type_name != nullptr ? argument.get_type_name() : expected;
    const bool is_buffer = argument.buffer != nullptr;
    if (is_pointer != is_buffer || resolve_type_alias(actual) != expected) {
      throw std::logic_error(std::format("parameter {} of kernel {} is {}, but the argument is {}{}",
                                         parameter_name, kernel.name, declared, actual,
                                         is_buffer ? "*" : ""));
    }
  }
}

}  // namespace thalweg
