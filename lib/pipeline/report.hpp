#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "io/table/table.hpp"
#include "thalweg/settings.hpp"

namespace thalweg {

/// How an option that names an input is recorded. Credentials are removed in both styles.
enum class PathStyle : char {
  full,       ///< As the user set it, so that the options repeat the job.
  file_name,  ///< Without directories, for files that are shared.
};

/// Returns a value of `option` in the style PathStyle::file_name.
std::string get_display_value(const Option& option, const std::string& value);

/// The contents of report.json. Slashes in a `path` argument separate the keys of nested objects.
class Report {
 public:
  Report();
  /// Parses the result of to_json().
  explicit Report(const std::string& json);
  Report(Report&& other) noexcept;
  Report& operator=(Report&& other) noexcept;
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  ~Report();

  void set(std::string_view path, const Value& value);
  void set(std::string_view path, const std::vector<double>& values);
  void set_strings(std::string_view path, const std::vector<std::string>& texts);
  /// Records the values of `option_list`, defaults included, in the form that a job file takes.
  void set_options(std::string_view path, const Settings& settings,
                   const std::vector<const Option*>& option_list, PathStyle path_style = PathStyle::full);

  /// Adds the entries of another report.
  void merge(const Report& other);

  /// Serializes the value at `path`, on one line if `indent` is negative.
  [[nodiscard]] std::string to_json(std::string_view path = {}, int indent = 2) const;

 private:
  [[nodiscard]] nlohmann::ordered_json& get_node(std::string_view path) const;

  std::unique_ptr<nlohmann::ordered_json> root_;
};

}  // namespace thalweg
