#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/files/output_file.hpp"

namespace thalweg {

/// Decides what a job may do to the files that exist in its output directory.
class OverwritePolicy {
 public:
  enum class Action : char {
    replace,
    merge_layers,   ///< The file is a GeoPackage that has other content, or that another program has open.
    keep_existing,  ///< The file is a style that the user saved.
  };

  /// `inputs` are never replaced, and gain no sidecar.
  OverwritePolicy(std::filesystem::path directory, std::vector<OutputFile> outputs, bool overwrite,
                  const std::vector<std::string>& inputs);

  [[nodiscard]] const std::vector<OutputFile>& outputs() const { return outputs_; }

  /// `file` is one of outputs(). Throws an Error if it may not be written.
  [[nodiscard]] Action decide(const OutputFile& file) const;
  /// Throws an Error if the file `name`, which a format added to an output, may not be written.
  /// `staged_names` are all files of the job, and `staged_path` has the new contents.
  void check_sidecar(const std::string& name, const std::vector<std::string>& staged_names,
                     const std::filesystem::path& staged_path) const;
  /// Returns the statistics, overviews, indexes and journals of the file `name`, which GDAL, QGIS or SQLite
  /// would apply to its successor.
  [[nodiscard]] std::vector<std::string> list_stale_sidecars(const std::string& name) const;

 private:
  [[nodiscard]] bool is_input(const std::filesystem::path& path) const;
  void check_not_input(const std::string& name) const;
  void check_permission(const std::filesystem::path& path) const;

  std::filesystem::path directory_;
  std::vector<OutputFile> outputs_;
  bool overwrite_;
  std::vector<std::filesystem::path> inputs_;
};

}  // namespace thalweg
