#include "algorithms/hillslopes/catchment_window.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <unordered_set>

#include "grid/cell_set.hpp"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// Above these fractions of the grid, searching and copying cost more than the smaller sweep saves.
constexpr double max_searched_fraction = 0.125;
constexpr double max_window_fraction = 0.5;
/// One cell for the channels at which flow stops, and one for their neighbours.
constexpr int window_margin = 2;
/// Exits are numbered by blocks of this many cells a side, which the window must not shift.
constexpr int exit_block_size = 4;

/// Columns [left, right) of rows [top, bottom).
struct CellWindow {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  [[nodiscard]] bool contains(int x, int y) const { return x >= left && x < right && y >= top && y < bottom; }
  [[nodiscard]] double get_cell_count() const { return static_cast<double>(right - left) * (bottom - top); }
};

/// The channel cells from which flow passes one of `outlet_cells`, those included.
SpillableVector<CellIndex> list_channel_cells_above(const Network& network,
                                                    const SpillableVector<CellIndex>& outlet_cells) {
  const std::unordered_set<CellIndex> outlets(outlet_cells.begin(), outlet_cells.end());
  const auto is_above = network.context.make_vector<bool>(network.cells.size());
  auto cells = network.context.make_vector<CellIndex>();
  for (const Reach& reach : network.reaches) {
    for (auto i = reach.last - 1; i >= reach.first; --i) {
      const ChannelCell& link = network.cells[i];
      is_above[i] = (link.next >= 0 && is_above[link.next]) || outlets.contains(link.cell);
      if (is_above[i]) cells.push_back(link.cell);
    }
  }
  return cells;
}

/// Lists the cells whose flow can reach `cells` without meeting the network, and then all cells that their
/// flow can cross, since a cell's target depends on every cell downstream. Empty if there are too many.
std::optional<SpillableVector<CellIndex>> list_dependency_cells(const FlowField& field,
                                                                const Network& network,
                                                                SpillableVector<CellIndex> cells) {
  const Shape& shape = field.context.shape();
  const double max_count = max_searched_fraction * static_cast<double>(shape.cell_count());
  CellSet visited(field.context);
  for (const ChannelCell& link : network.cells) visited.insert(link.cell);
  const auto append_neighbours = [&](CellIndex cell, unsigned mask) {
    for (; mask != 0; mask &= mask - 1) {
      const CellIndex neighbour = get_neighbour_index(shape, cell, std::countr_zero(mask));
      if (visited.contains(neighbour)) continue;
      visited.insert(neighbour);
      cells.push_back(neighbour);
    }
  };
  // A water cell joins an adjacent path even if it drains elsewhere.
  const std::size_t channel_cell_count = cells.size();
  for (std::size_t i = 0; i < channel_cell_count; ++i) append_neighbours(cells[i], 0xff);
  cells.erase_if([&](CellIndex cell) { return !shape.contains(shape.get_x(cell), shape.get_y(cell)); });
  for (const Grid<std::uint8_t>* grid : {&field.donors, &field.receivers}) {
    const auto masks = grid->map_for_reading();
    for (std::size_t i = channel_cell_count; i < cells.size(); ++i) {
      if (static_cast<double>(cells.size()) > max_count) return {};
      append_neighbours(cells[i], masks[cells[i]]);
    }
  }
  return cells;
}

/// Empty if the window would be too large. `cells` must not be empty.
std::optional<CellWindow> find_enclosing_window(const Shape& shape, const SpillableVector<CellIndex>& cells) {
  CellWindow bounds{.left = shape.column_count, .top = shape.row_count};
  for (const CellIndex cell : cells) {
    const int x = shape.get_x(cell);
    const int y = shape.get_y(cell);
    bounds = {std::min(bounds.left, x), std::min(bounds.top, y), std::max(bounds.right, x + 1),
              std::max(bounds.bottom, y + 1)};
  }
  const int column_alignment =
      shape.spacing_block_count() > 1 ? std::max(exit_block_size, 1 << shape.spacing_shift) : exit_block_size;
  const CellWindow window{std::max(bounds.left - window_margin, 0) / column_alignment * column_alignment,
                          std::max(bounds.top - window_margin, 0) / exit_block_size * exit_block_size,
                          std::min(bounds.right + window_margin, shape.column_count),
                          std::min(bounds.bottom + window_margin, shape.row_count)};
  if (window.get_cell_count() > max_window_fraction * static_cast<double>(shape.cell_count())) return {};
  return window;
}

std::optional<CellWindow> find_catchment_window(const FlowField& field, const Network& network,
                                                const SpillableVector<CellIndex>& outlet_cells) {
  // The search would page through the scratch files of a tiled job at random.
  if (field.context.tiling() != nullptr) return {};
  auto channel_cells = list_channel_cells_above(network, outlet_cells);
  if (channel_cells.empty() || !find_enclosing_window(field.context.shape(), channel_cells)) return {};
  const auto cells = list_dependency_cells(field, network, std::move(channel_cells));
  return cells ? find_enclosing_window(field.context.shape(), *cells) : std::nullopt;
}

/// Runs find_drainage_targets() on a copy of one window of the grid.
class WindowSweep {
 public:
  WindowSweep(const FlowField& field, const Network& network, const CellWindow& window)
      : field_(field), network_(network), window_(window), context_(create_window_context()) {}

  /// The result is on the full grid, with no targets and uninitialised distances outside the window.
  DrainageTargets find_targets(const Progress& progress) {
    const Network network = crop_network();
    const FlowField field{context_, crop_grid(field_.flow), crop_masks(field_.receivers),
                          crop_masks(field_.donors)};
    DrainageTargets cropped = find_drainage_targets(field, network, progress);

    DrainageTargets targets{field_.context.make_grid<std::int32_t>(0), field_.context.make_grid<float>(),
                            std::move(cropped.shores)};
    paste_grid(cropped.target, targets.target, [&](std::int32_t target) { return to_full_target(target); });
    paste_grid(cropped.distance, targets.distance, std::identity{});
    const Shape& shape = context_.shape();
    for (ShoreCell& shore : targets.shores) {
      shore.cell = get_full_index(shape.get_x(shore.cell), shape.get_y(shore.cell));
      shore.channel_target = to_full_target(shore.channel_target);
    }
    return targets;
  }

 private:
  [[nodiscard]] GridContext create_window_context() const {
    Shape shape(window_.right - window_.left, window_.bottom - window_.top);
    shape.spacing_shift = field_.context.shape().spacing_shift;
    std::vector<Spacing> spacings;
    for (int y = window_.top; y < window_.bottom; ++y) {
      for (int block = 0; block < shape.spacing_block_count(); ++block)
        spacings.push_back(field_.context.get_spacing(window_.left + (block << shape.spacing_shift), y));
    }
    return {field_.context.device(), shape, std::move(spacings)};
  }

  /// The index in the full grid of the window's cell (x, y).
  [[nodiscard]] CellIndex get_full_index(int x, int y) const {
    return field_.context.shape().get_index(window_.left + x, window_.top + y);
  }

  /// The padding is that of `grid`.
  template <class T>
  [[nodiscard]] Grid<T> crop_grid(const Grid<T>& grid) const {
    const Shape& shape = context_.shape();
    const auto source = grid.map_for_reading();
    auto cropped = context_.make_grid<T>(source[0]);
    const auto destination = cropped.map_for_update();
    for (int y = 0; y < shape.row_count; ++y) {
      std::ranges::copy(source.subspan(get_full_index(0, y), shape.column_count),
                        destination.subspan(shape.get_index(0, y), shape.column_count).begin());
    }
    return cropped;
  }

  /// Also clears the bits of the neighbours outside the window.
  [[nodiscard]] Grid<std::uint8_t> crop_masks(const Grid<std::uint8_t>& grid) const {
    const Shape& shape = context_.shape();
    auto cropped = crop_grid(grid);
    const auto masks = cropped.map_for_update();
    for (int y = 0; y < shape.row_count; ++y) {
      const int stride = y == 0 || y == shape.row_count - 1 ? 1 : std::max(shape.column_count - 1, 1);
      for (int x = 0; x < shape.column_count; x += stride) {
        for (int k = 0; k < 8; ++k) {
          if (!shape.contains(x + step_x[k], y + step_y[k])) masks[shape.get_index(x, y)] &= ~(1U << k);
        }
      }
    }
    return cropped;
  }

  /// The window's channel cells, without links or reaches, and its water. Sets `channel_indices_`.
  Network crop_network() {
    const Shape& shape = field_.context.shape();
    Network cropped{context_,
                    context_.make_vector<ChannelCell>(),
                    {},
                    {network_.water.bodies, context_.make_vector<PatchRun>()}};
    for (std::int32_t i = 0; i < std::ssize(network_.cells); ++i) {
      ChannelCell link = network_.cells[i];
      const int x = shape.get_x(link.cell);
      const int y = shape.get_y(link.cell);
      if (!window_.contains(x, y)) continue;
      link.cell = context_.shape().get_index(x - window_.left, y - window_.top);
      link.next = -1;
      cropped.cells.push_back(link);
      channel_indices_.push_back(i);
    }
    for (const PatchRun& run : network_.water.runs) {
      const int first = std::max(run.first, window_.left);
      const int last = std::min(run.last, window_.right);
      if (first < last && window_.contains(first, run.y))
        cropped.water.runs.push_back(
            {run.y - window_.top, first - window_.left, last - window_.left, run.patch});
    }
    return cropped;
  }

  /// Renumbers a target of the cropped network. An exit becomes 0.
  [[nodiscard]] std::int32_t to_full_target(std::int32_t target) const {
    if (target <= 0) return 0;
    const std::size_t index = target / 2 - 1;
    const std::size_t full_index = index < channel_indices_.size()
                                       ? channel_indices_[index]
                                       : index - channel_indices_.size() + network_.cells.size();
    return static_cast<std::int32_t>(2 * (full_index + 1)) + target % 2;
  }

  template <class T, class Convert>
  void paste_grid(const Grid<T>& cropped, const Grid<T>& grid, const Convert& convert) const {
    const Shape& shape = context_.shape();
    const auto source = cropped.map_for_reading();
    const auto destination = grid.map_for_update();
    parallel_for_each(shape.row_count, [&](int y) {
      std::ranges::transform(source.subspan(shape.get_index(0, y), shape.column_count),
                             destination.subspan(get_full_index(0, y), shape.column_count).begin(), convert);
    });
  }

  const FlowField& field_;
  const Network& network_;
  CellWindow window_;
  GridContext context_;
  SpillableVector<std::int32_t> channel_indices_;  ///< The index in `network_` of each cropped channel cell.
};

}  // namespace

DrainedNetwork drain_to_outlets(const Drainage& drainage, Network network,
                                const SpillableVector<CellIndex>& outlet_cells, const Progress& progress) {
  const auto window = find_catchment_window(drainage.field, network, outlet_cells);
  if (!window) return drain_to_network(drainage, std::move(network), progress);
  DrainageTargets targets = WindowSweep(drainage.field, network, *window).find_targets(progress);
  auto catchments = measure_catchments(drainage, network, targets);
  return {std::move(network), std::move(targets), std::move(catchments),
          RowRange{window->top, window->bottom}};
}

}  // namespace thalweg
