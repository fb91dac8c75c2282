#pragma once

#include <string>
#include <vector>

namespace thalweg {

/// A file that a job will write. The sidecars that its format adds are not listed.
struct OutputFile {
  /// Permission to overwrite covers any file that the user named. The others must also be Thalweg's.
  enum class Role : char { named_by_user, map_product, side_layer, style, map_summary };

  std::string name;
  Role role = Role::named_by_user;
  std::vector<std::string> layers;  ///< Empty for a raster.
  std::string raster_table;         ///< The name of a raster within a GeoPackage.
};

}  // namespace thalweg
