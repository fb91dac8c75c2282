#pragma once

#include <array>
#include <cmath>

#include "algorithms/drainage/level_regions.hpp"

namespace thalweg {

/// Metres. The flats of one lake differ by less.
inline constexpr float max_lake_range = 0.05F;

/// Measurements of a level region's boundary. Counts are of cell faces. A face leads outside the data, to
/// another level region (a contact), or to a bank.
struct Shore {
  double area = 0;  ///< Square metres.
  std::int64_t cell_count = 0;
  std::int64_t interior_count = 0;  ///< Cells whose eight neighbours are in the region or outside the data.
  std::int64_t outside_count = 0;
  std::array<std::int64_t, 4> outside_counts{};  ///< `outside_count` by direction: east, south, west, north.
  std::int64_t higher_bank_count = 0;
  std::int64_t lower_bank_count = 0;
  std::int64_t higher_contact_count = 0;
  std::int64_t lower_contact_count = 0;
  double bank_rise_sum = 0;     ///< Metres, two cells up each higher bank.
  double contact_step_sum = 0;  ///< Metres between the two levels of each contact.

  Shore& operator+=(const Shore& other);
  [[nodiscard]] std::int64_t get_higher_count() const { return higher_bank_count + higher_contact_count; }
  [[nodiscard]] std::int64_t get_inside_count() const {
    return get_higher_count() + lower_bank_count + lower_contact_count;
  }
  /// 4 for a square, and 2 more than length over width for a long strip.
  [[nodiscard]] double get_elongation() const {
    const auto perimeter = static_cast<double>(outside_count + get_inside_count());
    return perimeter * perimeter / (4 * static_cast<double>(cell_count));
  }
  /// Whether it is a long strip that enters the data on one side and leaves on the opposite side.
  [[nodiscard]] bool is_crossing_strip() const;
  /// Area over shore length, in cells: half the width of a strip, and half the radius of a disc.
  [[nodiscard]] double get_half_width() const {
    return static_cast<double>(cell_count) /
           static_cast<double>(std::max<std::int64_t>(get_inside_count(), 1));
  }
};

/// The faces across which one region meets a lower one, directly or by a ramp that resampling left.
struct Contact {
  std::uint32_t upper;  ///< An index in LevelRegions::regions.
  std::uint32_t lower;
  std::int64_t face_count;
};

/// Measures the region at `index`, and appends its contacts with lower regions.
Shore measure_shore(const LevelRegions& regions, std::uint32_t index, SpillableVector<Contact>& contacts);

/// Calls `visit(cell, other_index)` for each cell on a ramp from the region at `index` to another region.
void visit_ramps(const LevelRegions& regions, std::uint32_t index,
                 const std::function<void(CellIndex, std::uint32_t)>& visit);

/// The relief of the land along transects that lead straight away from a shore.
struct ShoreRelief {
  std::int64_t transect_count = 0;
  std::int64_t change_count = 0;  ///< Steps between two cells that differ in height.
  double variation_sum = 0;       ///< The sum of the absolute steps, in metres.
  double rise_sum = 0;            ///< The sum of each transect's greatest height above the level, in metres.
  float min_step = HUGE_VALF;     ///< The least step above 0: the vertical resolution of a rounded DEM.
};

/// Adds a transect of `length` cells from each face of the region at `index`. `is_water(other_index)` tells
/// which contacts to skip.
void measure_relief(const LevelRegions& regions, std::uint32_t index, int length,
                    const std::function<bool(std::uint32_t)>& is_water, ShoreRelief& relief);

/// Whether the water at `index`, whose boundary is `shore`, is open to the outside and has no lower outlet.
bool is_open_sea(const LevelRegions& regions, std::uint32_t index, const Shore& shore);

}  // namespace thalweg
