#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/files/geopackage.hpp"

namespace thalweg {

/// Copies the layers of a staged GeoPackage into an existing one, in place of Thalweg's layers of the same
/// names. It is one SQLite transaction on the existing file, so other programs may keep that open.
/// Nothing changes unless commit() is called.
class GeoPackageMerge {
 public:
  /// Throws an Error if `target` is locked, or has a layer of one of those names that is not Thalweg's.
  GeoPackageMerge(const std::filesystem::path& staged, const std::filesystem::path& target);

  void commit() const;

 private:
  void drop_table(const std::string& table) const;
  void copy_table(const std::string& table) const;
  void copy_registration(const std::string& table) const;
  void copy_metadata(const std::string& table) const;
  void copy_file_metadata() const;
  void copy_styles(const std::vector<std::string>& tables) const;
  void extend_crs_table() const;
  [[nodiscard]] std::string copy_crs(const std::string& staged_id) const;
  void set_crs(const std::string& table, const std::string& crs_id) const;

  void create_objects(const std::string& table, const std::string& types) const;
  void create_if_absent(const std::string& table) const;
  void copy_rows(const std::string& table, const std::string& condition) const;

  GeoPackage database_;
};

}  // namespace thalweg
