// A search for least costs runs in one block of cells at a time, from the depths around the block, and a
// block is searched again whenever those fall. Rounded addition is monotonic, so this ends at the same bits
// as Dijkstra's search of the whole grid, in whatever order the blocks and their cells are taken.
#include "algorithms/channels/depth_to_water.hpp"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>
#include <vector>

#include "algorithms/channels/shores.hpp"
#include "algorithms/screening_program.hpp"
#include "execution/tile_passes.hpp"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// Cells along each side of a block. It divides the height of every tile.
constexpr int search_block_size = Tiling::row_unit;

/// Cells in approximate order of depth: first in, first out within each 1/32 of an octave above a base depth.
/// It takes a fraction of a heap's time, and the few cells that it returns too early are queued again.
class DepthQueue {
 public:
  struct Entry {
    float depth;
    int index;
  };

  /// Call this while the queue is empty.
  void set_base_depth(float depth) { base_depth_ = depth; }

  /// `depth` must be finite, and no less than the base depth or than that of the entry being visited.
  void push(float depth, int index) {
    buckets_[std::bit_cast<std::uint32_t>(depth - base_depth_) >> trailing_bit_count].push_back(
        {depth, index});
  }

  /// Calls `visit(entry)` until the queue is empty. `visit` may push more entries.
  template <class Visit>
  void drain(const Visit& visit) {
    for (auto& bucket : buckets_) {
      // NOLINTNEXTLINE(modernize-loop-convert): the bucket grows meanwhile.
      for (std::size_t i = 0; i < bucket.size(); ++i) visit(Entry(bucket[i]));
      bucket.clear();
    }
  }

 private:
  static constexpr int trailing_bit_count = 18;

  float base_depth_ = 0;
  std::vector<std::vector<Entry>> buckets_{1U << (31 - trailing_bit_count)};
};

/// For the east, south, west and north side of a block, the least depth to which a cell fell, or infinity.
using SideDepths = std::array<float, 4>;

/// A copy of one block, with a border of one cell.
class SearchBlock {
 public:
  SearchBlock(const GridContext& context, int block_x, int block_y, const HostView<const float>& slopes,
              const HostView<float>& depths)
      : context_(&context),
        left_(block_x * search_block_size - 1),
        top_(block_y * search_block_size - 1),
        column_count_(std::min(search_block_size, context.shape().column_count - left_ - 1)),
        row_count_(std::min(search_block_size, context.shape().row_count - top_ - 1)) {
    const Shape& shape = context.shape();
    for (int y = 0; y <= row_count_ + 1; ++y) {
      const auto slope_row = slopes.subspan(shape.get_index(left_, top_ + y), column_count_ + 2);
      const auto depth_row = depths.subspan(shape.get_index(left_, top_ + y), column_count_ + 2);
      if (!shape.contains(0, top_ + y)) continue;
      const int first = left_ < 0 ? 1 : 0;
      const int count = std::min(column_count_ + 2, shape.column_count - left_) - first;
      std::copy_n(&slope_row[first], count, &slopes_[get_index(first, y)]);
      std::copy_n(&depth_row[first], count, &depths_[get_index(first, y)]);
    }
  }

  /// Lowers the depths inside the block.
  SideDepths search(DepthQueue& queue) {
    // The border's depths become NaN, so that none of them falls.
    std::vector<DepthQueue::Entry> sources;
    for (int y = 0; y <= row_count_ + 1; ++y) {
      const bool is_border_row = y == 0 || y > row_count_;
      for (int x = 0; x <= column_count_ + 1; x += is_border_row ? 1 : column_count_ + 1) {
        const float depth = std::exchange(depths_[get_index(x, y)], std::numeric_limits<float>::quiet_NaN());
        if (std::isfinite(depth)) sources.push_back({depth, get_index(x, y)});
      }
    }

    for (int index = 0; index < std::ssize(depths_); ++index) {
      if (depths_[index] == 0) sources.push_back({0, index});
    }
    if (sources.empty()) return side_depths_;
    queue.set_base_depth(std::ranges::min(sources, {}, &DepthQueue::Entry::depth).depth);
    for (const auto& source : sources) relax_neighbours(source, queue);
    queue.drain([&](DepthQueue::Entry entry) {
      if (entry.depth == depths_[entry.index]) relax_neighbours(entry, queue);
    });
    return side_depths_;
  }

  void store(const HostView<float>& depths) const {
    for (int y = 1; y <= row_count_; ++y) {
      std::copy_n(&depths_[get_index(1, y)], column_count_,
                  depths.subspan(context_->shape().get_index(left_ + 1, top_ + y), column_count_).begin());
    }
  }

 private:
  /// The border is itself padded, so that its neighbours can be read.
  static constexpr int pitch = search_block_size + 4;

  static int get_index(int x, int y) { return (y + 1) * pitch + x + 1; }

  void relax_neighbours(DepthQueue::Entry source, DepthQueue& queue) {
    const int x = source.index % pitch - 1;
    const int y = source.index / pitch - 1;

    const auto& half_distances = get_half_distances(x, y);
    const float slope = slopes_[source.index];
    std::array<float, 8> depths{};
    unsigned lowered_mask = 0;
    for (int k = 0; k < 8; ++k) {
      const int next = source.index + step_y[k] * pitch + step_x[k];
      depths[k] = source.depth + (slope + slopes_[next]) * half_distances[k % 4];
      // NaN, outside the data, fails the comparison.
      lowered_mask |= (depths[k] < depths_[next] ? 1U : 0U) << k;
    }
    for (; lowered_mask != 0; lowered_mask &= lowered_mask - 1) {
      const int k = std::countr_zero(lowered_mask);
      const int next_x = x + step_x[k];
      const int next_y = y + step_y[k];
      depths_[get_index(next_x, next_y)] = depths[k];
      queue.push(depths[k], get_index(next_x, next_y));
      const std::array is_on_side{next_x == column_count_, next_y == row_count_, next_x == 1, next_y == 1};
      for (int side = 0; side < 4; ++side) {
        if (is_on_side[side]) side_depths_[side] = std::min(side_depths_[side], depths[k]);
      }
    }
  }

  /// Half the ground distance from cell (x, y) to its neighbours 0 to 3, and to their opposites.
  const std::array<float, 4>& get_half_distances(int x, int y) {
    const Spacing* spacing = &context_->get_spacing(left_ + x, top_ + y);
    if (cached_spacings_[y] != spacing) {
      cached_spacings_[y] = spacing;
      for (int k = 0; k < 4; ++k) {
        half_distances_[y][k] =
            static_cast<float>(context_->get_distance(left_ + x, top_ + y, step_x[k], step_y[k]) / 2);
      }
    }
    return half_distances_[y];
  }

  const GridContext* context_;
  int left_, top_;  ///< The grid's column and row of the border's first cell.
  int column_count_, row_count_;
  std::vector<float> slopes_ =
      std::vector(std::size_t{pitch} * pitch, std::numeric_limits<float>::quiet_NaN());
  std::vector<float> depths_ = slopes_;
  std::array<const Spacing*, pitch> cached_spacings_{};
  std::array<std::array<float, 4>, pitch> half_distances_{};
  SideDepths side_depths_{HUGE_VALF, HUGE_VALF, HUGE_VALF, HUGE_VALF};
};

/// Searches the active blocks of a grid until none is left.
class BlockSearch {
 public:
  BlockSearch(const GridContext& context, const Grid<float>& slope, const Grid<float>& depth,
              Progress progress)
      : context_(&context),
        slopes_(slope.map_for_reading()),
        depths_(depth.map_for_update()),
        progress_(std::move(progress)),
        block_shape_(get_block_count(context.shape().column_count),
                     get_block_count(context.shape().row_count)),
        pending_depths_(context.make_vector<float>(block_shape_.cell_count(), 0)) {}

  [[nodiscard]] bool is_active(RowRange rows) const {
    return std::ranges::any_of(get_pending_depths(rows), is_pending);
  }

  void search_rows(RowRange rows) {
    // Blocks of one parity in column and row do not touch, so they can be searched in parallel.
    for (int parity = 0; is_active(rows); parity = (parity + 1) % 4) {
      const float max_depth = choose_max_pending_depth(rows);
      std::vector<std::array<int, 2>> blocks;
      for (int y = rows.top / search_block_size; y < get_block_count(rows.bottom); ++y) {
        for (int x = parity % 2; y % 2 == parity / 2 && x < block_shape_.column_count; x += 2) {
          float& depth = pending_depths_[get_block_index(x, y)];
          if (depth > max_depth) continue;
          depth = HUGE_VALF;
          blocks.push_back({x, y});
        }
      }
      std::vector<SideDepths> side_depths(blocks.size());
      parallel_for_each(std::ssize(blocks), [&](std::size_t i) {
        SearchBlock block(*context_, blocks[i][0], blocks[i][1], slopes_, depths_);
        side_depths[i] = block.search(queues_.local());
        block.store(depths_);
      });
      for (std::size_t i = 0; i < blocks.size(); ++i)
        activate_neighbours(blocks[i][0], blocks[i][1], side_depths[i]);
      // The number of searches is not known in advance. A block typically needs about four.
      search_count_ += static_cast<double>(blocks.size());
      progress_(1 - std::exp(-search_count_ / (2 * static_cast<double>(pending_depths_.size()))));
    }
  }

 private:
  static int get_block_count(int cell_count) { return (cell_count - 1) / search_block_size + 1; }

  [[nodiscard]] std::int64_t get_block_index(int x, int y) const {
    return std::int64_t{y} * block_shape_.column_count + x;
  }

  static bool is_pending(float depth) { return depth < HUGE_VALF; }

  [[nodiscard]] std::span<float> get_pending_depths(RowRange rows) const {
    const auto first = get_block_index(0, rows.top / search_block_size);
    return pending_depths_.subspan(first, get_block_index(0, get_block_count(rows.bottom)) - first);
  }

  /// Blocks with greater depths wait, because far from water the others would soon lower them again.
  [[nodiscard]] float choose_max_pending_depth(RowRange rows) const {
    auto depths = get_pending_depths(rows) | std::views::filter(is_pending) | std::ranges::to<std::vector>();
    // A quarter of the chosen blocks have each parity.
    const auto min_count = 8 * std::ptrdiff_t{tbb::this_task_arena::max_concurrency()};
    const auto last =
        depths.begin() + std::min(std::max(std::ssize(depths) / 4, min_count), std::ssize(depths) - 1);
    std::ranges::nth_element(depths, last);
    return *last;
  }

  void activate_neighbours(int x, int y, const SideDepths& side_depths) {
    for (int k = 0; k < 8; ++k) {
      if (!block_shape_.contains(x + step_x[k], y + step_y[k])) continue;
      // A corner lies on two sides.
      float& depth = pending_depths_[get_block_index(x + step_x[k], y + step_y[k])];
      depth = std::min(depth, std::max(side_depths[k / 2], side_depths[(k + 1) / 2 % 4]));
    }
  }

  const GridContext* context_;
  HostView<const float> slopes_;
  HostView<float> depths_;
  Progress progress_;
  Shape block_shape_;
  /// For each block, the least depth around it that fell since its last search. It is 0 before the first, and
  /// infinite if the block needs none.
  SpillableVector<float> pending_depths_;
  tbb::enumerable_thread_specific<DepthQueue> queues_;
  double search_count_ = 0;
};

}  // namespace

Grid<float> compute_depth_to_water(const FlowField& field, const Network& network, const Grid<float>& slope,
                                   const Progress& progress) {
  const GridContext& context = field.context;
  auto depth = compute_grid<float>(context, screening_program.kernel("initialize_water_depths"), field.flow);
  network.draw(depth, [](std::size_t /*i*/) { return 0; });
  clear_inland_water(network, depth);
  {
    BlockSearch search(context, slope, depth, progress);
    visit_tiles_until_stable(
        context, {search_block_size}, [&](RowRange rows) { return search.is_active(rows); },
        [&](std::span<const RowRange> tiles) {
          for (const RowRange rows : tiles) search.search_rows(rows);
        });
  }
  for_each_cell(context, screening_program.kernel("mask_water_depths"), field.flow, read_write(depth));
  return depth;
}

}  // namespace thalweg
