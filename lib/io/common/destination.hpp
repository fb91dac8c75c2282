#pragma once

#include <map>
#include <string>
#include <vector>

namespace thalweg {

/// The path, creation options and metadata of an output dataset.
struct Destination {
  std::string path;          ///< Empty for an in-memory dataset.
  std::string display_name;  ///< The output's name in messages.
  std::vector<std::string> creation_options;
  std::map<std::string, std::string> metadata;

  /// Returns the cause of an Error for a failed write. GdalErrors appends the reason.
  [[nodiscard]] std::string describe_write_failure() const { return "cannot write " + display_name; }
};

/// Returns whether a GDAL driver can write features to a file with the extension of `path`.
bool is_vector_format(const std::string& path);

}  // namespace thalweg
