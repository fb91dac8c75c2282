// A best-first search from the exit always continues at the cell farthest from the shore, so it advances
// along the medial axis, and passes an island on its wider side. Each cell links to one that was visited
// earlier, which makes a tree: straight away from the shore until it meets the axis, and then along that.
#include "algorithms/drainage/water_paths.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

#include "algorithms/drainage/flow.h"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// The states of the current body's cells. A reached cell points to the neighbour that reached it.
constexpr std::uint8_t member_mark = 128;
constexpr std::uint8_t reached_mark = 64;
constexpr std::uint8_t visited_state = member_mark | reached_mark | link_flag;

constexpr float buckets_per_cell = 8;
/// The gradient of the distance has magnitude 1 off the medial axis. Below this it has no reliable direction.
constexpr float min_distance_gradient = 0.6F;
/// A river is searched in bands of this many metres of level, lowest first, so that an arm behind an island
/// does not flow upstream.
constexpr float river_band_height = 0.5F;

/// The squared distance along a row to one shore cell.
struct Parabola {
  std::int64_t x;
  std::int64_t offset;   ///< The squared distance at `x`.
  std::int64_t first_x;  ///< The first column where this parabola is the lowest.

  [[nodiscard]] std::int64_t evaluate(std::int64_t column) const {
    return (column - x) * (column - x) + offset;
  }
};

/// Replaces the distances along columns in `row` with Euclidean distances, where the cells beyond both ends
/// of `row` are shore (Meijster, Roerdink and Hesselink 2000). `envelope` is scratch space.
void transform_row_distances(std::span<float> row, std::vector<Parabola>& envelope) {
  const auto count = std::ssize(row);
  envelope.assign(1, {-1, 0, -1});
  for (std::int64_t x = 0; x <= count; ++x) {
    const auto column_distance = x < count ? static_cast<std::int64_t>(row[x]) : 0;
    Parabola next{x, column_distance * column_distance, 0};
    while (envelope.back().evaluate(envelope.back().first_x) > next.evaluate(envelope.back().first_x))
      envelope.pop_back();
    const Parabola& last = envelope.back();
    next.first_x = (next.evaluate(-1) - last.evaluate(-1)) / (2 * (x - last.x));
    if (next.first_x < count) envelope.push_back(next);
  }
  for (auto x = count - 1; x >= 0; --x) {
    while (envelope.back().first_x > x) envelope.pop_back();
    row[x] = std::sqrt(static_cast<float>(envelope.back().evaluate(x)));
  }
}

/// A low-discrepancy sequence in [0, 1). As a threshold for rounding a direction to one of the two nearest
/// neighbours, it yields straight lines at any angle.
float get_dither_threshold(int index) {
  constexpr auto golden_step = static_cast<std::uint32_t>((std::numbers::phi - 1) * 0x1p32);
  return static_cast<float>((static_cast<std::uint32_t>(std::abs(index)) * golden_step + (1U << 31)) >> 8) *
         0x1p-24F;
}

constexpr auto is_deferred_later = [](const auto& a, const auto& b) {
  return std::pair(a.level, a.rank) > std::pair(b.level, b.rank);
};

}  // namespace

void WaterPathBuilder::BucketQueue::push(CellIndex cell, float distance) {
  const auto bucket_index = static_cast<std::size_t>(distance * buckets_per_cell);
  if (bucket_index >= buckets_.size()) buckets_.resize(bucket_index + 1);
  if (free_head_ == 0) {
    free_head_ = nodes_.size();
    nodes_.push_back({});
  }
  const std::size_t node = std::exchange(free_head_, nodes_[free_head_].next);
  nodes_[node] = {cell, 0};
  Bucket& bucket = buckets_[bucket_index];
  (bucket.head == 0 ? bucket.head : nodes_[bucket.tail].next) = node;
  bucket.tail = node;
  top_bucket_ = std::max(top_bucket_, bucket_index);
  ++size_;
}

CellIndex WaterPathBuilder::BucketQueue::pop() {
  while (buckets_[top_bucket_].head == 0) --top_bucket_;
  const std::size_t node = buckets_[top_bucket_].head;
  buckets_[top_bucket_].head = std::exchange(nodes_[node].next, free_head_);
  free_head_ = node;
  --size_;
  return nodes_[node].cell;
}

WaterPathBuilder::WaterPathBuilder(const WaterRoutingGrids& grids)
    : grids_(grids),
      shape_(grids.context.shape()),
      shore_distances_(grids.context.make_vector<float>()),
      queue_(grids.context),
      deferred_(grids.context.make_vector<DeferredCell>()),
      visit_order_(grids.context.make_vector<CellIndex>()) {
  shore_distances_.resize_for_overwrite(shape_.padded_cell_count());
}

void WaterPathBuilder::compute_shore_distances(const BodyRuns& runs) {
  const auto get_next_distance = [&](CellIndex cell) {
    return (grids_.directions[cell] & member_mark) != 0 ? shore_distances_[cell] + 1 : 1;
  };
  for_each_run_cell(shape_, runs, [&](CellIndex cell) {
    grids_.directions[cell] = member_mark;
    shore_distances_[cell] = get_next_distance(cell - shape_.pitch);
  });
  for_each_run_cell(shape_, runs | std::views::reverse, [&](CellIndex cell) {
    shore_distances_[cell] = std::min(shore_distances_[cell], get_next_distance(cell + shape_.pitch));
  });
  parallel_for_ranges(std::ssize(runs), [&](std::int64_t first, std::int64_t last) {
    std::vector<Parabola> envelope;
    for (auto i = first; i < last; ++i) {
      const PatchRun run = runs[i];
      transform_row_distances(
          shore_distances_.subspan(shape_.get_index(run.first, run.y), run.last - run.first), envelope);
    }
  });
}

CellIndex WaterPathBuilder::find_central_cell(const BodyRuns& runs) const {
  CellIndex best_cell = 0;
  std::pair<float, std::int64_t> best_key;
  for_each_run_cell(shape_, runs, [&](CellIndex cell) {
    if (shore_distances_[cell] < best_key.first) return;
    const std::pair key(shore_distances_[cell],
                        get_position_rank(grids_.tie_break, shape_.get_x(cell), shape_.get_y(cell)));
    if (key < best_key) return;
    best_key = key;
    best_cell = cell;
  });
  return best_cell;
}

/// The neighbour straight away from the shore, or FLAT on the medial axis.
int WaterPathBuilder::find_offshore_direction(CellIndex cell) const {
  const auto get_distance = [&](CellIndex neighbour) {
    return (grids_.directions[neighbour] & member_mark) != 0 ? shore_distances_[neighbour] : 0;
  };
  const float east = (get_distance(cell + 1) - get_distance(cell - 1)) / 2;
  const float south = (get_distance(cell + shape_.pitch) - get_distance(cell - shape_.pitch)) / 2;
  const auto [minor, major] = std::minmax({std::abs(east), std::abs(south)});
  if (major * major + minor * minor < min_distance_gradient * min_distance_gradient) return FLAT;
  const bool is_along_x = std::abs(east) == major;
  const int index = is_along_x ? shape_.get_x(cell) - exit_x_ : shape_.get_y(cell) - exit_y_;
  if (minor == major || minor > major * get_dither_threshold(index)) {
    constexpr std::array corners{5, 7, 3, 1};
    return corners[(east > 0 ? 1 : 0) + (south > 0 ? 2 : 0)];
  }
  if (is_along_x) return east > 0 ? 0 : 4;
  return south > 0 ? 2 : 6;
}

bool WaterPathBuilder::is_visited(CellIndex cell) const {
  return (grids_.directions[cell] & visited_state) == visited_state;
}

CellIndex WaterPathBuilder::get_receiver(CellIndex cell) const {
  const int direction = grids_.directions[cell] & direction_mask;
  return direction < FLAT ? get_neighbour_index(shape_, cell, direction) : cell;
}

/// Chooses a visited neighbour for a reached `cell`: the one `offshore`, or on the axis the one that reached
/// it.
int WaterPathBuilder::choose_direction(CellIndex cell, int offshore) const {
  // A cell that was reached from nearer the shore lies beside a climbing path, and joins that.
  const bool is_off_axis = offshore != FLAT && is_visited(get_neighbour_index(shape_, cell, offshore)) &&
                           shore_distances_[get_receiver(cell)] > shore_distances_[cell];
  const int direction = is_off_axis ? offshore : grids_.directions[cell] & direction_mask;
  if (direction % 2 == 0) return direction;

  // A diagonal link must not cross another, nor run beside another line on the axis.
  const int left = direction - 1;
  const int right = (direction + 1) % 8;
  const CellIndex left_cell = get_neighbour_index(shape_, cell, left);
  const CellIndex right_cell = get_neighbour_index(shape_, cell, right);
  const CellIndex target = get_neighbour_index(shape_, cell, direction);
  if (is_visited(left_cell) && is_visited(right_cell)) {
    if (get_receiver(left_cell) == right_cell) return right;
    if (get_receiver(right_cell) == left_cell) return left;
  }
  const auto is_other_line = [&](CellIndex side) {
    return is_visited(side) && get_receiver(side) != target && get_receiver(side) != get_receiver(target);
  };
  if (is_off_axis || is_other_line(left_cell) == is_other_line(right_cell)) return direction;
  return is_other_line(left_cell) ? left : right;
}

void WaterPathBuilder::enqueue_neighbours(CellIndex cell) {
  for (const int k : grids_.neighbour_order) {
    const CellIndex neighbour = get_neighbour_index(shape_, cell, k);
    if (grids_.directions[neighbour] != member_mark) continue;
    grids_.directions[neighbour] = member_mark | reached_mark | get_opposite(k);
    if (exit_.is_level || grids_.levels[neighbour] <= level_limit_) {
      queue_.push(neighbour, shore_distances_[neighbour]);
    } else {
      deferred_.push_back(
          {grids_.levels[neighbour],
           get_position_rank(grids_.tie_break, shape_.get_x(neighbour), shape_.get_y(neighbour)), neighbour});
      std::push_heap(deferred_.begin(), deferred_.end(), is_deferred_later);
    }
  }
}

/// Visits `cell`, and then climbs straight away from the shore
/// for as long as the water there has not been reached.
void WaterPathBuilder::visit_cells_from(CellIndex cell) {
  for (bool is_climbing = true; is_climbing;) {
    const int offshore = find_offshore_direction(cell);
    const CellIndex next = offshore == FLAT ? cell : get_neighbour_index(shape_, cell, offshore);
    grids_.directions[cell] =
        visited_state | (cell == exit_.cell ? exit_.direction : choose_direction(cell, offshore));
    if (!exit_.is_level) visit_order_.push_back(cell);

    is_climbing = grids_.directions[next] == member_mark && shore_distances_[next] > shore_distances_[cell] &&
                  grids_.levels[next] <= level_limit_;
    if (is_climbing) grids_.directions[next] = member_mark | reached_mark | get_opposite(offshore);
    enqueue_neighbours(cell);
    cell = next;
  }
}

void WaterPathBuilder::raise_level_limit() {
  level_limit_ = deferred_[0].level + river_band_height;
  while (!deferred_.empty() && deferred_[0].level <= level_limit_) {
    queue_.push(deferred_[0].cell, shore_distances_[deferred_[0].cell]);
    std::pop_heap(deferred_.begin(), deferred_.end(), is_deferred_later);
    deferred_.resize(deferred_.size() - 1);
  }
}

void WaterPathBuilder::link_body(const BodyRuns& runs, WaterKind kind, WaterExit exit) {
  compute_shore_distances(runs);
  if (exit.direction == SINK) exit.cell = find_central_cell(runs);
  exit_ = exit;
  exit_x_ = shape_.get_x(exit.cell);
  exit_y_ = shape_.get_y(exit.cell);
  level_limit_ = kind == WaterKind::river ? grids_.levels[exit.cell] + river_band_height : HUGE_VALF;
  visit_order_.resize(0);

  grids_.directions[exit.cell] = member_mark | reached_mark | exit.direction;
  visit_cells_from(exit.cell);
  while (!queue_.empty() || !deferred_.empty()) {
    if (queue_.empty()) raise_level_limit();
    const CellIndex cell = queue_.pop();
    // Consecutive cells of the frontier lie far apart in memory.
    for (int row = -1; row <= 1 && queue_.peek() != 0; ++row) {
      grids_.directions.prefetch(queue_.peek() + CellIndex{row} * shape_.pitch);
      shore_distances_.prefetch(queue_.peek() + CellIndex{row} * shape_.pitch);
    }
    visit_cells_from(cell);
  }
  for_each_run_cell(shape_, runs,
                    [&](CellIndex cell) { grids_.directions[cell] &= direction_mask | link_flag; });

  for (auto i = visit_order_.size(); i-- > 1;) {
    const CellIndex cell = visit_order_[i];
    const CellIndex receiver = get_receiver(cell);
    grids_.levels[receiver] = std::min(grids_.levels[receiver], grids_.levels[cell]);
  }
}

}  // namespace thalweg
