#pragma once

#include <set>
#include <string>
#include <vector>

#include "pipeline/report.hpp"
#include "thalweg/message.hpp"

namespace thalweg {

/// The side effects of a stage and of the stages that it used. They are cached with its result, so that a
/// call that reuses the result reports the same as one that computes it.
struct StageReport {
  Report entries;
  std::vector<Message> notices;
  std::set<std::string> used_options;  ///< The names of the options whose values were read.

  /// Adds `message` unless it is there already. Returns whether it was added.
  bool add_notice(const Message& message);
  void merge(const StageReport& other);

  [[nodiscard]] std::string serialize() const;
  /// Throws an Error if `json` is not the result of serialize().
  static StageReport deserialize(const std::string& json);
};

}  // namespace thalweg
