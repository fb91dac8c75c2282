#include "algorithms/water/crossings.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace thalweg {
namespace {

/// Metres: the smallest pipe that is usual under a road.
constexpr double min_crossing_size = 0.6;
/// Metres of fill or deck over an opening, but at most a third of the bank's height.
constexpr double crossing_cover = 0.5;
/// Metres from a line's end to the channel that it may belong to.
constexpr double mouth_search_radius = 10;
/// A mouth moves down slopes steeper than this, such as an embankment's face, and not down a stream's bed.
constexpr double mouth_min_slope = 0.1;
/// Metres. A smaller rise is the noise of lidar.
constexpr float mouth_height_tolerance = 0.1F;
/// Metres to each side. Ground that stays low for longer is a lake or a plain, and no channel.
constexpr double max_section_half_width = 250;
/// Metres from a cut within which water may find its own way past the bank.
constexpr double surface_route_margin = 20;

/// Returns the usual width in metres of a stream that drains `area` square metres. Width grows with the
/// square root of discharge, and flood discharge with about the 0.8th power of area.
double get_regime_width(double area) { return 2.5 * std::pow(area / 1e6, 0.4); }

/// Returns `seed`, followed by the cells that satisfy `is_member(cell, previous)` and are eight-connected to
/// it.
template <class Predicate>
std::vector<CellCoordinates> collect_connected_cells(CellCoordinates seed, const Predicate& is_member) {
  std::vector cells{seed};
  std::set visited{seed};
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto [x, y] = cells[i];
    for (int k = 0; k < 9; ++k) {
      const CellCoordinates next{x + k % 3 - 1, y + k / 3 - 1};
      if (visited.contains(next) || !is_member(next, cells[i])) continue;
      visited.insert(next);
      cells.push_back(next);
    }
  }
  return cells;
}

CellCoordinates get_cut_coordinates(const CutCell& cell) { return {cell.x, cell.y}; }

}  // namespace

CulvertFitter::CulvertFitter(const Terrain& surface, const Grid<float>& bed, const WaterBodies& water)
    : context_(surface.context),
      surface_(surface.height.map_for_reading()),
      bed_(bed.map_for_reading()),
      water_(water) {}

float CulvertFitter::get_height(CellCoordinates cell) const {
  const Shape& shape = context_.shape();
  return shape.contains(cell[0], cell[1]) ? surface_[shape.get_index(cell[0], cell[1])] : NAN;
}

bool CulvertFitter::is_open(CellCoordinates cell) const {
  const Shape& shape = context_.shape();
  return shape.contains(cell[0], cell[1]) && !std::isnan(bed_[shape.get_index(cell[0], cell[1])]);
}

double CulvertFitter::get_distance(CellCoordinates from, CellCoordinates to) const {
  return context_.get_distance(from[0], from[1], to[0] - from[0], to[1] - from[1]);
}

double CulvertFitter::clamp_radius(CellCoordinates cell, double metres, double min_cell_count) const {
  constexpr double max_cell_count = 100;
  const Spacing& spacing = context_.get_spacing(cell[0], cell[1]);
  const double cell_size = std::max(spacing.dx, spacing.dy);
  return std::clamp(metres, min_cell_count * cell_size, max_cell_count * cell_size);
}

/// A lake's outlet is at its surface, even where the DEM has its bed.
float CulvertFitter::get_invert(CellCoordinates cell) const {
  const std::int32_t id = water_.find_id(cell[0], cell[1]);
  const bool is_lake = id != 0 && water_.bodies[id - 1].kind == WaterKind::lake;
  return is_lake ? std::max(get_height(cell), water_.bodies[id - 1].level) : get_height(cell);
}

std::optional<CellCoordinates> CulvertFitter::find_channel_cell(CellCoordinates end,
                                                                CellCoordinates far_end) const {
  if (std::isnan(get_height(end)) || std::isnan(get_height(far_end))) return {};
  const double radius = clamp_radius(end, mouth_search_radius, 2.1);
  auto cells = collect_connected_cells(end, [&](CellCoordinates cell, CellCoordinates previous) {
    // A search leaves a solid cell for any ground, and never enters one, so it cannot pass through a wall.
    const bool is_reachable =
        is_open(previous) ? is_open(cell) && get_height(cell) <= get_height(end) + mouth_height_tolerance
                          : !std::isnan(get_height(cell));
    return is_reachable && get_distance(end, cell) <= radius &&
           get_distance(end, cell) < get_distance(far_end, cell);
  });
  std::erase_if(cells, [&](CellCoordinates cell) { return !is_open(cell); });
  if (cells.empty()) return {};
  return std::ranges::min(cells, {}, [&](CellCoordinates cell) {
    return get_height(cell) + mouth_min_slope * get_distance(end, cell);
  });
}

Culvert::Mouth CulvertFitter::create_mouth(CellCoordinates cell, CellCoordinates far_cell,
                                           const CulvertBarrels& barrels) const {
  // Across a half circle of this radius, the velocity head is a few percent of that in the barrels or less.
  const double radius = clamp_radius(cell, 0.5 * barrels.count * barrels.width + 2 * barrels.height, 1.05);
  const float invert = get_invert(cell);
  const auto is_in_mouth = [&](CellCoordinates next, CellCoordinates /*previous*/) {
    return is_open(next) && get_height(next) <= invert + barrels.height / 2 &&
           get_distance(cell, next) <= radius && get_distance(cell, next) < get_distance(far_cell, next);
  };
  return {collect_connected_cells(cell, is_in_mouth), invert};
}

std::optional<Culvert> CulvertFitter::fit_culvert(CellCoordinates inlet, CellCoordinates outlet,
                                                  const CulvertBarrels& barrels) const {
  const auto first = find_channel_cell(inlet, outlet);
  const auto last = find_channel_cell(outlet, inlet);
  if (!first || !last || first == last) return {};
  return Culvert{create_mouth(*first, *last, barrels), create_mouth(*last, *first, barrels), barrels};
}

/// A mapped stream that strays from the DEM's channel is burned into the bank beside it, and needs no
/// culvert.
bool CulvertFitter::has_surface_route(std::span<const CutCell> path, CellCoordinates inlet,
                                      CellCoordinates outlet) const {
  const float level = std::max(get_invert(inlet), get_invert(outlet)) + min_cut_relief;
  const double margin = clamp_radius(inlet, surface_route_margin, 3);
  const Spacing& spacing = context_.get_spacing(inlet[0], inlet[1]);
  // Buckets as wide as the margin keep the time linear in the path's length.
  const auto get_bucket = [&](CellCoordinates cell) {
    return CellCoordinates{static_cast<int>(cell[0] / std::ceil(margin / spacing.dx)),
                           static_cast<int>(cell[1] / std::ceil(margin / spacing.dy))};
  };
  std::map<CellCoordinates, std::vector<CellCoordinates>> nearby_path_cells;
  for (const CutCell& cell : path) {
    const auto [x, y] = get_bucket(get_cut_coordinates(cell));
    for (int k = 0; k < 9; ++k)
      nearby_path_cells[{x + k % 3 - 1, y + k / 3 - 1}].push_back(get_cut_coordinates(cell));
  }
  const auto is_low = [&](CellCoordinates cell) { return get_height(cell) < level; };
  const auto is_on_route = [&](CellCoordinates cell, CellCoordinates previous) {
    // Water flows through faces, so a diagonal step needs a low cell beside it.
    return is_low(cell) && (is_low({cell[0], previous[1]}) || is_low({previous[0], cell[1]})) &&
           std::ranges::any_of(nearby_path_cells[get_bucket(cell)],
                               [&](CellCoordinates centre) { return get_distance(centre, cell) <= margin; });
  };
  return std::ranges::contains(collect_connected_cells(inlet, is_on_route), outlet);
}

/// Measures the ground below `level` on both sides of the line's centre. The width is infinite without two
/// banks.
CulvertFitter::WetSection CulvertFitter::measure_section(const SectionLine& line, double level) const {
  const auto& [centre, across] = line;
  WetSection section;
  if (!(get_height(centre) < level)) return section;
  const double step = 1 / std::max(std::abs(across.x), std::abs(across.y));
  const double max_distance = std::clamp(max_section_half_width, 4 * step, 1000 * step);
  for (const int side : {-1, 1}) {
    double depth = level - get_height(centre);
    for (int i = 1; depth > 0; ++i) {
      const double distance = i * step;
      const double next_depth =
          level - get_height({centre[0] + static_cast<int>(std::lround(side * distance * across.x)),
                              centre[1] + static_cast<int>(std::lround(side * distance * across.y))});
      if (std::isnan(next_depth) || distance > max_distance) return {INFINITY, 0};
      const double width = next_depth > 0 ? step : step * depth / (depth - next_depth);
      section.width += width;
      section.area += width * std::midpoint(depth, std::max(next_depth, 0.0));
      depth = next_depth;
    }
  }
  return section;
}

/// Returns the bottom width of the trapezoid that fits the lowest part of the section: 0 for a V shape, and
/// infinity without two banks.
double CulvertFitter::measure_bed_width(const SectionLine& line, double invert, double bank_height) const {
  const double rise = std::clamp(bank_height / 4, 0.15, 0.5);
  // The bed may rise or fall a little along the channel. A centre that is higher still is on its bank.
  const double floor = std::fmin(std::fmax(get_height(line.centre), invert - rise), invert + rise / 2);
  const double upper_width = measure_section(line, floor + 2 * rise).width;
  return std::isinf(upper_width) ? upper_width
                                 : std::max(2 * measure_section(line, floor + rise).width - upper_width, 0.0);
}

/// A channel is full where its mean depth has a peak, since higher water spreads over the flood plain.
/// Returns 0 for a valley, whose mean depth grows until above the crest, and for a shallow swale.
double CulvertFitter::measure_bankfull_area(const SectionLine& line, double invert,
                                            double bank_height) const {
  constexpr int level_count = 32;
  constexpr double max_height_above_crest = 1;  // Metres.
  constexpr double max_width_to_depth = 20;
  constexpr double min_overbank_drop = 0.1;  // Of the mean depth. A smaller drop is noise.
  double peak_mean_depth = 0;
  double peak_area = 0;
  double bankfull_area = 0;
  for (int i = 1; i <= level_count; ++i) {
    const auto [width, area] =
        measure_section(line, invert + (bank_height + max_height_above_crest) * i / level_count);
    if (width == 0) continue;
    const double mean_depth = area / width;
    const bool is_shallow = width > max_width_to_depth * mean_depth;
    if (is_shallow || mean_depth < (1 - min_overbank_drop) * peak_mean_depth) bankfull_area = peak_area;
    if (std::isinf(width)) break;
    if (is_shallow || mean_depth <= peak_mean_depth) continue;
    peak_mean_depth = mean_depth;
    peak_area = area;
  }
  return bankfull_area;
}

/// Takes the median of three sections beyond the mouth at `cell`, since the first may follow a roadside
/// ditch.
CulvertFitter::ChannelSize CulvertFitter::measure_channel(CellCoordinates cell, CellCoordinates far_cell,
                                                          double bank_height) const {
  const Spacing& spacing = context_.get_spacing(cell[0], cell[1]);
  const double length = get_distance(cell, far_cell);
  const Vertex along{(cell[0] - far_cell[0]) / length, (cell[1] - far_cell[1]) / length};
  const double interval = clamp_radius(cell, 3, 1);
  std::array<double, 3> widths{};
  std::array<double, 3> areas{};
  for (std::size_t i = 0; i < widths.size(); ++i) {
    const double distance = interval * static_cast<double>(i);
    const SectionLine line{{cell[0] + static_cast<int>(std::lround(distance * along.x)),
                            cell[1] + static_cast<int>(std::lround(distance * along.y))},
                           {-along.y * spacing.dy / spacing.dx, along.x * spacing.dx / spacing.dy}};
    widths.at(i) = measure_bed_width(line, get_invert(cell), bank_height);
    areas.at(i) = measure_bankfull_area(line, get_invert(cell), bank_height);
  }
  std::ranges::sort(widths);
  std::ranges::sort(areas);
  return {widths[1], areas[1]};
}

std::optional<Culvert> CulvertFitter::fit_crossing(std::span<const CutCell> path,
                                                   double catchment_area) const {
  // A cut may start far from its bank, at the deepest point of the pond.
  const auto is_in_bed = [&](const CutCell& cell) {
    return get_height(get_cut_coordinates(cell)) - cell.height < mouth_height_tolerance;
  };
  while (path.size() > 2 && is_in_bed(path[1])) path = path.subspan(1);
  while (path.size() > 2 && is_in_bed(path[path.size() - 2])) path = path.first(path.size() - 1);
  const auto inlet = find_channel_cell(get_cut_coordinates(path.front()), get_cut_coordinates(path.back()));
  const auto outlet = find_channel_cell(get_cut_coordinates(path.back()), get_cut_coordinates(path.front()));
  if (!inlet || !outlet || inlet == outlet || has_surface_route(path, *inlet, *outlet)) return {};

  float crest = -INFINITY;
  for (const CutCell& cell : path) crest = std::fmax(crest, get_height(get_cut_coordinates(cell)));
  const double bank_height =
      std::max(crest - std::max(get_invert(*inlet), get_invert(*outlet)), min_cut_relief);
  const double max_height = bank_height - std::min(crossing_cover, bank_height / 3);
  const ChannelSize upstream = measure_channel(*inlet, *outlet, bank_height);
  const ChannelSize downstream = measure_channel(*outlet, *inlet, bank_height);
  // A crossing is built to span its channel's bed, and to pass what the channel carries.
  const double bed_width = std::min(upstream.bed_width, downstream.bed_width);
  const double area = std::midpoint(upstream.bankfull_area, downstream.bankfull_area);
  const double width = std::max({min_crossing_size, get_regime_width(catchment_area),
                                 std::isinf(bed_width) ? 0 : bed_width, std::sqrt(area), area / max_height});
  const CulvertBarrels barrels{.width = static_cast<float>(width),
                               .height = static_cast<float>(std::min(width, max_height)),
                               .length = static_cast<float>(get_distance(*inlet, *outlet))};
  return Culvert{create_mouth(*inlet, *outlet, barrels), create_mouth(*outlet, *inlet, barrels), barrels};
}

}  // namespace thalweg
