#include "io/raster/sentinels.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <vector>

#include "platform/parallel.hpp"

namespace thalweg {
namespace {

struct CellPosition {
  int x, y;
};

constexpr std::array<CellPosition, 8> neighbour_offsets{
    {{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}};

/// Classifies the cells of one sentinel value that lies within the range of the data.
class ContinuityFilter {
 public:
  /// `stored_unit` is the difference between cells whose stored values differ by 1.
  ContinuityFilter(const CellRectangle& cells, float sentinel, double stored_unit, const Device& device)
      : cells_(cells), sentinel_(sentinel), stored_unit_(stored_unit), region_(device.get_host_allocator()) {}

  /// Returns the count of cells set to NaN.
  std::int64_t remove_discontinuous_cells() {
    // These come first, so that a contour that ends in a nodata collar is not removed with the collar.
    for_each_cell_equal_to(sentinel_, [&](CellPosition cell) {
      if (is_between_neighbours(cell)) set_value(cell, retained_mark);
    });
    std::int64_t removed_count = 0;
    for_each_cell_equal_to(sentinel_, [&](CellPosition seed) {
      collect_region(seed);
      const bool is_data = is_region_continuous();
      for (const CellPosition cell : region_) set_value(cell, is_data ? retained_mark : NAN);
      if (!is_data) removed_count += std::ssize(region_);
    });
    for_each_cell_equal_to(retained_mark, [&](CellPosition cell) { set_value(cell, sentinel_); });
    return removed_count;
  }

 private:
  /// Data is finite, so the infinities can mark cells in place.
  static constexpr float retained_mark = std::numeric_limits<float>::infinity();
  static constexpr float visited_mark = -retained_mark;

  template <class Visitor>
  void for_each_cell_equal_to(float value, const Visitor& visit) const {
    for (int y = 0; y < cells_.row_count; ++y) {
      for (int x = 0; x < cells_.column_count; ++x) {
        if (cells_.values[cells_.get_index(x, y)] == value) visit(CellPosition{x, y});
      }
    }
  }

  void set_value(CellPosition cell, float value) const {
    cells_.values[cells_.get_index(cell.x, cell.y)] = value;
  }

  /// Returns the value `step_count` times `offset` away from `cell`, or NaN outside the rectangle.
  [[nodiscard]] float get_neighbour(CellPosition cell, CellPosition offset, int step_count) const {
    const int x = cell.x + step_count * offset.x;
    const int y = cell.y + step_count * offset.y;
    const bool is_inside = x >= 0 && y >= 0 && x < cells_.column_count && y < cells_.row_count;
    return is_inside ? cells_.values[cells_.get_index(x, y)] : NAN;
  }

  [[nodiscard]] bool is_between_neighbours(CellPosition cell) const {
    return std::ranges::any_of(neighbour_offsets, [&](CellPosition offset) {
      const float ahead = get_neighbour(cell, offset, 1);
      const float behind = get_neighbour(cell, offset, -1);
      return std::isfinite(ahead) && std::isfinite(behind) && ahead > sentinel_ && behind < sentinel_;
    });
  }

  /// Fills `region_` with the sentinel cells that are connected to `seed`.
  void collect_region(CellPosition seed) {
    region_.resize(1);
    region_[0] = seed;
    set_value(seed, visited_mark);
    for (std::size_t index = 0; index < region_.size(); ++index) {
      const CellPosition cell = region_[index];
      for (const CellPosition offset : neighbour_offsets) {
        if (get_neighbour(cell, offset, 1) != sentinel_) continue;
        region_.push_back({cell.x + offset.x, cell.y + offset.y});
        set_value(region_.back(), visited_mark);
      }
    }
  }

  /// Compares the mean step across the boundary of `region_` with the mean step one cell further out.
  [[nodiscard]] bool is_region_continuous() const {
    constexpr double max_step_ratio = 3;
    constexpr double rounding_tolerance = 2;  // Stored units: integer data forms terraces.
    double boundary_sum = 0;
    double boundary_count = 0;
    double outer_sum = 0;
    double outer_count = 0;
    for (const CellPosition cell : region_) {
      for (const CellPosition offset : neighbour_offsets) {
        const double adjacent = get_neighbour(cell, offset, 1);
        if (!std::isfinite(adjacent)) continue;
        boundary_sum += std::abs(adjacent - sentinel_);
        ++boundary_count;
        const double outer = get_neighbour(cell, offset, 2);
        if (!std::isfinite(outer) || outer == sentinel_) continue;
        outer_sum += std::abs(outer - adjacent);
        ++outer_count;
      }
    }
    const double max_step =
        max_step_ratio * outer_sum / std::max(outer_count, 1.0) + rounding_tolerance * stored_unit_;
    return boundary_count > 0 && boundary_sum / boundary_count <= max_step;
  }

  const CellRectangle& cells_;
  float sentinel_;
  double stored_unit_;
  SpillableVector<CellPosition> region_;
};

/// Returns whether a cell that holds none of `sentinels` is within `distance` of `sentinel`.
bool has_data_near(const CellRectangle& cells, float sentinel, double distance,
                   const std::vector<float>& sentinels) {
  std::atomic<bool> is_near = false;
  parallel_for_each(cells.row_count, [&](int y) {
    const auto is_near_data = [&](float value) {
      return value != sentinel && std::abs(value - sentinel) < distance &&
             !std::ranges::contains(sentinels, value);
    };
    if (!is_near && std::ranges::any_of(cells.get_row(y), is_near_data)) is_near = true;
  });
  return is_near;
}

std::int64_t remove_value(const CellRectangle& cells, float value) {
  std::atomic<std::int64_t> removed_count = 0;
  parallel_for_each(cells.row_count, [&](int y) {
    const auto row = cells.get_row(y);
    removed_count += std::ranges::count(row, value);
    std::ranges::replace(row, value, NAN);
  });
  return removed_count;
}

}  // namespace

std::int64_t remove_sentinels(const CellRectangle& cells, SentinelSet sentinels,
                              const StoredValueConverter& convert, const Device& device) {
  std::vector<float> values;
  for (std::size_t index = 0; index < known_sentinels.size(); ++index) {
    if ((sentinels >> index & 1U) != 0) values.push_back(convert(known_sentinels[index]));
  }
  const double gap = std::abs(convert(min_sentinel_gap) - convert(0));
  std::int64_t removed_count = 0;
  // Isolated values go first, so that their steps do not count as the roughness of the surface.
  std::vector<float> ambiguous_values;
  for (const float value : values) {
    if (has_data_near(cells, value, gap, values)) {
      ambiguous_values.push_back(value);
    } else {
      removed_count += remove_value(cells, value);
    }
  }
  for (const float value : ambiguous_values) {
    removed_count +=
        ContinuityFilter(cells, value, gap / min_sentinel_gap, device).remove_discontinuous_cells();
  }
  return removed_count;
}

}  // namespace thalweg
