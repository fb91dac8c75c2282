#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <utility>
#include <vector>

namespace thalweg {

/// Reads report.json or one of its objects. Any value may be absent or null. Slashes in a `path` argument
/// separate the keys of nested objects.
class ReportReader {
 public:
  explicit ReportReader(const std::string& text);

  [[nodiscard]] bool has_value(const std::string& path) const;
  /// Returns NaN if `path` holds no number.
  [[nodiscard]] double get_number(const std::string& path) const;
  [[nodiscard]] std::vector<double> get_numbers(const std::string& path) const;
  /// Returns an empty string if `path` holds no value.
  [[nodiscard]] std::string get_string(const std::string& path) const;
  /// Returns the keys and values of an object, or the indices and items of an array.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> get_items(const std::string& path) const;
  /// Returns a reader for each object in the array at `path`.
  [[nodiscard]] std::vector<ReportReader> get_objects(const std::string& path) const;

 private:
  using Json = nlohmann::ordered_json;

  explicit ReportReader(std::shared_ptr<const Json> node) : node_(std::move(node)) {}
  [[nodiscard]] const Json& find_value(const std::string& path) const;

  std::shared_ptr<const Json> node_;  ///< Shares ownership of the entire document.
};

}  // namespace thalweg
