#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/files/overwrite_policy.hpp"
#include "io/files/staging_directory.hpp"
#include "thalweg/message.hpp"

namespace thalweg {

/// A job's output files while they are written. They are published together or not at all, so that no
/// partial file ever has a final name.
class Staging {
 public:
  struct Rules {
    bool overwrite = false;
    std::vector<std::string> inputs;  ///< Files that are never replaced.
    std::function<void(const Message&)> log_warning;
  };

  /// Throws an Error now if commit() would reject one of `outputs`, or another job is writing it.
  Staging(const std::filesystem::path& output_directory, std::vector<OutputFile> outputs, const Rules& rules);

  /// Returns the temporary path of the output `file_name`.
  [[nodiscard]] std::string get_staged_path(const std::string& file_name) const;
  [[nodiscard]] const std::filesystem::path& get_output_directory() const { return output_directory_; }
  [[nodiscard]] std::string get_final_path(const std::string& file_name) const;
  /// Returns whether the output `file_name` goes into an existing GeoPackage.
  [[nodiscard]] bool is_merged(const std::string& file_name) const;
  void add_file(const std::string& file_name, std::string_view bytes) const;
  [[nodiscard]] std::uintmax_t get_available_bytes() const;
  /// Discards what has been written.
  void clear() const;

  /// Publishes every file, `last_name` after all others, and removes the statistics, overviews and indexes
  /// of those that it replaces. Returns the final paths. On failure, the earlier files stay as they were.
  [[nodiscard]] std::vector<std::string> commit(const std::string& last_name) const;

 private:
  std::filesystem::path output_directory_;
  StagingDirectory staging_directory_;
  OverwritePolicy policy_;
  std::vector<std::string> merged_names_;
};

}  // namespace thalweg
