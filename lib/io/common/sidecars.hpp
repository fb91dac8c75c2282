// Sidecars are the files beside a dataset that change how it is read: its CRS, header, mask, journal.
#pragma once

#include <string>
#include <vector>

namespace thalweg {

/// Returns the lower-case names of the sidecars that a dataset named `file_name` could have.
std::vector<std::string> list_sidecar_names(const std::string& file_name);

/// Returns the sidecars of `files` that exist. Remote files are skipped, and so is an empty SQLite journal,
/// which any reader may create.
std::vector<std::string> find_sidecars(const std::vector<std::string>& files);

}  // namespace thalweg
