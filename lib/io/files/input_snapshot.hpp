#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace thalweg {

/// The state of some local input files and their sidecars at one moment. Remote files are not included.
class InputSnapshot {
 public:
  InputSnapshot() = default;
  explicit InputSnapshot(std::vector<std::string> files);

  /// Returns a file or sidecar that has been modified, replaced, removed or created since, if there is one.
  [[nodiscard]] std::optional<std::string> find_changed_file() const;

 private:
  using Stamps = std::map<std::string, std::string>;

  [[nodiscard]] Stamps read_stamps() const;

  std::vector<std::string> files_;
  Stamps stamps_;
};

}  // namespace thalweg
