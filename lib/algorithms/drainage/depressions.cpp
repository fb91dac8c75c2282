// Each tile labels its basins and lists their passes independently. A path that leaves the tile gets the
// proxy label of the cell that it enters. The tiles' boundary rows then give the basin that each proxy
// represents.
#include "algorithms/drainage/depressions.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "algorithms/drainage/spanning_forest.hpp"
#include "algorithms/landscape_program.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// A tile's label 0 is the outside. In a tiled job, the proxies of the row above it and of the row below it
/// come next. The remaining labels are its pits.
std::uint32_t count_proxies(const Shape& shape) {
  return shape.interior_row_count() == shape.row_count ? 0 : 2 * shape.column_count;
}

struct TileBasins {
  std::vector<Pit> pits;
  std::vector<Pass> passes;
  std::vector<std::uint32_t> boundary_labels;  ///< The labels of the tile's first row, then of its last.
};

/// Writes the tile's labels to `basins`, and returns its pits in the order of their labels.
std::vector<Pit> label_basins(const GridContext& tile, const TieBreakOrder& tie_break,
                              const Grid<float>& height, const Grid<std::uint8_t>& directions,
                              const Grid<std::uint32_t>& basins) {
  const Device& device = tile.device();
  const Shape& shape = tile.shape();
  const Kernel label_patches = load_kernel(tile, landscape_kernel("label_patches"));
  const std::size_t group_size =
      std::min<std::size_t>(device.is_cpu() ? 1 : PATCH_SIZE, label_patches.get_max_group_size());
  const std::size_t patch_column_count = (shape.column_count + PATCH_SIZE - 1) / PATCH_SIZE;
  const std::size_t patch_row_count = (shape.interior_row_count() + PATCH_SIZE - 1) / PATCH_SIZE;
  const auto provisional_directions = compute_grid<std::uint8_t>(
      tile, landscape_kernel("assign_provisional_directions"), tie_break, directions);
  Buffer<std::uint32_t> boundary_labels(device, patch_column_count * patch_row_count * PATCH_BOUNDARY_SIZE);
  const auto pits = collect_on_device<Pit>(device, shape.interior_cell_count() / 8, [&](const auto&... list) {
    label_patches({{patch_column_count * group_size, patch_row_count}, {group_size, 1}}, shape, height,
                  provisional_directions, 1 + count_proxies(shape), basins, boundary_labels, list...);
  });

  Buffer<std::uint32_t> jumped_labels(device, boundary_labels.size());
  const Buffer<std::uint32_t> unfinished(device, std::vector<std::uint32_t>{1});
  for (; unfinished.read_element(0) != 0; std::swap(boundary_labels, jumped_labels)) {
    unfinished.fill(0);
    launch_items(tile, landscape_kernel("jump_boundary_labels"), boundary_labels.size(), boundary_labels,
                 jumped_labels, unfinished);
  }
  for_each_cell(tile, landscape_kernel("resolve_labels"), boundary_labels, basins);
  return pits.read();
}

DeviceList<Pass> list_passes(const GridContext& tile, const TieBreakOrder& tie_break,
                             const EdgePenalty& edge_penalty, const Grid<float>& height,
                             const Grid<std::uint32_t>& basins, std::size_t basin_count) {
  const Shape& shape = tile.shape();
  const auto borders =
      compute_grid<std::uint8_t>(tile, landscape_kernel("mark_basin_borders"), height, basins);
  const bool is_cpu = tile.device().is_cpu();
  const Launch launch = make_block_launch(tile, is_cpu ? CPU_PASS_BLOCK_SIZE : GPU_PASS_BLOCK_SIZE);
  const std::size_t estimated_count = (is_cpu ? 5 : 12) * basin_count + shape.interior_cell_count() / 128;
  return collect_on_device<Pass>(tile.device(), estimated_count, [&](const auto&... list) {
    load_kernel(tile, landscape_kernel("list_passes"))(launch, shape, tie_break, edge_penalty, height, basins,
                                                       borders, list...);
  });
}

TileBasins find_tile_basins(const GridContext& tile, const TieBreakOrder& tie_break,
                            const EdgePenalty& edge_penalty, const Grid<float>& height,
                            const Grid<std::uint8_t>& directions, const Grid<std::uint32_t>& labels) {
  const Shape& shape = tile.shape();
  const std::uint32_t proxy_count = count_proxies(shape);
  // The halo rows of `labels` belong to the adjacent tiles, so the proxies are written to a separate grid.
  const auto basins = proxy_count == 0 ? labels : tile.make_grid<std::uint32_t>(0);
  TileBasins tile_basins{.pits = label_basins(tile, tie_break, height, directions, basins)};
  std::vector<std::uint32_t> row(shape.column_count);
  for (const int y : {shape.interior_rows.top - 1, shape.interior_rows.bottom}) {
    if (!shape.contains(0, y)) continue;
    std::iota(row.begin(), row.end(), 1 + (y < shape.interior_rows.top ? 0 : shape.column_count));
    basins.write(row, shape.get_index(0, y));
  }
  const std::size_t count = 1 + proxy_count + tile_basins.pits.size();
  tile_basins.passes = find_spanning_forest(
      tile, tie_break, list_passes(tile, tie_break, edge_penalty, height, basins, count), count);
  if (proxy_count == 0) return tile_basins;

  tile_basins.boundary_labels.resize(proxy_count);
  basins.read(std::span(tile_basins.boundary_labels).first(shape.column_count),
              shape.get_index(0, shape.interior_rows.top));
  basins.read(std::span(tile_basins.boundary_labels).last(shape.column_count),
              shape.get_index(0, shape.interior_rows.bottom - 1));
  labels.copy_from(basins, shape.get_interior_begin(), shape.get_interior_end());
  return tile_basins;
}

NoResult renumber_tile(const GridContext& tile, const std::vector<std::uint32_t>& numbers,
                       const Grid<std::uint32_t>& labels, const Grid<std::uint32_t>& basins) {
  for_each_cell(tile, landscape_kernel("renumber_basins"), Buffer<std::uint32_t>(tile.device(), numbers),
                labels, basins);
  return {};
}

/// Maps each tile's labels to basin numbers that are unique in the DEM.
class BasinNumbering {
 public:
  BasinNumbering(const GridContext& context, std::span<const RowRange> tiles)
      : proxy_count_(count_proxies(context.shape().make_window(tiles[0], 1))),
        proxy_targets_(context.make_vector<std::uint32_t>(tiles.size() * proxy_count_)) {}

  /// Call this for each tile, from the top.
  void add(const TileBasins& tile_basins) {
    const std::size_t tile_index = first_basins_.size() - 1;
    first_basins_.push_back(first_basins_.back() + tile_basins.pits.size());
    if (first_basins_.back() >= proxy_flag)
      throw Error("the DEM has more than 2^31 pits", "smooth or clip it");
    const std::size_t column_count = proxy_count_ / 2;
    for (std::size_t x = 0; x < column_count; ++x) {
      if (tile_index > 0)
        proxy_targets_[tile_index * proxy_count_ - column_count + x] =
            get_provisional_number(tile_index, tile_basins.boundary_labels[x]);
      if (const auto below = (tile_index + 1) * proxy_count_ + x; below < proxy_targets_.size())
        proxy_targets_[below] =
            get_provisional_number(tile_index, tile_basins.boundary_labels[column_count + x]);
    }
  }

  [[nodiscard]] std::size_t get_label_count(std::size_t tile_index) const {
    return 1 + proxy_count_ + first_basins_[tile_index + 1] - first_basins_[tile_index];
  }

  /// A number for a tile's label, which resolve() turns into a basin number once all tiles have been added.
  [[nodiscard]] std::uint32_t get_provisional_number(std::size_t tile_index, std::uint32_t label) const {
    if (label == 0) return 0;
    return label > proxy_count_ ? first_basins_[tile_index] + label - 1 - proxy_count_
                                : proxy_flag | (tile_index * proxy_count_ + label - 1);
  }

  /// Follows a chain of proxies to its basin, with path compression.
  std::uint32_t resolve(std::uint32_t number) {
    auto basin = number;
    while (basin >= proxy_flag) basin = proxy_targets_[basin - proxy_flag];
    while (number >= proxy_flag) number = std::exchange(proxy_targets_[number - proxy_flag], basin);
    return basin;
  }

 private:
  static constexpr std::uint32_t proxy_flag = 1U << 31;

  std::size_t proxy_count_;                       ///< For one tile.
  SpillableVector<std::uint32_t> proxy_targets_;  ///< For each proxy, the provisional number of its cell.
  std::vector<std::size_t> first_basins_{1};      ///< For each tile, the basin number of its first pit.
};

}  // namespace

Depressions find_depressions(const Descent& descent, const KeepPredicate& should_keep,
                             const Progress& progress) {
  const Surface& surface = descent.get_surface();
  const GridContext& context = surface.context;
  const auto tiles = split_into_tiles(context);
  const auto labels = context.make_grid<std::uint32_t>();
  BasinNumbering numbering(context, tiles);
  Depressions depressions;
  {
    auto pits = context.make_vector<Pit>(1);
    auto passes = context.make_vector<Pass>();
    const auto renumber = [&](auto& list, const auto& number) {
      for (Pass& pass : list) std::tie(pass.from, pass.to) = std::pair(number(pass.from), number(pass.to));
    };
    run_tasks<find_tile_basins>(
        context, tiles, 1,
        [&](std::size_t /*i*/) {
          return std::tuple(surface.tie_break, descent.get_edge_rules().penalty, surface.height,
                            descent.get_directions(), write_only(labels, 0));
        },
        [&](std::size_t i, TileBasins tile_basins) {
          numbering.add(tile_basins);
          if (tiles.size() > 1)
            renumber(tile_basins.passes,
                     [&](auto label) { return numbering.get_provisional_number(i, label); });
          pits.append(std::move(tile_basins.pits));
          passes.append(std::move(tile_basins.passes));
          progress(0.8 * tiles[i].bottom / context.shape().row_count);
        });
    if (tiles.size() > 1) renumber(passes, [&](auto number) { return numbering.resolve(number); });
    if (descent.get_edge_rules().is_enclosing())
      apply_edge_penalties(context, surface.tie_break, pits.size(), passes);
    depressions.tree = build_spill_tree(context, surface.tie_break, std::move(pits), std::move(passes),
                                        context.make_vector<std::uint32_t>(), should_keep);
  }

  depressions.basins = labels;
  if (tiles.size() == 1) return depressions;
  depressions.basins = context.make_grid<std::uint32_t>();
  run_tasks<renumber_tile>(
      context, tiles, 1,
      [&](std::size_t i) {
        auto numbers = make_sized_vector<std::uint32_t>(numbering.get_label_count(i));
        for (std::uint32_t label = 0; label < numbers.size(); ++label)
          numbers[label] = numbering.resolve(numbering.get_provisional_number(i, label));
        return std::tuple(std::move(numbers), labels, write_only(depressions.basins, 0));
      },
      [](std::size_t /*i*/, NoResult /*done*/) {});
  return depressions;
}

void keep_depressions(const Surface& surface, const SpillableVector<std::uint32_t>& basins, SpillTree& tree) {
  for (const std::uint32_t basin : basins) tree.kept_basins.push_back(basin);
  auto lakes = std::move(tree.lakes);
  tree.outlets = {};
  tree.depressions = {};
  tree = build_spill_tree(surface.context, surface.tie_break, std::move(tree.pits), std::move(tree.passes),
                          std::move(tree.kept_basins), {});
  // The passes that merged closed flats are no longer listed.
  parallel_for_each(std::ssize(lakes),
                    [&](std::size_t basin) { lakes[basin] = tree.lakes[lakes[basin].merged_basin]; });
  tree.lakes = std::move(lakes);
}

Grid<float> fill_basins(const Surface& surface, const Depressions& depressions) {
  return compute_padded_grid(std::numeric_limits<float>::quiet_NaN(), surface.context,
                             landscape_kernel("fill_basins"), surface.height,
                             Buffer<Lake>(surface.context.device(), depressions.tree.lakes),
                             read_write(depressions.basins));
}

Launch make_block_launch(const GridContext& tile, std::size_t block_size) {
  const Shape& shape = tile.shape();
  return {.item_counts = {(shape.column_count + block_size - 1) / block_size,
                          (shape.interior_row_count() + block_size - 1) / block_size},
          .group_size = {tile.device().is_cpu() ? 1U : 32U, 1},
          .group_is_hint = true};
}

}  // namespace thalweg
