#include "algorithms/drainage/water_detection.hpp"

#include <algorithm>
#include <numeric>

#include "algorithms/drainage/noisy_water.hpp"
#include "algorithms/drainage/shores.hpp"
#include "algorithms/landscape_program.hpp"

namespace thalweg {
namespace {

/// Water is the lowest ground around: only its outlet and its dam are lower. Half of a terrace's boundary is.
constexpr double min_higher_share = 0.85;
/// A coast may have marshes and polders below sea level.
constexpr double min_coast_higher_share = 0.7;
/// Square metres. Courtyards and filled pits are smaller.
constexpr double min_water_area = 2000;
/// Metres. A higher step is a dam or a waterfall.
constexpr float max_river_step = 2;
/// A steeper staircase of flats is a rounded valley floor.
constexpr double max_river_gradient = 0.005;

/// The lower Amazon falls faster. Flats that differ by less are parts of a lake, surveyed at different times.
constexpr double min_river_gradient = 1e-5;

/// A group that is nearly all one flat is a lake with its deltas and bays.
constexpr double min_lake_flat_share = 0.9;

bool has_share(std::int64_t count, std::int64_t total, double share) {
  return count > 0 && static_cast<double>(count) >= share * static_cast<double>(total);
}

/// Water has an interior. A filled valley bottom is a few cells wide, and drains well as a channel.
bool is_sliver(const Shore& shore) {
  const double min_interior_share = shore.get_elongation() > 25 ? 0.45 : 0.25;
  return shore.interior_count < 20 || !has_share(shore.interior_count, shore.cell_count, min_interior_share);
}

/// Groups level regions into water bodies.
class WaterClassifier {
 public:
  WaterClassifier(LevelRegions& regions, float sea_level)
      : regions_(regions),
        sea_level_(sea_level),
        shores_(regions.context.make_vector<Shore>()),
        contacts_(regions.context.make_vector<Contact>()),
        groups_(regions.context.make_vector<std::uint32_t>(regions.regions.size())) {
    measure_shores();
    for (const Contact& contact : contacts_) {
      if (is_one_body(contact)) groups_.merge(contact.upper, contact.lower);
    }
    // A contact inside a group is no shore.
    for (const auto& [upper, lower, face_count] : contacts_) {
      if (groups_.find(upper) != groups_.find(lower)) continue;
      shores_[upper].lower_contact_count -= face_count;
      if (get_level(upper) > get_level(lower)) shores_[lower].higher_contact_count -= face_count;
    }
  }

  WaterBodies classify_groups() {
    const GridContext& context = regions_.context;
    WaterBodies water{context.make_vector<WaterBody>(), context.make_vector<PatchRun>()};
    auto order = context.make_vector<std::uint32_t>(shores_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {},
                      [&](std::uint32_t i) { return std::tuple(groups_.find(i), get_level(i), i); });
    for (std::size_t first = 0, last = 0; first < order.size(); first = last) {
      while (last < order.size() && groups_.find(order[last]) == groups_.find(order[first])) ++last;
      const std::vector<std::uint32_t> members(order.begin() + first, order.begin() + last);
      if (const auto kind = classify_group(members)) add_body(members, *kind, water);
    }
    return water;
  }

 private:
  /// A DEM in whole metres is nearly all flats, so batches of them are measured in parallel.
  void measure_shores() {
    constexpr std::size_t batch_size = 4096;
    shores_.resize(regions_.regions.size());
    for (std::size_t first = 0; first < shores_.size(); first += batch_size) {
      std::vector<SpillableVector<Contact>> contacts(std::min(batch_size, shores_.size() - first));
      parallel_for_each(std::ssize(contacts), [&](std::size_t i) {
        // A region with relief is land, and joins no group.
        if (regions_.regions[first + i].has_relief) return;
        shores_[first + i] = measure_shore(regions_, static_cast<std::uint32_t>(first + i), contacts[i]);
      });
      for (const auto& region_contacts : contacts) {
        for (const Contact& contact : region_contacts) contacts_.push_back(contact);
      }
    }
  }

  [[nodiscard]] float get_level(std::uint32_t index) const { return regions_.regions[index].level; }

  [[nodiscard]] std::uint32_t find_largest(std::span<const std::uint32_t> members) const {
    return std::ranges::max(members, {}, [&](std::uint32_t index) { return shores_[index].cell_count; });
  }

  [[nodiscard]] bool is_at_sea_level(std::uint32_t index) const {
    return std::abs(get_level(index) - sea_level_) <= regions_.regions[index].noise &&
           shores_[index].outside_count > 0;
  }

  /// Whether a region lies between banks that dwarf the steps to its neighbours, as a terrace does not.
  [[nodiscard]] bool is_between_banks(std::uint32_t index) const {
    const Shore& shore = shores_[index];
    return !regions_.regions[index].has_relief &&
           has_share(shore.higher_bank_count, shore.higher_bank_count + shore.lower_bank_count,
                     min_coast_higher_share) &&
           shore.bank_rise_sum >= 2 * shore.contact_step_sum;
  }

  [[nodiscard]] bool is_one_body(const Contact& contact) const {
    if (!is_between_banks(contact.upper) || !is_between_banks(contact.lower)) return false;
    const float step = get_level(contact.upper) - get_level(contact.lower);
    if (step <= max_lake_range) return true;
    const auto width = static_cast<double>(contact.face_count);
    double length = 0;
    for (const std::uint32_t index : {contact.upper, contact.lower}) {
      const Shore& shore = shores_[index];
      const auto cell_count = static_cast<double>(shore.cell_count);
      // A flat four times as wide as the river is a lake or a sea that the river enters or leaves.
      if (cell_count > 2 * width * static_cast<double>(shore.higher_bank_count)) return false;
      length += 0.5 * cell_count / width * std::sqrt(shore.area / cell_count);
    }
    const bool is_mouth =
        is_at_sea_level(contact.lower) && shores_[contact.lower].outside_count > 2 * contact.face_count;
    return step <= max_river_step && step <= max_river_gradient * length && !is_mouth;
  }

  /// Whether the land within one half-width of the shore has more relief than rounding or noise could hide in
  /// the water. Around a terrace, or a level yard between level roofs, the ground is as level as within it.
  bool has_slope_break(std::span<const std::uint32_t> members, const Shore& shore, double min_step_count) {
    const int length = static_cast<int>(std::clamp(shore.get_half_width(), 2.0, 1e9));
    const auto is_member = [&](std::uint32_t other) {
      return groups_.find(other) == groups_.find(members[0]);
    };
    ShoreRelief relief;
    float noise = 0;
    for (const std::uint32_t index : members) {
      measure_relief(regions_, index, length, is_member, relief);
      noise = std::max(noise, regions_.regions[index].noise);
    }
    const auto count = static_cast<double>(relief.transect_count);
    const bool has_relief = relief.variation_sum >= min_step_count * relief.min_step * count &&
                            static_cast<double>(relief.change_count) >= std::min(2.5, 0.6 * length) * count;
    if (noise == 0 || !has_relief) return has_relief;
    // Noisy ground between buildings or trees is level too, but a bank goes on rising where a wall does not.
    return relief.rise_sum >= 10 * noise * count && relief.rise_sum >= 1.3 * shore.bank_rise_sum;
  }

  /// The kind of water of a group, or nothing for land. `members` are in order of level.
  std::optional<WaterKind> classify_group(std::span<const std::uint32_t> members) {
    Shore shore;
    for (const std::uint32_t index : members) shore += shores_[index];
    if (regions_.regions[members.front()].has_relief) return std::nullopt;
    const double range = get_level(members.back()) - get_level(members.front());
    const double cell_size = std::sqrt(shore.area / static_cast<double>(shore.cell_count));
    const double length = 0.5 * static_cast<double>(shore.get_inside_count()) * cell_size;
    const bool is_level =
        range <= std::max<double>(max_lake_range, min_river_gradient * length) ||
        has_share(shores_[find_largest(members)].cell_count, shore.cell_count, min_lake_flat_share);
    const auto is_lowest = [&](double share) {
      return has_share(shore.get_higher_count(), shore.get_inside_count(), share);
    };
    if (is_level && std::ranges::any_of(members, [&](auto index) { return is_at_sea_level(index); }) &&
        is_lowest(min_coast_higher_share) && has_slope_break(members, shore, 2.5)) {
      return WaterKind::sea;
    }
    if (shore.area < min_water_area || is_sliver(shore) || !is_lowest(min_higher_share) ||
        !has_slope_break(members, shore, 4)) {
      return std::nullopt;
    }
    if (!is_level || shore.is_crossing_strip()) return WaterKind::river;
    return is_open_sea(regions_, members.front(), shore) ? WaterKind::sea : WaterKind::lake;
  }

  void add_body(std::span<const std::uint32_t> members, WaterKind kind, WaterBodies& water) {
    const Shape& shape = regions_.context.shape();
    const auto body_index = static_cast<std::uint32_t>(water.bodies.size());
    water.bodies.push_back(
        {.kind = kind,
         .level = get_level(kind == WaterKind::river ? members.front() : find_largest(members))});
    for (const std::uint32_t index : members) {
      const LevelRegion region = regions_.regions[index];
      for (auto i = region.first_run; i < region.last_run; ++i) {
        const PatchRun run = regions_.runs[i];
        water.runs.push_back({run.y, run.first, run.last, body_index});
      }
      if (members.size() == 1) continue;
      visit_ramps(regions_, index, [&](CellIndex cell, std::uint32_t other) {
        if (groups_.find(other) == groups_.find(index))
          water.runs.push_back({shape.get_y(cell), shape.get_x(cell), shape.get_x(cell) + 1, body_index});
      });
    }
  }

  LevelRegions& regions_;
  float sea_level_;
  SpillableVector<Shore> shores_;
  SpillableVector<Contact> contacts_;
  DisjointSets groups_;
};

}  // namespace

WaterBodies detect_flat_water(const Surface& surface, float sea_level) {
  const auto rows =
      reduce_rows<LevelSurvey>(surface.context, landscape_kernel("survey_levels"), surface.height);
  if (std::ranges::none_of(rows, [](const LevelSurvey& row) { return row.last_flat_column > 0; })) return {};
  LevelRegions regions(surface);
  add_flats(regions, rows);
  return WaterClassifier(regions, sea_level).classify_groups();
}

WaterBodies detect_unflattened_water(const Surface& surface, float sea_level, bool has_holes) {
  const GridContext& context = surface.context;
  auto patches = find_trendless_patches(surface);
  if (patches.empty() && !has_holes) return {};
  const auto cover = surface.cover.map_for_reading();
  LevelRegions regions(surface);
  add_noisy_regions(regions, patches);
  if (has_holes)
    add_hole_regions(regions,
                     find_patches(context, cover, [](std::uint8_t value) { return value == COVER_HOLE; }));
  WaterBodies water = WaterClassifier(regions, sea_level).classify_groups();
  // A producer who flattened some water in a region saw the rest of it as land.
  const auto overlaps_water = context.make_vector<bool>(water.bodies.size());
  for (const PatchRun& run : water.runs)
    overlaps_water[run.patch] |=
        std::ranges::any_of(get_run_cells(context.shape(), cover, run), is_water_cover);
  water.runs.erase_if([&](const PatchRun& run) { return overlaps_water[run.patch]; });
  return water;
}

}  // namespace thalweg
