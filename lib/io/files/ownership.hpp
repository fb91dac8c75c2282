// Decides from an existing file's contents whether Thalweg wrote it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/files/output_file.hpp"

namespace thalweg {

/// Returns whether `path`, which exists, is an earlier version of `file`. `outputs` are all the job's files.
bool is_earlier_output(const std::filesystem::path& path, const OutputFile& file,
                       const std::vector<OutputFile>& outputs);

/// If `path` is a container of several layers, sheets or variables, returns one that is not of `file`.
std::optional<std::string> find_foreign_layer(const std::filesystem::path& path, const OutputFile& file);

/// Returns a dataset beside `sidecar` that reads it, and whose name is not among `ignored_names`.
std::optional<std::filesystem::path> find_sidecar_owner(const std::filesystem::path& sidecar,
                                                        const std::vector<std::string>& ignored_names);

/// Returns at most `max_size` bytes, and none if the file cannot be read.
std::string read_file_start(const std::filesystem::path& path, std::size_t max_size);

}  // namespace thalweg
