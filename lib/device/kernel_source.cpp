#include "device/kernel_source.hpp"

#include <set>
#include <sstream>
#include <stdexcept>

namespace thalweg {
namespace {

KernelFiles& get_registry() {
  static KernelFiles files;
  return files;
}

void append_expanded(const std::string& path, std::set<std::string>& included_once, std::string& source) {
  const auto file = get_kernel_files().find(path);
  if (file == get_kernel_files().end()) throw std::logic_error("no kernel file " + path);
  if (included_once.contains(path)) return;
  const auto append_line_marker = [&](int line) {
    source += "#line " + std::to_string(line) + " \"" + path + "\"\n";
  };
  constexpr std::string_view directive = "#include \"";
  append_line_marker(1);
  std::istringstream lines{std::string(file->second)};
  int line_number = 1;
  for (std::string line; std::getline(lines, line); ++line_number) {
    if (line.starts_with("#pragma once")) {
      included_once.insert(path);
      source += '\n';
    } else if (line.starts_with(directive)) {
      const auto length = line.find('"', directive.size()) - directive.size();
      append_expanded(line.substr(directive.size(), length), included_once, source);
      append_line_marker(line_number + 1);
    } else {
      source += line + '\n';
    }
  }
}

}  // namespace

const KernelFiles& get_kernel_files() { return get_registry(); }

bool register_kernel_files(KernelFiles files) {
  get_registry().merge(files);
  return true;
}

std::string expand_kernel_source(std::string_view path) {
  std::set<std::string> included_once;
  std::string source;
  append_expanded(std::string(path), included_once, source);
  return source;
}

}  // namespace thalweg
