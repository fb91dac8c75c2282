#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace thalweg {

/// Returns whether `path` is a directory, not a symbolic link, that this user owns. Always true on Windows.
bool is_owned_directory(const std::filesystem::path& path);

/// Returns whether this user may create files in `directory`. Always true on Windows.
bool is_writable_directory(const std::filesystem::path& directory);

/// Creates a directory that only this user can enter, in the system's temporary directory, with a unique name
/// that starts with `prefix`. Returns nothing on failure, and on Windows.
std::optional<std::filesystem::path> create_temporary_directory(const std::string& prefix);

}  // namespace thalweg
