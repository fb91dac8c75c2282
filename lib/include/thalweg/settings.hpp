#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "thalweg/catalogue.hpp"

namespace thalweg {

struct InputArray;
class RegisteredArray;

/// A job's option values, held as text or as arrays.
class THALWEG_EXPORT Settings {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;
  using Arrays = std::map<std::string, std::shared_ptr<const RegisteredArray>, std::less<>>;

  /// Replaces an option's value, or adds one to a repeatable option. Case is ignored in `name`, and
  /// `_` is `-`. Throws an Error for an unknown name, with the most similar one, and for an invalid value.
  Settings& set(std::string_view name, std::string_view value);

  /// Replaces the value of an option that takes a raster. ArrayView states how long the cells must live.
  /// Throws an Error if the option takes no raster, or if the array is invalid.
  Settings& set_array(std::string_view name, const InputArray& array);

  /// Loads the options that are not set yet from a JSON job file. Its paths are relative to its directory.
  Settings& load(const std::string& job_file);

  /// Throws an Error unless the product has the options that it requires, with values that it takes.
  void check_values(const Product& requested) const;
  /// Calls check_values() for each product, and throws an Error for an option that differs from its default
  /// and applies to none of them. A job file may hold options for other products.
  void check(const std::vector<const Product*>& requested) const;

  /// The values by Option::name. An array's value is a dataset name that is valid while it is set.
  [[nodiscard]] const Values& values() const { return values_; }
  /// The library's handles to the arrays, by Option::name.
  [[nodiscard]] const Arrays& arrays() const { return arrays_; }

  /// The path of the loaded job file, or an empty string.
  [[nodiscard]] const std::string& job_file() const { return job_file_; }
  /// The products that a job file lists for a map.
  [[nodiscard]] const std::vector<std::string>& listed_products() const { return listed_products_; }

 private:
  Values values_;
  Arrays arrays_;
  std::string job_file_;
  std::vector<std::string> loaded_names_;
  std::vector<std::string> listed_products_;
};

}  // namespace thalweg
