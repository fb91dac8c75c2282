#include "algorithms/water/cross_sections.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <ranges>

#include "platform/parallel.hpp"
#include "platform/quantile.hpp"

namespace thalweg {
namespace {

/// Lower relief than this is no bank, in metres.
constexpr double min_bank_height = 0.1;
/// Nor is relief below this multiple of the ground's roughness, which white noise does not reach.
constexpr double roughness_factor = 5;
constexpr double roughness_length_cells = 50;
/// A crest higher than this above the valley's floor, in metres, is a divide and not a levee.
constexpr double max_levee_height = 4;
/// A section reaches this far to each side, in metres, but at least `min_reach_cells` and at most
/// `max_reach_cells`.
constexpr double max_reach = 2000;
constexpr double min_reach_cells = 10;
constexpr double max_reach_cells = 1000;
/// The search for a valley's floor ends at this many cells from the gauge.
constexpr double max_search_cells = 100;
/// Ground is an embankment if it falls by `min_embankment_height` on both sides within this many metres.
constexpr double max_embankment_half_width = 20;
constexpr double min_embankment_height = 0.75;
/// Below that height, a section turns by at most this angle, so that it does not run up a floodplain.
constexpr double max_turn = std::numbers::pi / 3;
constexpr int direction_count = 36;
/// The depths, in metres, at which the directions of a section are compared.
constexpr std::array trial_depths{0.1, 0.3, 1.0, 3.0};

/// The heights along a ray, half a cell apart. It starts at a cell's centre.
using HeightProfile = std::vector<float>;

/// One side of a section.
struct Bank {
  std::vector<Vertex> vertices;  ///< Half a cell apart, from the valley's floor.
  double height = 0;             ///< Of its highest point above the floor.
};

/// Returns the least relief along `profiles` that is not noise.
double compute_min_relief(const std::array<HeightProfile, 2>& profiles) {
  std::vector<double> curvatures;
  for (const HeightProfile& heights : profiles) {
    for (std::size_t i = 4; i < heights.size(); ++i)
      curvatures.push_back(std::abs(heights[i] - 2.0 * heights[i - 2] + heights[i - 4]));
  }
  if (curvatures.empty()) return min_bank_height;
  // On coarse grids, roughness is the valleys themselves.
  return std::clamp(roughness_factor * *select_quantile(curvatures, 0.5), min_bank_height, 1.0);
}

/// Finds the section of one gauge. Angles are in radians, from the grid's east toward its south.
class SectionFinder {
 public:
  SectionFinder(const GridContext& context, const HostView<const float>& heights,
                const HostView<const float>& bed, const GaugeSite& site)
      : shape_(context.shape()),
        heights_(heights),
        bed_(bed),
        site_(site),
        spacing_(context.get_spacing(site.cell[0], site.cell[1])),
        cell_size_(std::min(spacing_.dx, spacing_.dy)),
        reach_(std::clamp(max_reach, min_reach_cells * cell_size_, max_reach_cells * cell_size_)) {}

  [[nodiscard]] CrossSection find_section() const {
    Line line = find_line(site_.cell);
    // Under a bridge or in a culvert, the stream does not cross the road's own section.
    if (const auto toe = find_embankment_toe(line)) line = find_line(*toe);
    const bool snaps = line.is_confined && get_distance(site_.cell, line.origin) <= site_.snap_radius &&
                       get_height(line.origin) < get_height(site_.cell);
    CrossSection section{.cell = snaps ? line.origin : site_.cell};
    section.vertices.append_range(line.banks[1].vertices | std::views::reverse);
    section.vertices.append_range(line.banks[0].vertices | std::views::drop(1));
    section.length = static_cast<double>(section.vertices.size() - 1) * cell_size_ / 2;
    // The line is shifted from the centre of its origin to the downstream face.
    const double downstream = find_downstream_angle(line);
    for (Vertex& vertex : section.vertices) vertex = get_position(vertex, downstream, 0.49 * cell_size_);
    return section;
  }

 private:
  struct Line {
    CellCoordinates origin{};
    double angle = 0;
    std::array<Bank, 2> banks;  ///< In the direction `angle`, and the opposite one.
    bool is_confined = false;   ///< The ground rises on both sides.
  };

  static Vertex get_centre(CellCoordinates cell) { return {cell[0] + 0.5, cell[1] + 0.5}; }

  [[nodiscard]] Vertex get_position(Vertex start, double angle, double distance) const {
    return {start.x + distance * std::cos(angle) / spacing_.dx,
            start.y + distance * std::sin(angle) / spacing_.dy};
  }

  [[nodiscard]] double get_distance(CellCoordinates a, CellCoordinates b) const {
    return std::hypot(static_cast<double>(a[0] - b[0]) * spacing_.dx,
                      static_cast<double>(a[1] - b[1]) * spacing_.dy);
  }

  /// Returns NaN outside the data.
  [[nodiscard]] float get_height(CellCoordinates cell) const {
    if (!shape_.contains(cell[0], cell[1])) return NAN;
    const CellIndex index = shape_.get_index(cell[0], cell[1]);
    return std::isnan(bed_[index]) ? heights_[index] : bed_[index];
  }

  /// Calls `visit(cell, weight)` for the cells with data that bilinear interpolation at `position` uses.
  void visit_corners(Vertex position, const auto& visit) const {
    const int left = static_cast<int>(std::floor(position.x - 0.5));
    const int top = static_cast<int>(std::floor(position.y - 0.5));
    for (int corner = 0; corner < 4; ++corner) {
      const CellCoordinates cell{left + corner % 2, top + corner / 2};
      const double weight =
          (1 - std::abs(cell[0] + 0.5 - position.x)) * (1 - std::abs(cell[1] + 0.5 - position.y));
      if (weight > 1e-6 && !std::isnan(get_height(cell))) visit(cell, weight);
    }
  }

  /// Returns NaN outside the data.
  [[nodiscard]] double interpolate_height(Vertex position) const {
    double sum = 0;
    double total_weight = 0;
    visit_corners(position, [&](CellCoordinates cell, double weight) {
      sum += weight * get_height(cell);
      total_weight += weight;
    });
    return total_weight < 0.45 ? NAN : sum / total_weight;
  }

  /// Returns the profile until `length`, the data's edge, or a height of `max_rise` above the origin.
  [[nodiscard]] HeightProfile sample_profile(CellCoordinates origin, double angle, double length,
                                             double max_rise = INFINITY) const {
    const Vertex step = get_position({}, angle, cell_size_ / 2);
    HeightProfile profile{get_height(origin)};
    for (int i = 1; i * cell_size_ / 2 <= length && profile.back() - profile.front() < max_rise; ++i) {
      const double height = interpolate_height({origin[0] + 0.5 + i * step.x, origin[1] + 0.5 + i * step.y});
      if (std::isnan(height)) break;
      profile.push_back(static_cast<float>(height));
    }
    return profile;
  }

  [[nodiscard]] std::array<HeightProfile, 2> sample_both_profiles(CellCoordinates origin, double angle,
                                                                  double length,
                                                                  double max_rise = INFINITY) const {
    return {sample_profile(origin, angle, length, max_rise),
            sample_profile(origin, angle + std::numbers::pi, length, max_rise)};
  }

  /// Returns the lowest of the cells that can hold water, and the nearest to `centre` among equals.
  [[nodiscard]] CellCoordinates get_lower_cell(CellCoordinates centre, CellCoordinates best,
                                               CellCoordinates cell) const {
    if (!(get_height(cell) <= get_height(best)) || std::isnan(bed_[shape_.get_index(cell[0], cell[1])]))
      return best;
    const bool is_better =
        get_height(cell) < get_height(best) || get_distance(centre, cell) < get_distance(centre, best);
    return is_better ? cell : best;
  }

  [[nodiscard]] CellCoordinates find_lowest_in_disc(CellCoordinates centre, double radius) const {
    const int column_radius = static_cast<int>(radius / spacing_.dx);
    const int row_radius = static_cast<int>(radius / spacing_.dy);
    CellCoordinates lowest = centre;
    for (int y = centre[1] - row_radius; y <= centre[1] + row_radius; ++y) {
      for (int x = centre[0] - column_radius; x <= centre[0] + column_radius; ++x) {
        if (get_distance(centre, {x, y}) <= radius) lowest = get_lower_cell(centre, lowest, {x, y});
      }
    }
    return lowest;
  }

  /// Returns the lowest cell within `radius` along a line, without climbing by more than `max_rise`.
  [[nodiscard]] CellCoordinates find_lowest_on_line(CellCoordinates centre, double angle, double radius,
                                                    double max_rise) const {
    const auto profiles = sample_both_profiles(centre, angle, radius, max_rise);
    const auto forward = std::ranges::min_element(profiles[0]);
    const auto backward = std::ranges::min_element(profiles[1]);
    const auto index = *forward <= *backward ? forward - profiles[0].begin() : profiles[1].begin() - backward;
    CellCoordinates lowest = centre;
    visit_corners(get_position(get_centre(centre), angle, static_cast<double>(index) * cell_size_ / 2),
                  [&](CellCoordinates cell, double) { lowest = get_lower_cell(centre, lowest, cell); });
    return lowest;
  }

  /// Returns the integral of the squared depth along `heights`, for water that is `depth` deep at its start.
  /// Past the data's edge, the ground counts as level, so that a line does not gain by leaving the data.
  [[nodiscard]] double integrate_squared_depth(const HeightProfile& heights, double depth) const {
    double sum = 0;
    double local_depth = depth;
    for (const float height : heights) {
      local_depth = depth - (static_cast<double>(height) - heights[0]);
      if (local_depth <= 0) return sum;
      sum += local_depth * local_depth;
    }
    return sum + std::max(2 * reach_ / cell_size_ - static_cast<double>(heights.size()), 0.0) * local_depth *
                     local_depth;
  }

  /// Returns the direction in which water over `cell` has the least cross-section on its larger side. That is
  /// across a valley, and along the contour on a slope. On level ground, it is toward the nearest edges.
  [[nodiscard]] double find_cross_angle(CellCoordinates cell) const {
    std::pair<double, double> best{INFINITY, 0};
    for (int i = 0; i < direction_count; ++i) {
      const double angle = std::numbers::pi * i / direction_count;
      auto [shorter, longer] = sample_both_profiles(cell, angle, reach_, trial_depths.back());
      if (shorter.size() > longer.size()) std::swap(shorter, longer);
      // From a cell on the data's edge, the slope of the inner side continues outward.
      if (shorter.size() <= 2) shorter.push_back(2 * longer.front() - longer.back());
      double cost = 0.05 * std::log(static_cast<double>(longer.size()));
      for (const double depth : trial_depths)
        cost += std::log(
            std::max(integrate_squared_depth(shorter, depth), integrate_squared_depth(longer, depth)));
      best = std::min(best, {cost, angle});
    }
    return best.second;
  }

  /// Returns the direction of steepest ascent, or NaN near the data's edge.
  [[nodiscard]] double find_ascent_angle(Vertex position) const {
    const auto get_rise = [&](double angle) {
      return interpolate_height(get_position(position, angle, cell_size_)) -
             interpolate_height(get_position(position, angle, -cell_size_));
    };
    return std::atan2(get_rise(std::numbers::pi / 2), get_rise(0));
  }

  /// Follows `angle` to the divide: the crest beyond which the ground falls into another valley. A levee is
  /// no divide, since the floodplain behind it lies well above the river's bed. On a hillside, the bank
  /// follows the steepest ascent, which runoff does not cross.
  [[nodiscard]] Bank trace_bank(CellCoordinates origin, double angle, double min_relief) const {
    const double step = cell_size_ / 2;
    const auto get_rise = [&](Vertex position) { return interpolate_height(position) - get_height(origin); };
    Bank bank{{get_centre(origin)}};
    std::size_t crest_count = 1;
    while (static_cast<double>(bank.vertices.size()) * step <= reach_) {
      const bool is_above_levees = bank.height > max_levee_height;
      Vertex next = get_position(bank.vertices.back(), angle, step);
      if (crest_count == bank.vertices.size() && bank.height >= min_relief) {
        const double ascent = find_ascent_angle(bank.vertices.back());
        if (std::cos(ascent - angle) >= (is_above_levees ? -1 : std::cos(max_turn))) {
          const Vertex uphill = get_position(bank.vertices.back(), ascent, step);
          if (get_rise(uphill) > bank.height) next = uphill;
        }
      }
      // A last vertex outside the data closes the section against its edge.
      bank.vertices.push_back(next);
      const double rise = get_rise(next);
      if (std::isnan(rise)) break;
      if (rise >= bank.height) {
        bank.height = rise;
        crest_count = bank.vertices.size();
      } else if (bank.height - rise > std::max(is_above_levees ? 0 : 2 * bank.height / 3, min_relief)) {
        bank.vertices.resize(std::max<std::size_t>(crest_count, 2));
        break;
      }
    }
    return bank;
  }

  [[nodiscard]] double find_min_relief(CellCoordinates cell, double angle) const {
    return compute_min_relief(sample_both_profiles(cell, angle, roughness_length_cells * cell_size_));
  }

  [[nodiscard]] Line create_line(CellCoordinates origin, double angle) const {
    const double min_relief = find_min_relief(origin, angle);
    const std::array banks{trace_bank(origin, angle, min_relief),
                           trace_bank(origin, angle + std::numbers::pi, min_relief)};
    return {origin, angle, banks, std::min(banks[0].height, banks[1].height) >= min_relief};
  }

  /// Returns the line through `cell` across the nearest valley, or along the contour if there is none.
  [[nodiscard]] Line find_line(CellCoordinates cell) const {
    const double max_radius = max_search_cells * cell_size_;
    for (double radius = std::clamp(site_.snap_radius, cell_size_, max_radius);;
         radius = std::min(2 * radius, max_radius)) {
      // The lowest cell of a disc lies downstream of `cell`, so it gives only the valley's direction.
      const double angle = find_cross_angle(find_lowest_in_disc(cell, radius));
      const double max_rise = find_min_relief(cell, angle);
      Line line = create_line(find_lowest_on_line(cell, angle, radius, max_rise), angle);
      if (line.is_confined) return line;
      if (radius == max_radius) return create_line(cell, find_cross_angle(cell));
    }
  }

  /// If `line` runs along an embankment, returns the lowest cell beside it.
  [[nodiscard]] std::optional<CellCoordinates> find_embankment_toe(const Line& line) const {
    const double angle = line.angle + std::numbers::pi / 2;
    const double radius = std::min(max_embankment_half_width, max_search_cells * cell_size_);
    for (const HeightProfile& heights : sample_both_profiles(line.origin, angle, radius)) {
      if (heights[0] - std::ranges::min(heights) < min_embankment_height) return {};
    }
    return find_lowest_on_line(line.origin, angle, radius, INFINITY);
  }

  [[nodiscard]] double find_downstream_angle(const Line& line) const {
    const double angle = line.angle + std::numbers::pi / 2;
    const auto [forward, backward] = sample_both_profiles(line.origin, angle, 3 * cell_size_);
    return forward.back() <= backward.back() ? angle : angle + std::numbers::pi;
  }

  Shape shape_;
  HostView<const float> heights_;
  HostView<const float> bed_;
  GaugeSite site_;
  Spacing spacing_;
  double cell_size_;
  double reach_;
};

}  // namespace

std::vector<CrossSection> find_cross_sections(const Terrain& terrain, const Grid<float>& bed,
                                              const std::vector<GaugeSite>& sites) {
  const auto heights = terrain.height.map_for_reading();
  const auto bed_heights = bed.map_for_reading();
  std::vector<CrossSection> sections(sites.size());
  parallel_for_each(std::ssize(sites), [&](std::size_t i) {
    sections[i] = SectionFinder(terrain.context, heights, bed_heights, sites[i]).find_section();
  });
  return sections;
}

}  // namespace thalweg
