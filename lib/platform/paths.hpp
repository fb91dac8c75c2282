// Replacements for functions of std::filesystem that MinGW's library implements incompletely.
#pragma once

#include <cstdint>
#include <filesystem>

namespace thalweg {

/// Like std::filesystem::absolute(), which would move \\server\share to the current drive.
std::filesystem::path get_absolute_path(const std::filesystem::path& path);

/// Like get_absolute_path(), and removes the components "." and "..".
std::filesystem::path get_normalized_path(const std::filesystem::path& path);

/// Returns the modification time in the system's finest unit, or 0 on failure. MinGW's last_write_time() has
/// only whole seconds.
std::int64_t get_modification_ticks(const std::filesystem::path& path);

}  // namespace thalweg
