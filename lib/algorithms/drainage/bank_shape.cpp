#include "algorithms/drainage/bank_shape.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <ranges>

#include "algorithms/drainage/cuts.hpp"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// Earthworks have faces of 1 in 4 or steeper, which a DEM blurs.
constexpr double min_face_slope = 0.2;
/// The rims between potholes have faces up to this steep.
constexpr double max_rim_slope = 1.0 / 3;
/// Metres. The widest pond whose far shore is sought.
constexpr double max_ring_diameter = 500;
/// The distance from a cut's end at which a valley or a bed is sought: the greater of these metres and cells.
constexpr double valley_distance = 10;
constexpr double valley_cell_count = 3;
/// Samples on a quarter of a circle.
constexpr int quadrant_sample_count = 16;

/// Whether the pond rises to near the cut's crest, so that this bank is what holds it back.
bool is_retaining_bank(const BreachCut& cut) { return cut.crest - cut.spill <= (cut.spill - cut.floor) / 2; }

int get_valley_step_count(double step_length) {
  return static_cast<int>(std::max(valley_distance / step_length, valley_cell_count));
}

}  // namespace

/// Metres along the grid's axes.
struct BankClassifier::Offset {
  double x;
  double y;

  [[nodiscard]] double get_length() const { return std::sqrt(x * x + y * y); }
  [[nodiscard]] Offset scale(double factor) const { return {x * factor, y * factor}; }
  /// Rotates by `sample_index` samples of a circle, at most half of it either way.
  [[nodiscard]] Offset rotate(int sample_index) const {
    static const auto unit_offsets = [] {
      std::array<Offset, 2 * quadrant_sample_count + 1> offsets{};
      for (std::size_t i = 0; i < offsets.size(); ++i) {
        const double angle = static_cast<double>(i) * std::numbers::pi / 2 / quadrant_sample_count;
        offsets[i] = {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
      }
      return offsets;
    }();
    const Offset& unit = unit_offsets[std::abs(sample_index)];
    const double sine = sample_index < 0 ? -unit.y : unit.y;
    return {x * unit.x - y * sine, x * sine + y * unit.x};
  }
};

BankClassifier::BankClassifier(const Surface& surface)
    : context_(surface.context),
      shape_(context_.shape()),
      height_(surface.height.map_for_reading()),
      cover_(surface.cover.map_for_reading()) {}

float BankClassifier::get_height(LineCell cell) const {
  return shape_.contains(cell.x, cell.y) ? height_[shape_.get_index(cell.x, cell.y)] : NAN;
}

BankClassifier::Offset BankClassifier::get_step_offset(const BreachCut& cut) const {
  const Spacing& spacing = context_.get_spacing(cut.x, cut.y);
  return Offset{double{spacing.dx} * cut.direction_x, double{spacing.dy} * cut.direction_y}.scale(
      1.0 / int{RAY_RING_RADIUS});
}

float BankClassifier::sample_height(LineCell origin, const Offset& offset) const {
  const Spacing& spacing = context_.get_spacing(origin.x, origin.y);
  return get_height({origin.x + static_cast<int>(std::lround(offset.x / spacing.dx)),
                     origin.y + static_cast<int>(std::lround(offset.y / spacing.dy))});
}

/// Whether half of each face of the bank is as steep as `slope`, or lies within one cell.
bool BankClassifier::has_steep_faces(const BreachCut& cut, double slope) const {
  const double step_length = get_step_offset(cut).get_length();
  const double half_height = (cut.crest - cut.floor) / 2;
  const int baseline_step_count = std::max(1, static_cast<int>(half_height / slope / step_length));
  float max_rise = 0;
  float max_fall = 0;
  for (int step = 1; step < cut.step_count; ++step) {
    const auto get_step_height = [&](int offset) {
      return get_height(get_cut_cell(cut, std::clamp(step + offset, 0, cut.step_count)));
    };
    max_rise = std::max(max_rise, get_step_height(0) - get_step_height(-baseline_step_count));
    max_fall = std::max(max_fall, get_step_height(0) - get_step_height(baseline_step_count));
  }
  return std::min(max_rise, max_fall) >= std::min(slope * baseline_step_count * step_length, half_height);
}

/// Whether the bank is too steep to be natural, or is steep and has a level top, unlike a saddle between
/// hills.
bool BankClassifier::is_earthwork(const BreachCut& cut) const {
  if (has_steep_faces(cut, max_rim_slope)) return true;
  if (!has_steep_faces(cut, min_face_slope)) return false;
  int crest_step = 1;
  while (get_height(get_cut_cell(cut, crest_step)) < cut.crest) ++crest_step;
  const Offset radius = get_step_offset(cut).scale(cut.step_count / 2.0);
  const auto rises_sideways = [&](int sample_index) {
    return sample_height(get_cut_cell(cut, crest_step), radius.rotate(sample_index)) >
           cut.crest + min_cut_relief;
  };
  return !rises_sideways(quadrant_sample_count) || !rises_sideways(-quadrant_sample_count);
}

/// Whether a rim surrounds the pond, as it does a crater or a lagoon, so that no stream enters it.
bool BankClassifier::has_surrounding_rim(const BreachCut& cut) const {
  const Offset step = get_step_offset(cut);
  const auto max_step_count = static_cast<int>(max_ring_diameter / step.get_length());
  const auto crosses_rim = [&](int octant) {
    const Offset direction = step.rotate(octant * quadrant_sample_count / 2);
    const auto get_step_height = [&](int i) {
      return sample_height(get_cut_cell(cut, 0), direction.scale(i));
    };
    int shore_step = 1;
    while (shore_step < max_step_count && get_step_height(shore_step) < cut.spill) ++shore_step;
    return shore_step < max_step_count &&
           std::ranges::any_of(std::views::iota(shore_step, shore_step + 2 * cut.step_count), [&](int i) {
             return get_step_height(i) < std::midpoint(cut.floor, cut.spill);
           });
  };
  return std::ranges::all_of(std::array{4, 3, -3}, crosses_rim);
}

/// Whether a valley leads away from one end of the cut, within 45 degrees of its line: a cross-section beyond
/// that end has a low point with higher ground on both sides, and no ridge lies between the end and that
/// point.
bool BankClassifier::has_valley(const BreachCut& cut, bool is_downstream) const {
  // The section spans 1.5 times its distance on each side.
  constexpr int samples_per_distance = 16;
  constexpr int centre = samples_per_distance * 3 / 2;
  const LineCell end = get_cut_cell(cut, is_downstream ? cut.step_count : 0);
  const Offset step = get_step_offset(cut);
  const int step_count = get_valley_step_count(step.get_length());
  const Offset axis = step.scale(is_downstream ? step_count : -step_count);
  const auto get_sample_offset = [&](int i) {
    const double side = static_cast<double>(i - centre) / samples_per_distance;
    return Offset{axis.x - side * axis.y, axis.y + side * axis.x};
  };
  std::array<float, 2 * centre + 1> section{};
  for (int i = 0; i <= 2 * centre; ++i) {
    const float height = sample_height(end, get_sample_offset(i));
    section[i] = std::isnan(height) ? -HUGE_VALF : height;
  }
  for (int i = centre - samples_per_distance; i <= centre + samples_per_distance; ++i) {
    if (std::isinf(section[i]) || section[i] > section[i - 1] || section[i] > section[i + 1]) continue;
    const float depth = std::min(std::ranges::max(std::span(section).first(i)),
                                 std::ranges::max(std::span(section).subspan(i + 1))) -
                        section[i];
    bool is_open = depth >= min_cut_relief;
    const float max_height = std::max(get_height(end), section[i]) + depth / 2;
    for (int j = 1; j < step_count && is_open; ++j)
      is_open =
          sample_height(end, get_sample_offset(i).scale(static_cast<double>(j) / step_count)) <= max_height;
    if (is_open) return true;
  }
  return false;
}

/// Whether the pond extends twice as far from the cut's start as its shore on the bank does. A dammed pond is
/// deepest beside its bank, and a sinkhole or a crater at its centre.
bool BankClassifier::has_elongated_pond(const BreachCut& cut) const {
  const float level = std::midpoint(cut.floor, cut.spill);
  int shore_step = 1;
  while (shore_step < cut.step_count && get_height(get_cut_cell(cut, shore_step)) < level) ++shore_step;
  const Offset backward = get_step_offset(cut).scale(-1);
  // The rays cover the semicircle behind the start, and 22.5 degrees more on each side for an oblique cut.
  constexpr int max_index = quadrant_sample_count + quadrant_sample_count / 4;
  for (int i = -max_index; i <= max_index; ++i) {
    const Offset direction = backward.rotate(i);
    int step = 1;
    while (step <= 2 * shore_step && sample_height(get_cut_cell(cut, 0), direction.scale(step)) < level)
      ++step;
    if (step > 2 * shore_step) return true;
  }
  return false;
}

/// Floods the cells below `level` that connect to the cut's start within `step_count` steps of it. Returns
/// the offsets at which the flood leaves that circle, or nothing if it reaches the cut's end.
std::optional<std::vector<BankClassifier::Offset>> BankClassifier::flood_from_start(const BreachCut& cut,
                                                                                    float level,
                                                                                    int step_count) const {
  const Spacing& spacing = context_.get_spacing(cut.x, cut.y);
  const double radius = step_count * get_step_offset(cut).get_length();
  const int column_extent = static_cast<int>(radius / spacing.dx) + 2;
  const int row_extent = static_cast<int>(radius / spacing.dy) + 2;
  const Shape window(2 * column_extent + 1, 2 * row_extent + 1);
  const LineCell end = get_cut_cell(cut, cut.step_count);
  std::vector<bool> is_visited(window.padded_cell_count());
  std::vector<LineCell> pending{{cut.x, cut.y}};
  std::vector<Offset> exits;
  while (!pending.empty()) {
    const LineCell cell = pending.back();
    pending.pop_back();
    if (cell == end) return std::nullopt;
    const Offset offset{double{spacing.dx} * (cell.x - cut.x), double{spacing.dy} * (cell.y - cut.y)};
    if (offset.get_length() > radius) {
      exits.push_back(offset);
      continue;
    }
    for (int k = 0; k < 8; ++k) {
      const LineCell next{cell.x + step_x[k], cell.y + step_y[k]};
      const CellIndex index = window.get_index(next.x - cut.x + column_extent, next.y - cut.y + row_extent);
      if (is_visited[index]) continue;
      is_visited[index] = true;
      if (get_height(next) < level) pending.push_back(next);
    }
  }
  return exits;
}

/// Whether water that stays well below the crest reaches the cut's end by a short detour, as it does along a
/// bend of an open bed.
bool BankClassifier::has_open_bypass(const BreachCut& cut) const {
  return !flood_from_start(cut, std::midpoint(cut.spill, cut.crest), cut.step_count + cut.step_count / 2 + 1);
}

/// Whether the cut starts at the closed end of a long pond, as a cross drain does at the end of a road's
/// ditch. The overflow of such a pond runs back against its inflow.
bool BankClassifier::is_dead_end(const BreachCut& cut) const {
  const int step_count = get_valley_step_count(get_step_offset(cut).get_length());
  const auto pond_exits = flood_from_start(cut, cut.spill, step_count);
  if (!pond_exits || pond_exits->empty()) return false;
  const auto exits = flood_from_start(cut, std::midpoint(cut.spill, cut.crest), step_count);
  return exits && std::ranges::all_of(*exits, [&](const Offset& a) {
           return std::ranges::all_of(*exits, [&](const Offset& b) { return a.x * b.x + a.y * b.y > 0; });
         });
}

CulvertEvidence BankClassifier::classify_pond_cut(const BreachCut& cut) const {
  using enum CulvertEvidence;
  if (!is_earthwork(cut)) return none;
  const bool has_inflow_valley = has_valley(cut, false);
  const bool joins_valleys = has_inflow_valley && has_valley(cut, true);
  // A pond that overflows well below the crest has a bed to follow, unless that leaves its valley or turns
  // back.
  if (!is_retaining_bank(cut) && (!(joins_valleys || is_dead_end(cut)) || has_open_bypass(cut))) return none;
  if (joins_valleys) return valley;
  return (has_inflow_valley || has_elongated_pond(cut)) && !has_surrounding_rim(cut) ? bank : none;
}

bool BankClassifier::is_water_crossing(const BreachCut& cut) const {
  if (!is_earthwork(cut)) return false;
  const auto end_cover = get_cover(get_cut_cell(cut, cut.step_count));
  return end_cover == COVER_WATER || end_cover == COVER_SEA ||
         (is_retaining_bank(cut) && has_valley(cut, true));
}

}  // namespace thalweg
