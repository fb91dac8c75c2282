#pragma once

#include <filesystem>
#include <string>

namespace thalweg::gdal {

/// GDAL's names are UTF-8 on every system.
inline std::filesystem::path from_utf8(const std::string& name) {
  return std::u8string(name.begin(), name.end());
}

inline std::string to_utf8(const std::filesystem::path& path) {
  const auto name = path.u8string();
  return {name.begin(), name.end()};
}

}  // namespace thalweg::gdal
