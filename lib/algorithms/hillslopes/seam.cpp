// A region narrower than 360 degrees has at least one complete copy on the unwrapped grid, and that is the
// copy farther from the grid's sides. Land masses are tried first, since nothing flows between them. One that
// circles the globe is divided into its drainage basins.
#include "algorithms/hillslopes/seam.hpp"

#include <cmath>
#include <limits>

#include "algorithms/drainage/flow.h"
#include "algorithms/fields/tubes.hpp"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// Cells of sea or nodata that stay beside a coast, so that it is still a coast.
constexpr int coast_margin = 8;
/// Metres, as DrainageSettings::runoff_depth, for land whose basins are too wide if they overflow.
constexpr double closed_basin_runoff_depth = 1;

class SeamCutter {
 public:
  SeamCutter(const Surface& surface, const ColumnWrap& wrap)
      : context_(surface.context),
        shape_(context_.shape()),
        wrap_(wrap),
        states_(context_.make_vector<State>(shape_.padded_cell_count())) {}

  /// Returns whether any land remains undecided.
  bool keep_land_masses(const Surface& surface) {
    const auto height = surface.height.map_for_reading();
    const auto cover = surface.cover.map_for_reading();
    const auto runs = find_patches(
        context_, [&](CellIndex cell) { return !std::isnan(height[cell]) && cover[cell] != COVER_SEA; });
    Regions regions = make_regions();
    regions.clearances.resize(runs.size() + 1, shape_.column_count);
    for (const auto [y, first, last, patch] : runs) {
      for (int x = first; x < last; ++x) {
        add_cell(regions, patch + 1, x, y);
        states_[shape_.get_index(x, y)] = states_[get_other_copy(x, y)] = State::land;
      }
    }
    return keep_complete_regions(regions);
  }

  /// Returns whether any land remains undecided.
  bool keep_basins(const Grid<std::uint8_t>& main_outflow) {
    const auto directions = main_outflow.map_for_reading();
    Regions regions = make_regions();
    const auto is_unlabelled = [&](CellIndex cell) {
      return regions.labels[cell] == 0 && states_[cell] == State::land;
    };
    for_each_position([&](int x, int y) {
      CellIndex end = shape_.get_index(x, y);
      if (!is_unlabelled(end)) return;
      while (is_unlabelled(end) && directions[end] < FLAT)
        end = get_neighbour_index(shape_, end, directions[end]);
      std::uint32_t label = regions.labels[end];
      if (label == 0) {
        label = static_cast<std::uint32_t>(regions.clearances.size());
        regions.clearances.push_back(shape_.column_count);
      }
      while (is_unlabelled(shape_.get_index(x, y))) {
        add_cell(regions, label, x, y);
        const int k = directions[shape_.get_index(x, y)];
        if (k >= FLAT) break;
        x += step_x[k];
        y += step_y[k];
      }
    });
    return keep_complete_regions(regions);
  }

  /// Decides all other cells, and sets the dropped ones to nodata in `heights`.
  void finish_cut(const Grid<float>& heights) {
    keep_central_copies(State::land);
    keep_coast_margins();
    keep_central_copies(State::sea_or_nodata);
    keep_enclosed_regions();
    const auto height = heights.map_for_update();
    for (std::size_t cell = 0; cell < states_.size(); ++cell) {
      if (states_[cell] == State::dropped) height[cell] = std::numeric_limits<float>::quiet_NaN();
    }
  }

 private:
  enum class State : std::uint8_t { sea_or_nodata, land, kept, dropped };  // The first two are undecided.

  struct Regions {
    SpillableVector<std::uint32_t> labels;  ///< Indexed like a grid; 0 for a cell in no region.
    SpillableVector<int> clearances;        ///< For each label, the columns from it to the nearer side.
  };

  [[nodiscard]] Regions make_regions() const {
    return {context_.make_vector<std::uint32_t>(shape_.padded_cell_count()), context_.make_vector<int>(1)};
  }
  void add_cell(const Regions& regions, std::uint32_t label, int x, int y) const {
    regions.labels[shape_.get_index(x, y)] = label;
    regions.clearances[label] = std::min({regions.clearances[label], x, shape_.column_count - 1 - x});
  }
  [[nodiscard]] CellIndex get_other_copy(int x, int y) const {
    return shape_.get_index(wrap_.get_other_copy(x), y);
  }
  template <class Visit>
  void for_each_position(const Visit& visit) const {
    for (int y = 0; y < shape_.row_count; ++y) {
      for (int x = 0; x < shape_.column_count; ++x) visit(x, y);
    }
  }
  void keep_cell(int x, int y) {
    states_[shape_.get_index(x, y)] = State::kept;
    states_[get_other_copy(x, y)] = State::dropped;
  }

  bool keep_complete_regions(const Regions& regions) {
    bool has_undecided_land = false;
    for_each_position([&](int x, int y) {
      if (x >= wrap_.period || states_[shape_.get_index(x, y)] != State::land) return;
      const int left = regions.clearances[regions.labels[shape_.get_index(x, y)]];
      const int right = regions.clearances[regions.labels[get_other_copy(x, y)]];
      if (left == 0 && right == 0) {
        has_undecided_land = true;
      } else {
        keep_cell(left >= right ? x : x + wrap_.period, y);
      }
    });
    return has_undecided_land;
  }

  void keep_central_copies(State state) {
    for_each_position([&](int x, int y) {
      if (wrap_.is_central(x) && states_[shape_.get_index(x, y)] == state) keep_cell(x, y);
    });
  }

  void keep_coast_margins() {
    auto queue = context_.make_vector<CellIndex>();
    for_each_position([&](int x, int y) {
      const CellIndex cell = shape_.get_index(x, y);
      for (int k = 0; k < 8 && states_[cell] == State::kept; ++k) {
        if (states_[get_neighbour_index(shape_, cell, k)] == State::sea_or_nodata)
          return queue.push_back(cell);
      }
    });
    std::size_t head = 0;
    for (int distance = 0; distance < coast_margin; ++distance) {
      for (const std::size_t end = queue.size(); head < end; ++head) {
        for (int k = 0; k < 8; ++k) {
          const int x = shape_.get_x(queue[head]) + step_x[k];
          const int y = shape_.get_y(queue[head]) + step_y[k];
          if (!shape_.contains(x, y) || states_[shape_.get_index(x, y)] != State::sea_or_nodata) continue;
          keep_cell(x, y);
          queue.push_back(shape_.get_index(x, y));
        }
      }
    }
  }

  /// Dropped cells that kept ones enclose would be taken for a hole in the data.
  void keep_enclosed_regions() {
    const auto runs = find_patches(context_, [&](CellIndex cell) { return states_[cell] == State::dropped; });
    std::vector<bool> touches_side(runs.size());
    for (const PatchRun run : runs) {
      if (run.first == 0 || run.last == shape_.column_count) touches_side[run.patch] = true;
    }
    for (const auto [y, first, last, patch] : runs) {
      for (int x = first; x < last && !touches_side[patch]; ++x) keep_cell(x, y);
    }
  }

  const GridContext& context_;
  Shape shape_;
  ColumnWrap wrap_;
  SpillableVector<State> states_;
};

}  // namespace

void cut_along_divides(const Terrain& terrain, const ColumnWrap& wrap, const Progress& progress) {
  const Surface surface = prepare_surface(terrain);
  SeamCutter cutter(surface, wrap);
  const auto keep_basins = [&](const DrainageSettings& settings, double start) {
    const FlowField field =
        compute_drainage(surface, settings, make_subrange_progress(progress, start, start + 0.25)).field;
    return cutter.keep_basins(
        accumulate_area(field, make_subrange_progress(progress, start + 0.25, start + 0.5)).main_outflow);
  };
  // The basins in which every depression overflows contain those of any other setting, but may be too wide.
  if (cutter.keep_land_masses(surface) && keep_basins({}, 0))
    keep_basins({.runoff_depth = closed_basin_runoff_depth}, 0.5);
  cutter.finish_cut(terrain.height);
}

Surface add_seam_border(Surface surface, const ColumnWrap& wrap) {
  if (!wrap) return surface;
  const Shape& shape = surface.context.shape();
  const Grid<float> cut_heights = std::exchange(surface.height, surface.context.make_grid<float>());
  surface.height.copy_from(cut_heights);
  const auto original = cut_heights.map_for_reading();
  const auto height = surface.height.map_for_update();
  const auto cover = surface.cover.map_for_update();
  for (int y = 0; y < shape.row_count; ++y) {
    for (int x = 0; x < shape.column_count; ++x) {
      const CellIndex cell = shape.get_index(x, y);
      const CellIndex copy = shape.get_index(wrap.get_other_copy(x), y);
      if (!std::isnan(original[cell]) || std::isnan(original[copy]) || cover[copy] == COVER_SEA) continue;
      for (int k = 0; k < 8; ++k) {
        if (std::isnan(original[get_neighbour_index(shape, cell, k)])) continue;
        height[cell] = original[copy];
        cover[cell] = COVER_HOLE;
      }
    }
  }
  return surface;
}

}  // namespace thalweg
