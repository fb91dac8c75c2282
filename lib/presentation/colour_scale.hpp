#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "presentation/colour.hpp"
#include "presentation/finished_map.hpp"

namespace thalweg {

/// Saturated colours, so that thin lines and small markers show over a hillshade.
constexpr std::array<std::uint32_t, 5> line_ramp{0x2b4fa2, 0x1d9fb0, 0xe3b505, 0xe0621e, 0x9e0142};

/// Maps a raster's values to colours, for both the QGIS style and the report.
struct ColourScale {
  enum class Kind {
    uniform,     ///< Interpolates between equally spaced stops; the legend is a bar.
    nonuniform,  ///< Interpolates between unequally spaced stops; the legend lists them.
    intervals,   ///< Each stop is the inclusive upper bound of a colour; the last is infinite.
    classes,     ///< Every value in the raster is a stop.
    labels       ///< Values are identifiers, too many to list; those between stops are interpolated.
  };
  struct Stop {
    double value = 0;
    Colour colour;
    std::string name;  ///< The name of an interval, if it has one.
  };

  Kind kind = Kind::uniform;
  std::vector<Stop> stops;  ///< Never empty; sorted by ascending value.

  /// Returns `transparent` for nodata, and clamps `value` to the range of the stops.
  [[nodiscard]] Colour get_colour(float value) const;
  /// Returns a legend's label for the interval that ends at `stops[index]`. `unit` starts with a space.
  [[nodiscard]] std::string describe_interval(std::size_t index, const std::string& unit) const;
};

/// Returns up to six intervals with round bounds, which hold similar numbers of `values`.
ColourScale make_quantile_scale(Ramp ramp, std::span<const float> values);

/// Returns the scale that suits a raster product's style and the values in its preview.
ColourScale choose_colour_scale(const MappedProduct& raster);

}  // namespace thalweg
