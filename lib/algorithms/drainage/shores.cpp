#include "algorithms/drainage/shores.hpp"

#include <bit>
#include <map>
#include <unordered_set>

#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// Bilinear resampling puts up to two cells between adjacent flats.
constexpr int max_ramp_length = 2;

/// The face in direction k of cell (x, y), and the line of cells beyond it.
struct ShoreFace {
  const LevelRegions& regions;
  int x, y, k;

  [[nodiscard]] CellIndex get_cell(int distance) const {
    return regions.context.shape().get_index(x + distance * step_x[k], y + distance * step_y[k]);
  }
  /// The padding is NaN, so a caller that stops at the first NaN stays inside the grid.
  [[nodiscard]] float get_height(int distance) const { return regions.height[get_cell(distance)]; }

  /// The distance to another region across cells whose heights lie between the two levels, or 0.
  [[nodiscard]] int find_contact_distance(std::uint32_t index) const {
    float low = HUGE_VALF;
    float high = -HUGE_VALF;
    for (int distance = 1; distance <= max_ramp_length + 1 && !std::isnan(get_height(distance)); ++distance) {
      if (const std::uint32_t label = regions.labels[get_cell(distance)]; label != 0) {
        const float level = regions.regions[index].level;
        const float other_level = regions.regions[label - 1].level;
        const bool is_ramp = low >= std::min(level, other_level) && high <= std::max(level, other_level);
        return label != index + 1 && is_ramp ? distance : 0;
      }
      low = std::min(low, get_height(distance));
      high = std::max(high, get_height(distance));
    }
    return 0;
  }
  [[nodiscard]] std::uint32_t get_region_index(int distance) const {
    return regions.labels[get_cell(distance)] - 1;
  }
};

/// Bit k is set for each neighbour k of `cell` that is not in the region at `index`.
unsigned find_foreign_neighbours(const LevelRegions& regions, std::uint32_t index, CellIndex cell) {
  const Shape& shape = regions.context.shape();
  const std::uint32_t* labels =
      &regions.labels.subspan(cell - shape.pitch - 1, 2 * shape.pitch + 3)[shape.pitch + 1];
  unsigned mask = 0;
  for (int k = 0; k < 8; ++k) mask |= (labels[get_neighbour_index(shape, 0, k)] != index + 1 ? 1U : 0U) << k;
  return mask;
}

/// Calls `visit(face)` for each face of cell (x, y) whose neighbour is in `neighbour_mask`.
template <class Visit>
void visit_faces(const LevelRegions& regions, int x, int y, unsigned neighbour_mask, const Visit& visit) {
  for (unsigned mask = neighbour_mask & 0x55; mask != 0; mask &= mask - 1)
    visit(ShoreFace{regions, x, y, std::countr_zero(mask)});
}

/// Calls `visit(face)` for each face on the boundary of the region at `index`.
template <class Visit>
void visit_shore_faces(const LevelRegions& regions, std::uint32_t index, const Visit& visit) {
  regions.for_each_border_cell(index, [&](int x, int y) {
    visit_faces(regions, x, y,
                find_foreign_neighbours(regions, index, regions.context.shape().get_index(x, y)), visit);
  });
}

/// Whether ground below the region at `index` leads away from it, and is more than a pit on its shore.
bool has_lower_outlet(const LevelRegions& regions, std::uint32_t index) {
  // Lower ground of more cells than this is a valley, wherever it ends. Of fewer than the minimum, it is
  // noise.
  constexpr std::size_t max_pit_cell_count = 1000;
  constexpr std::size_t min_outlet_cell_count = 4;
  const Shape& shape = regions.context.shape();
  const LevelRegion region = regions.regions[index];
  const float threshold = region.level - std::max(flat_tolerance, 2 * region.noise);
  bool has_outlet = false;
  std::unordered_set<CellIndex> visited;
  const auto try_visit = [&](CellIndex cell) {
    return regions.height[cell] < threshold && regions.labels[cell] != index + 1 &&
           visited.insert(cell).second;
  };
  const auto search_from = [&](CellIndex start) {
    std::vector<CellIndex> cells{start};
    bool is_open = false;
    for (std::size_t i = 0; i < cells.size() && cells.size() <= max_pit_cell_count; ++i) {
      for (int k = 0; k < 8; ++k) {
        const CellIndex neighbour = get_neighbour_index(shape, cells[i], k);
        is_open |= std::isnan(regions.height[neighbour]);
        if (try_visit(neighbour)) cells.push_back(neighbour);
      }
    }
    return cells.size() > (is_open ? min_outlet_cell_count - 1 : max_pit_cell_count);
  };
  visit_shore_faces(regions, index, [&](const ShoreFace& face) {
    // The two diagonal neighbours beside the face can be outlets too.
    for (const int k : {face.k, face.k + 1, (face.k + 7) % 8}) {
      const CellIndex neighbour = get_neighbour_index(shape, face.get_cell(0), k);
      if (!has_outlet && try_visit(neighbour)) has_outlet = search_from(neighbour);
    }
  });
  return has_outlet;
}

}  // namespace

Shore& Shore::operator+=(const Shore& other) {
  area += other.area;
  cell_count += other.cell_count;
  interior_count += other.interior_count;
  outside_count += other.outside_count;
  for (int side = 0; side < 4; ++side) outside_counts[side] += other.outside_counts[side];
  higher_bank_count += other.higher_bank_count;
  lower_bank_count += other.lower_bank_count;
  higher_contact_count += other.higher_contact_count;
  lower_contact_count += other.lower_contact_count;
  bank_rise_sum += other.bank_rise_sum;
  contact_step_sum += other.contact_step_sum;
  return *this;
}

bool Shore::is_crossing_strip() const {
  const auto [east, south, west, north] = outside_counts;
  const std::int64_t narrower_end = std::max(std::min(east, west), std::min(south, north));
  // Each end is about as wide as the strip, and the two are nearly all of its boundary with the outside.
  return static_cast<double>(narrower_end) >= get_half_width() && 10 * narrower_end >= 3 * outside_count &&
         get_inside_count() >= 3 * outside_count;
}

Shore measure_shore(const LevelRegions& regions, std::uint32_t index, SpillableVector<Contact>& contacts) {
  const Shape& shape = regions.context.shape();
  const LevelRegion region = regions.regions[index];
  Shore shore{.cell_count = region.cell_count, .interior_count = region.cell_count};
  regions.for_each_cell(region, [&](int x, int y) { shore.area += regions.context.get_spacing(x, y).area; });
  std::map<std::uint32_t, std::int64_t> lower_face_counts;
  auto last_contact = lower_face_counts.end();
  const auto measure_face = [&](const ShoreFace& face) {
    const float rise = face.get_height(1) - region.level;
    if (std::isnan(rise)) {
      ++shore.outside_count;
      ++shore.outside_counts[face.k / 2];
    } else if (const int distance = face.find_contact_distance(index); distance > 0) {
      const float step = regions.regions[face.get_region_index(distance)].level - region.level;
      shore.contact_step_sum += std::abs(step);
      ++(step > 0 ? shore.higher_contact_count : shore.lower_contact_count);
      if (step > 0) return;
      const std::uint32_t lower = face.get_region_index(distance);
      if (last_contact == lower_face_counts.end() || last_contact->first != lower)
        last_contact = lower_face_counts.try_emplace(lower).first;
      ++last_contact->second;
    } else if (rise > 0) {
      ++shore.higher_bank_count;
      shore.bank_rise_sum += std::fmax(rise, face.get_height(2) - region.level);
    } else {
      ++shore.lower_bank_count;
    }
  };
  regions.for_each_border_cell(index, [&](int x, int y) {
    const CellIndex cell = shape.get_index(x, y);
    const unsigned foreign_mask = find_foreign_neighbours(regions, index, cell);
    for (unsigned mask = foreign_mask; mask != 0; mask &= mask - 1) {
      if (std::isnan(regions.height[get_neighbour_index(shape, cell, std::countr_zero(mask))])) continue;
      --shore.interior_count;
      break;
    }
    visit_faces(regions, x, y, foreign_mask, measure_face);
  });
  for (const auto& [lower, face_count] : lower_face_counts) contacts.push_back({index, lower, face_count});
  return shore;
}

void visit_ramps(const LevelRegions& regions, std::uint32_t index,
                 const std::function<void(CellIndex, std::uint32_t)>& visit) {
  visit_shore_faces(regions, index, [&](const ShoreFace& face) {
    const int distance = face.find_contact_distance(index);
    for (int i = 1; i < distance; ++i) visit(face.get_cell(i), face.get_region_index(distance));
  });
}

void measure_relief(const LevelRegions& regions, std::uint32_t index, int length,
                    const std::function<bool(std::uint32_t)>& is_water, ShoreRelief& relief) {
  const float level = regions.regions[index].level;
  visit_shore_faces(regions, index, [&](const ShoreFace& face) {
    if (std::isnan(face.get_height(1))) return;
    const int contact_distance = face.find_contact_distance(index);
    if (contact_distance > 0 && is_water(face.get_region_index(contact_distance))) return;
    ++relief.transect_count;
    float previous = level;
    float highest = level;
    for (int distance = 1; distance <= length; ++distance) {
      const float height = face.get_height(distance);
      if (std::isnan(height) || regions.labels[face.get_cell(distance)] == index + 1) break;
      const float step = std::abs(height - std::exchange(previous, height));
      if (step == 0) continue;
      ++relief.change_count;
      relief.variation_sum += step;
      relief.min_step = std::min(relief.min_step, step);
      highest = std::max(highest, height);
    }
    relief.rise_sum += highest - level;
  });
}

bool is_open_sea(const LevelRegions& regions, std::uint32_t index, const Shore& shore) {
  // A lake that only brushes the edge of the data has a smaller share of its boundary there.
  constexpr double min_open_share = 0.15;
  const auto perimeter = static_cast<double>(shore.outside_count + shore.get_inside_count());
  return static_cast<double>(shore.outside_count) >= min_open_share * perimeter &&
         !has_lower_outlet(regions, index);
}

}  // namespace thalweg
