#pragma once

#include <memory>
#include <string>

#include "thalweg/array.hpp"

namespace thalweg {

/// Gives a caller's array a dataset name for as long as this object lives, so that every reader of rasters
/// can open it like a file.
///
/// The name is "LABEL-array|credential:TOKEN". The token is random, so a VRT or a job file cannot name an
/// array, and redact_secrets() removes it from every message and output. No file has that name, so an array
/// is never hashed, and never matches a checkpoint.
class RegisteredArray {
 public:
  /// `label` is "dem" or an option's name. Throws an Error if `array` is invalid.
  RegisteredArray(const std::string& label, InputArray array);
  RegisteredArray(const RegisteredArray&) = delete;
  RegisteredArray& operator=(const RegisteredArray&) = delete;
  ~RegisteredArray();

  [[nodiscard]] const std::string& name() const { return name_; }
  /// It always has strides, and a geotransform if it has a cell size.
  [[nodiscard]] const InputArray& array() const { return array_; }

 private:
  std::string name_;
  InputArray array_;
};

/// Returns whether `name` is that of a RegisteredArray.
bool is_array_name(const std::string& name);

}  // namespace thalweg
