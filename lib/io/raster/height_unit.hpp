#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

class GDALRasterBand;
class OGRSpatialReference;

namespace thalweg {

struct HeightUnit {
  std::string name = "m";  ///< With its multiplier, as in "0.1 m".
  double metres = 1;       ///< Always positive.
};

/// Returns the values that DemOverrides::z_unit accepts.
std::vector<std::string> list_height_unit_names();

/// Parses `[multiplier] unit [datum]`, as in "0.1 m" or "metres above sea level". Returns nothing if any part
/// of `text` is left over.
std::optional<HeightUnit> parse_height_unit(std::string_view text);

/// What the values of a DEM measure.
struct VerticalAxis {
  HeightUnit unit;
  bool is_depth = false;         ///< Values increase downward.
  bool is_unit_assumed = false;  ///< Only the CRS's horizontal unit suggests feet.
  /// Heights in `unit`, positive up, contradict the vertical part of the CRS.
  bool contradicts_crs = false;
};

/// Combines `z_unit`, which may be empty, with `crs`, which may be null, and the band's metadata. Without
/// `z_unit`, throws an Error if the band's unit is not a length or differs from the vertical CRS's.
VerticalAxis resolve_vertical_axis(GDALRasterBand& band, const std::string& name,
                                   const OGRSpatialReference* crs, const std::string& z_unit);

/// Returns whether the vertical axis of `crs` points down, as in EPSG:5715.
bool has_depth_axis(const OGRSpatialReference* crs);

}  // namespace thalweg
