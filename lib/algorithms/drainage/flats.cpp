// Each tile is searched with the distances that the adjacent tiles have found along its boundary, and again
// whenever those change. Distances only ever decrease, and converge to those of one search of the full grid.
#include "algorithms/drainage/flats.hpp"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <limits>

#include "algorithms/drainage/flow.h"
#include "algorithms/landscape_program.hpp"
#include "execution/tile_passes.hpp"

namespace thalweg {
namespace {

/// The search's distance at column x of a boundary row.
struct BoundaryDistance {
  std::int32_t x;
  std::int32_t distance;

  bool operator==(const BoundaryDistance&) const = default;
};

/// The reached cells of one row where a flat continues into the adjacent tile, for both searches.
struct FlatBoundaryRow {
  std::vector<BoundaryDistance> higher_distances;
  std::vector<BoundaryDistance> exit_distances;

  bool operator==(const FlatBoundaryRow&) const = default;
};

struct FlatBoundaries {
  FlatBoundaryRow upper;
  FlatBoundaryRow lower;
};

/// Runs breadth-first searches across the flats of one tile.
class FlatSearch {
 public:
  /// With `skips_pits`, a FLAT cell that has no neighbour at its height may be left as it is.
  FlatSearch(const GridContext& tile, const TieBreakOrder& tie_break, const Grid<float>& height,
             const Grid<std::uint8_t>& directions, bool skips_pits)
      : context_(tile),
        shape_(tile.shape()),
        tie_break_(tie_break),
        height_(height),
        directions_(directions) {
    const Device& device = tile.device();
    const Buffer<std::uint32_t> flat_count(device, 1);
    chunks_ =
        collect_on_device<std::uint32_t>(device, shape_.interior_cell_count() / 16, [&](const auto&... list) {
          flat_count.fill(0);
          launch_rows(tile, landscape_kernel("list_flats"), directions, skips_pits ? height : Grid<float>(),
                      flat_count, list...);
        });
    flat_count_ = flat_count.read_element(0);
    exit_directions_ = {device, std::size_t{chunks_.count} * (device.is_cpu() ? CPU_FLAT_CHUNK_SIZE : 1)};
  }

  [[nodiscard]] bool has_flats() const { return flat_count_ > 0; }

  /// The distance of each flat cell from the nearest seed. `above` and `below` hold the distances in the rows
  /// adjacent to the tile.
  Grid<std::int32_t> compute_distances(std::int32_t seed_kind, const std::vector<BoundaryDistance>& above,
                                       const std::vector<BoundaryDistance>& below,
                                       const Progress& progress) const {
    const Device& device = context_.device();
    auto distances = context_.make_grid<std::int32_t>();
    const auto arrival_list = import_boundaries(above, below, distances);
    const Buffer<BfsArrival> arrivals(device, arrival_list);
    const std::int32_t distance = scan_large_levels(seed_kind, distances);
    const auto next_arrival = std::ranges::upper_bound(arrival_list, distance, {}, &BfsArrival::distance);
    const Buffer<BfsState> saved_state(
        device, std::vector{BfsState{
                    .distance = distance,
                    .next_arrival = static_cast<std::uint32_t>(next_arrival - arrival_list.begin())}});
    const Buffer<std::uint32_t> queue(device, flat_count_);
    launch_runs("queue_frontier", distances, distance, queue, saved_state);

    const Kernel expand_frontier = load_kernel(context_, landscape_kernel("expand_frontier"));
    // A CPU always searches with one work-item: its cores would spend longer on the shared queue than on
    // cells.
    const std::size_t group_size =
        std::min<std::size_t>(device.is_cpu() ? 1 : 256, expand_frontier.get_max_group_size());
    const std::uint32_t min_parallel_count =
        device.is_cpu() ? std::numeric_limits<std::uint32_t>::max() : 1024;
    const std::uint32_t max_visit_count = device.is_cpu() ? 1 << 22 : 1 << 15;
    for (BfsState state = saved_state.read_element(0);
         state.head < state.tail || state.next_arrival < arrivals.size();
         state = saved_state.read_element(0)) {
      state.frontier_end = state.tail;
      const std::size_t frontier_size = state.frontier_end - state.head;
      expand_frontier(
          {{frontier_size >= min_parallel_count ? frontier_size : group_size, 1}, {group_size, 1}}, shape_,
          state, max_visit_count, min_parallel_count, static_cast<std::uint32_t>(arrivals.size()), arrivals,
          directions_, distances, queue, saved_state);
      progress(state.head / static_cast<double>(flat_count_));
    }
    return distances;
  }

  /// The distances in row `y` where its flats touch those of row `adjacent_y`.
  [[nodiscard]] std::vector<BoundaryDistance> read_boundary_row(const Grid<std::int32_t>& distances, int y,
                                                                int adjacent_y) const {
    std::vector<BoundaryDistance> boundary;
    if (!shape_.contains(0, adjacent_y)) return boundary;
    const auto row_directions = read_row(directions_, y);
    const auto adjacent_directions = read_row(directions_, adjacent_y);
    const auto row_distances = read_row(distances, y);
    for (int x = 0; x < shape_.column_count; ++x) {
      if (row_directions[x + 1] == FLAT &&
          std::count(&adjacent_directions[x], &adjacent_directions[x] + 3, FLAT) > 0 &&
          row_distances[x + 1] > 0)
        boundary.push_back({x, row_distances[x + 1]});
    }
    return boundary;
  }

  void assign_directions(const Grid<std::int32_t>& exit_distances, const Grid<std::int32_t>& higher_distances,
                         std::uint8_t undrained_code, const Grid<std::uint8_t>& drained) const {
    launch_items(context_, landscape_kernel("drain_flats"), chunks_.count, shape_, tie_break_, chunks_.items,
                 height_, exit_distances, higher_distances, exit_directions_, std::int32_t{undrained_code},
                 directions_, drained);
  }

 private:
  /// Launches a kernel whose work-items each take a run of chunks.
  template <class... Arguments>
  void launch_runs(const char* name, const Arguments&... arguments) const {
    const std::uint32_t run_length = context_.device().is_cpu() ? (chunks_.count >> 12) + 1 : 1;
    launch_items(context_, landscape_kernel(name), (chunks_.count - 1) / run_length + 1, run_length,
                 chunks_.count, chunks_.items, shape_, directions_, arguments...);
  }

  /// Sets the distances of the seeds, and of the levels that follow while those are large, as on the narrow
  /// terraces of a DEM in whole metres. Returns the distance of the last level.
  [[nodiscard]] std::int32_t scan_large_levels(std::int32_t seed_kind,
                                               const Grid<std::int32_t>& distances) const {
    const Device& device = context_.device();
    // A core scans about this many chunks in the time that the queue takes for one cell. The two searches
    // share the cores.
    constexpr double chunks_per_queued_cell = 3;
    const double min_level_size =
        chunks_.count / chunks_per_queued_cell / std::max(device.info().compute_units / 2, 1);
    const Buffer<std::uint32_t> level_size(device, std::vector<std::uint32_t>{0});
    launch_runs("seed_flats", distances, tie_break_, seed_kind, height_, exit_directions_, level_size);
    std::int32_t distance = 1;
    for (; device.is_cpu() && level_size.read_element(0) > min_level_size; ++distance) {
      level_size.fill(0);
      launch_runs("scan_next_level", distances, distance, level_size);
    }
    return distance;
  }

  /// Row `y`, with one cell of padding at each end.
  template <class T>
  [[nodiscard]] std::vector<T> read_row(const Grid<T>& grid, int y) const {
    std::vector<T> row(shape_.column_count + std::size_t{2});
    grid.read(row, shape_.get_index(-1, y));
    return row;
  }

  /// Writes the adjacent tiles' distances to the halo rows of `distances`, and lists the cells that they
  /// reach.
  [[nodiscard]] std::vector<BfsArrival> import_boundaries(const std::vector<BoundaryDistance>& above,
                                                          const std::vector<BoundaryDistance>& below,
                                                          const Grid<std::int32_t>& distances) const {
    std::vector<BfsArrival> arrivals;
    const auto add_row = [&](const std::vector<BoundaryDistance>& boundary, int adjacent_y, int y) {
      if (!shape_.contains(0, adjacent_y)) return;
      std::vector<std::int32_t> row(shape_.column_count);
      for (const auto [x, distance] : boundary) {
        row[x] = distance;
        for (const int column : {x - 1, x, x + 1})
          arrivals.push_back({static_cast<std::uint32_t>(shape_.get_index(column, y)), distance + 1, 0});
      }
      distances.write(row, shape_.get_index(0, adjacent_y));
    };
    add_row(above, shape_.interior_rows.top - 1, shape_.interior_rows.top);
    add_row(below, shape_.interior_rows.bottom, shape_.interior_rows.bottom - 1);
    std::ranges::sort(arrivals, {}, &BfsArrival::distance);
    for (auto i = static_cast<std::uint32_t>(arrivals.size()); i > 0; --i) {
      const bool level_continues = i < arrivals.size() && arrivals[i].distance == arrivals[i - 1].distance;
      arrivals[i - 1].level_end = level_continues ? arrivals[i].level_end : i;
    }
    return arrivals;
  }

  const GridContext& context_;
  Shape shape_;
  TieBreakOrder tie_break_;
  const Grid<float>& height_;
  const Grid<std::uint8_t>& directions_;
  DeviceList<std::uint32_t> chunks_;
  std::uint32_t flat_count_ = 0;
  Buffer<std::uint8_t> exit_directions_;
};

/// Drains one tile, given the boundary rows of the adjacent tiles, and returns its own first and last rows.
FlatBoundaries drain_tile_flats(const GridContext& tile, const TieBreakOrder& tie_break,
                                std::int32_t seed_kind, std::uint8_t undrained_code,
                                const FlatBoundaries& adjacent, const Progress& progress,
                                const Grid<float>& height, const Grid<std::uint8_t>& directions,
                                const Grid<std::uint8_t>& drained) {
  drained.copy_from(directions, tile.shape().get_interior_begin(), tile.shape().get_interior_end());
  const FlatSearch search(tile, tie_break, height, directions, undrained_code == FLAT);
  if (!search.has_flats()) return {};
  Grid<std::int32_t> higher_distances;
  Grid<std::int32_t> exit_distances;
  const auto search_from_higher_ground = [&](const Progress& search_progress) {
    higher_distances = search.compute_distances(SEEDS_AT_HIGHER_GROUND, adjacent.upper.higher_distances,
                                                adjacent.lower.higher_distances, search_progress);
  };
  const auto search_from_exits = [&](const Progress& search_progress) {
    exit_distances = search.compute_distances(seed_kind, adjacent.upper.exit_distances,
                                              adjacent.lower.exit_distances, search_progress);
  };
  if (tile.device().info().is_builtin) {
    // Each search uses one core. The last function runs on this thread, so only it reports progress.
    tbb::parallel_invoke([&] { search_from_higher_ground(ignore_progress); },
                         [&] { search_from_exits(progress); });
  } else {
    search_from_higher_ground(make_subrange_progress(progress, 0, 0.5));
    search_from_exits(make_subrange_progress(progress, 0.5, 1));
  }
  const auto read_boundary = [&](int y, int adjacent_y) {
    return FlatBoundaryRow{search.read_boundary_row(higher_distances, y, adjacent_y),
                           search.read_boundary_row(exit_distances, y, adjacent_y)};
  };
  const auto [top, bottom] = tile.shape().interior_rows;
  FlatBoundaries boundaries{read_boundary(top, top - 1), read_boundary(bottom - 1, bottom)};
  search.assign_directions(exit_distances, higher_distances, undrained_code, drained);
  return boundaries;
}

}  // namespace

Grid<std::uint8_t> drain_flats(const Surface& surface, const Grid<std::uint8_t>& directions,
                               std::int32_t seed_kind, std::uint8_t undrained_code,
                               const Progress& progress) {
  const GridContext& context = surface.context;
  auto drained = reuse_if_untiled(context, directions);
  const auto all_tiles = split_into_tiles(context);
  std::vector<FlatBoundaries> adjacent(all_tiles.size());
  std::vector<bool> is_stale(all_tiles.size(), true);
  const auto update_boundary = [&](std::size_t tile_index, FlatBoundaryRow FlatBoundaries::*side,
                                   FlatBoundaryRow& boundary) {
    if (tile_index >= all_tiles.size() || adjacent[tile_index].*side == boundary) return;
    adjacent[tile_index].*side = std::move(boundary);
    is_stale[tile_index] = true;
  };
  const auto is_active = [&](std::size_t tile_index) -> bool { return is_stale[tile_index]; };
  visit_tiles_until_stable(context, is_active, [&](std::span<const std::size_t> tile_indices) {
    std::vector<RowRange> tiles;
    for (const std::size_t tile_index : tile_indices) {
      tiles.push_back(all_tiles[tile_index]);
      is_stale[tile_index] = false;
    }
    run_tasks<drain_tile_flats>(
        context, tiles, 1,
        [&](std::size_t i) {
          const double rows = context.shape().row_count;
          return std::tuple(surface.tie_break, seed_kind, undrained_code, adjacent[tile_indices[i]],
                            make_subrange_progress(progress, tiles[i].top / rows, tiles[i].bottom / rows),
                            surface.height, directions, write_only(drained));
        },
        [&](std::size_t i, FlatBoundaries boundaries) {
          update_boundary(tile_indices[i] - 1, &FlatBoundaries::lower, boundaries.upper);
          update_boundary(tile_indices[i] + 1, &FlatBoundaries::upper, boundaries.lower);
        });
  });
  return drained;
}

}  // namespace thalweg
