#include "algorithms/channels/tracing.hpp"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>

#include "algorithms/channels/river_sources.hpp"
#include "algorithms/drainage/flow.h"
#include "algorithms/landscape_program.hpp"
#include "grid/cell_set.hpp"
#include "grid/neighbours.hpp"
#include "platform/parallel.hpp"
#include "storage/block_cache.hpp"

namespace thalweg {
namespace {

constexpr std::int32_t no_index = -1;
/// In multiples of TraceRequest::clearance. A longer branch is a separate channel even if it starts close to
/// another, such as the ditch across a road.
constexpr double max_stub_clearances = 6;
/// The minimum number of paths that share one load of the node cache, and the fraction of it that they should
/// fill.
constexpr std::size_t min_batch_size = 1024;
constexpr double target_cache_load = 0.7;

/// Follows the main outflow from every seed cell, which gives a forest of nodes, and thins that into a
/// network.
class ChannelTracer {
 public:
  ChannelTracer(const Drainage& drainage, const Accumulation& accumulation, const TraceRequest& request)
      : context_(drainage.field.context),
        shape_(context_.shape()),
        tie_break_(drainage.tie_break),
        water_(drainage.water),
        node_cells_(context_),
        links_(context_.make_vector<ChannelLink>()) {
    for (const auto& [cell, min_length] : find_river_sources(drainage, accumulation)) {
      (min_length > 0 ? branch_source_cells_ : entry_cells_).push_back(cell);
      min_branch_lengths_.try_emplace(cell, min_length);
    }
    const auto directions = accumulation.main_outflow.map_for_reading();
    for (const auto* starts : {&request.seed_cells, &request.pinned_cells, &std::as_const(entry_cells_),
                               &std::as_const(branch_source_cells_)}) {
      // With the starts inserted first, no thread follows a whole river, one cache miss after another.
      parallel_for_each(std::ssize(*starts), [&](std::int64_t i) {
        if (directions[(*starts)[i]] < SEA) node_cells_.try_insert((*starts)[i]);
      });
      parallel_for_each(std::ssize(*starts), [&](std::int64_t i) {
        for (CellIndex cell = (*starts)[i]; directions[cell] < FLAT;) {
          cell = get_neighbour_index(shape_, cell, directions[cell]);
          if (directions[cell] >= SEA || !node_cells_.try_insert(cell)) break;
        }
      });
    }
    const auto cells = node_cells_.assign_indices(context_);
    nodes_ = context_.generate_vector(cells.size(), [&](std::size_t i) {
      const CellIndex cell = cells[i];
      const auto k = directions[cell];
      const bool has_next = k < FLAT && node_cells_.contains(get_neighbour_index(shape_, cell, k));
      return Node{.cell = cell,
                  .next = has_next ? node_cells_.get_index(get_neighbour_index(shape_, cell, k)) : no_index,
                  .first_above = node_cells_.get_index(cell - shape_.pitch - 1),
                  .first_below = node_cells_.get_index(cell + shape_.pitch - 1),
                  .length = static_cast<float>(get_step_length(cell, k)),
                  .direction = k,
                  .neighbour_mask = static_cast<std::uint8_t>(node_cells_.get_neighbour_mask(cell)),
                  .is_on_water = !water_.runs.empty() && find_water_body_id(cell) != 0};
    });
    gather_cells(
        context_, landscape_program, drainage.level, cells.size(), [&](std::size_t i) { return cells[i]; },
        [&](std::size_t i, float level) { nodes_[i].level = level; });
    parallel_for_each(std::ssize(nodes_), [&](std::int32_t i) {
      auto prefetch_index = i;
      for (int step = 0; step < 8 && nodes_[prefetch_index].next != no_index; ++step)
        prefetch_index = nodes_[prefetch_index].next;
      nodes_[i].prefetch_index = prefetch_index;
    });
    links_.reserve(cells.size());
    linked_nodes_ = current_path_ = BitSet(context_, cells.size());
    compute_outlet_distances();
  }

  SpillableVector<ChannelLink> trace(const TraceRequest& request) {
    auto starts = find_nodes(request.seed_cells);
    erase_downstream_starts(starts);
    if (!water_.runs.empty()) {
      move_starts_off_water(starts, request.min_length);
      const auto entries = find_nodes(entry_cells_);
      for (const auto node : entries) starts.push_back(node);
      for (const auto node : find_nodes(branch_source_cells_)) starts.push_back(node);
      erase_downstream_starts(starts);
      add_paths_longest_first(entries, {});
    }
    add_paths_longest_first(starts, request);
    min_branch_lengths_.clear();
    add_paths_longest_first(find_nodes(request.pinned_cells), {});
    return std::move(links_);
  }

 private:
  struct Node {
    CellIndex cell;
    double outlet_distance = -1;  ///< Metres; negative until it is computed.
    std::int32_t next;
    std::int32_t prefetch_index = 0;  ///< The node 8 steps downstream; prefetching it hides memory latency.
    std::int32_t link = no_index;     ///< The index in `links_`, once the node is on the network.
    std::int32_t first_above;         ///< The index of the first node among its neighbours in the row above.
    std::int32_t first_below;         ///< Like `first_above`, for the row below.
    float level = 0;
    float length;  ///< Metres to the next node.
    std::uint8_t direction;
    std::uint8_t neighbour_mask;   ///< 1 << k for each neighbour that is a node.
    std::uint8_t batch_stamp = 0;  ///< The latest batch that loaded the path from here, modulo 256.
    bool is_on_water : 1 = false;
    bool is_head : 1 = false;
  };

  struct PathStart {
    double outlet_distance;
    std::int64_t position_rank;
    std::int32_t node;
  };

  /// Keeps only the starts that have no other start upstream, and those on water.
  void erase_downstream_starts(SpillableVector<std::int32_t>& starts) const {
    const auto is_start = context_.make_vector<bool>(nodes_.size());
    const auto is_below_start = context_.make_vector<bool>(nodes_.size());
    for (const auto node : starts) is_start[node] = true;
    parallel_for_each(std::ssize(starts), [&](std::int64_t i) {
      for (auto node = nodes_[starts[i]].next; node != no_index; node = nodes_[node].next) {
        if (std::atomic_ref(is_below_start[node]).exchange(true, std::memory_order_relaxed) || is_start[node])
          break;
      }
    });
    starts.erase_if([&](std::int32_t node) { return is_below_start[node] && !nodes_[node].is_on_water; });
  }

  /// The first node on water that is `start` or less than `max_length` metres downstream of it, or
  /// `no_index`.
  [[nodiscard]] std::int32_t find_water_downstream(std::int32_t start, double max_length) const {
    double length = 0;
    for (auto node = start; node != no_index; node = nodes_[node].next) {
      if (nodes_[node].is_on_water) return node;
      length += nodes_[node].length;
      if (length >= max_length) break;
    }
    return no_index;
  }

  /// Moves each start that is on water, or within `min_length` metres upstream of it, to the water's outflow.
  void move_starts_off_water(SpillableVector<std::int32_t>& starts, double min_length) const {
    // A start that meets the path of an earlier one would end at the same node, so it is erased.
    const auto is_visited = context_.make_vector<bool>(nodes_.size());
    for (auto& start : starts) {
      for (auto node = find_water_downstream(start, min_length); node != no_index;
           node = find_water_downstream(start, min_length))
        start = std::exchange(is_visited[node], true) ? no_index : nodes_[node].next;
    }
    starts.erase_if([](std::int32_t node) { return node == no_index; });
  }

  [[nodiscard]] SpillableVector<std::int32_t> find_nodes(const SpillableVector<CellIndex>& cells) const {
    auto nodes = context_.generate_vector(cells.size(), [&](std::size_t i) {
      return node_cells_.contains(cells[i]) ? node_cells_.get_index(cells[i]) : no_index;
    });
    nodes.erase_if([](std::int32_t node) { return node == no_index; });
    return nodes;
  }

  [[nodiscard]] double get_step_length(CellIndex cell, int k) const {
    return k < FLAT ? context_.get_distance(shape_.get_x(cell), shape_.get_y(cell), step_x[k], step_y[k]) : 0;
  }

  void compute_outlet_distances() {
    std::vector<std::int32_t> path;
    for (std::int32_t start = 0; start < std::ssize(nodes_); ++start) {
      auto node = start;
      for (; node != no_index && nodes_[node].outlet_distance < 0; node = nodes_[node].next) {
        nodes_.prefetch(nodes_[node].prefetch_index);
        path.push_back(node);
      }
      for (double sum = node == no_index ? 0 : nodes_[node].outlet_distance; !path.empty(); path.pop_back()) {
        Node& upper = nodes_[path.back()];
        upper.outlet_distance = sum += upper.length;
      }
    }
  }

  /// The index of neighbour k of the node at `index`, which must be a node too. Nodes are numbered in storage
  /// order, so it follows from the mask.
  [[nodiscard]] static std::int32_t get_neighbour_node_index(const Node& node, std::int32_t index, int k) {
    if (k % 4 == 0) return index + (k == 0 ? 1 : -1);
    const unsigned preceding_mask =
        node.neighbour_mask & (k > 4 ? 0xe0 & ((1U << k) - 1) : 0x0e & -(2U << k));
    return (k > 4 ? node.first_above : node.first_below) + std::popcount(preceding_mask);
  }
  [[nodiscard]] const Node& get_neighbour_node(const Node& node, std::int32_t index, int k) const {
    return cached_nodes_[get_neighbour_node_index(node, index, k)];
  }

  /// Counts the neighbours of the node at `index` that are in `set`, without loading them.
  [[nodiscard]] static int count_neighbours(const BitSet& set, const Node& node, std::int32_t index) {
    constexpr std::array<unsigned, 8> first_bits{0, 1, 1, 3, 1, 3, 3, 7};  // As many as the index has set.
    const unsigned mask = node.neighbour_mask;
    const unsigned above = set.get_three_bits(node.first_above) & first_bits[mask >> 5];
    const unsigned below = set.get_three_bits(node.first_below) & first_bits[mask >> 1 & 7];
    const unsigned west = mask >> 4 & 1;
    const unsigned beside = set.get_three_bits(index - west) & (west | (mask & 1) << (1 + west));
    return std::popcount(above | below << 3 | beside << 6);
  }

  /// Neighbour k if it is on the network, and otherwise null.
  [[nodiscard]] const Node* find_linked_neighbour(const Node& node, std::int32_t index, int k) const {
    const Node* other = (node.neighbour_mask >> k & 1) != 0 ? &get_neighbour_node(node, index, k) : nullptr;
    return other != nullptr && other->link != no_index ? other : nullptr;
  }

  /// Whether a step through corner k would cross a link of the network.
  [[nodiscard]] bool crosses_network(const Node& node, std::int32_t index, int k) const {
    if (k % 2 == 0 || k >= FLAT) return false;
    const Node* left = find_linked_neighbour(node, index, k - 1);
    const Node* right = find_linked_neighbour(node, index, (k + 1) % 8);
    return left != nullptr && right != nullptr &&
           (links_[left->link].next == right->link || links_[right->link].next == left->link);
  }

  [[nodiscard]] std::int32_t find_water_body_id(CellIndex cell) const {
    return water_.find_id(shape_.get_x(cell), shape_.get_y(cell));
  }

  /// Whether a step between two nodes enters or leaves a water body. Two bodies may touch.
  [[nodiscard]] bool crosses_shore(const Node& a, const Node& b) const {
    return a.is_on_water != b.is_on_water ||
           (a.is_on_water && find_water_body_id(a.cell) != find_water_body_id(b.cell));
  }

  /// The direction in which a path joins the network at `node`, or `no_index`. It selects the linked
  /// neighbour that is farthest downstream. It avoids heads, higher cells and steps across a shore, unless
  /// the flow leads there or would cross a link.
  [[nodiscard]] int find_junction(std::int32_t index) const {
    const Node& node = cached_nodes_[index];
    if (count_neighbours(linked_nodes_, node, index) == 0) return no_index;
    int best_direction = no_index;
    const Node* best_node = nullptr;
    for (unsigned remaining_mask = node.neighbour_mask; remaining_mask != 0;
         remaining_mask &= remaining_mask - 1) {
      const int k = std::countr_zero(remaining_mask);
      const Node& other = get_neighbour_node(node, index, k);
      if (other.link == no_index || crosses_network(node, index, k)) continue;
      if (k != node.direction && (other.level > node.level || other.is_head || crosses_shore(node, other)) &&
          !crosses_network(node, index, node.direction))
        continue;
      if (best_node == nullptr || other.outlet_distance < best_node->outlet_distance) {
        best_node = &other;
        best_direction = k;
      }
    }
    return best_direction;
  }

  /// The direction of the neighbour that lies farthest along the remainder of the current path. A shortcut
  /// never crosses a shore, so every path leaves a water body by its exit.
  [[nodiscard]] int find_shortcut(std::int32_t index) const {
    const Node& node = cached_nodes_[index];
    if (count_neighbours(current_path_, node, index) == 1) return node.direction;
    int best_direction = node.direction;
    for (unsigned remaining_mask = node.neighbour_mask & ~(1U << best_direction); remaining_mask != 0;
         remaining_mask &= remaining_mask - 1) {
      const int k = std::countr_zero(remaining_mask);
      if (!current_path_.contains(get_neighbour_node_index(node, index, k))) continue;
      const Node& other = get_neighbour_node(node, index, k);
      if (!crosses_shore(node, other) &&
          other.outlet_distance < get_neighbour_node(node, index, best_direction).outlet_distance &&
          !crosses_network(node, index, k))
        best_direction = k;
    }
    return best_direction;
  }

  [[nodiscard]] bool is_near_network(CellIndex cell, double radius) const {
    const int x = shape_.get_x(cell);
    const int y = shape_.get_y(cell);
    const Spacing& spacing = context_.get_spacing(x, y);
    const auto radius_cells = static_cast<int>(radius / std::min(spacing.dx, spacing.dy));
    for (int row = std::max(y - radius_cells, 0); row <= std::min(y + radius_cells, shape_.row_count - 1);
         ++row) {
      for (int column = std::max(x - radius_cells, 0);
           column <= std::min(x + radius_cells, shape_.column_count - 1); ++column) {
        const CellIndex other = shape_.get_index(column, row);
        if (node_cells_.contains(other) && cached_nodes_[node_cells_.get_index(other)].link != no_index &&
            context_.get_distance(x, y, column - x, row - y) < radius)
          return true;
      }
    }
    return false;
  }

  /// Whether the path in the last entries of `links_`, from `start` to `last` and `length` metres long, is a
  /// stub.
  [[nodiscard]] bool is_stub(const Node& start, const Node& last, double length,
                             const TraceRequest& limits) const {
    const bool has_junction = links_.back().next != no_index;
    if (start.is_on_water) {
      const auto entry = min_branch_lengths_.find(start.cell);
      return has_junction && !crosses_shore(start, last) && entry != min_branch_lengths_.end() &&
             length < entry->second;
    }
    return length < limits.min_length || (has_junction && length < max_stub_clearances * limits.clearance &&
                                          is_near_network(start.cell, limits.clearance));
  }

  /// Follows the path from node `start` until it meets the network or an outlet, and adds it to the network,
  /// unless it is a stub by the limits in `stub_limits`.
  void add_channel_path(std::int32_t start, const TraceRequest& stub_limits) {
    // Mark the path as far as its junction.
    auto end = start;
    int join_direction = no_index;
    for (;; end = cached_nodes_[end].next) {
      nodes_.prefetch(cached_nodes_[end].prefetch_index);
      current_path_.insert(end);
      join_direction = find_junction(end);
      if (join_direction != no_index || cached_nodes_[end].next == no_index) break;
    }

    // Link it, skipping the nodes that a shortcut bypasses.
    const auto first = static_cast<std::int32_t>(links_.size());
    const bool starts_on_water = cached_nodes_[start].is_on_water;
    double length = 0;  // Metres on land, or on water if the path starts there.
    path_nodes_.clear();
    for (auto step = start; step != end;) {
      path_nodes_.push_back(step);
      const Node& node = cached_nodes_[step];
      const int k = find_shortcut(step);
      links_.push_back(
          {node.cell, static_cast<std::int32_t>(links_.size()) + 1, static_cast<std::uint8_t>(k)});
      if (node.is_on_water == starts_on_water)
        length += k == node.direction ? node.length : get_step_length(node.cell, k);
      for (const CellIndex next_cell = get_neighbour_index(shape_, node.cell, k);
           cached_nodes_[step].cell != next_cell; step = cached_nodes_[step].next) {
        current_path_.erase(step);
      }
    }
    path_nodes_.push_back(end);
    const Node& last = cached_nodes_[end];
    current_path_.erase(end);
    links_.push_back(join_direction == no_index
                         ? ChannelLink{last.cell, no_index, last.direction}
                         : ChannelLink{last.cell, get_neighbour_node(last, end, join_direction).link,
                                       static_cast<std::uint8_t>(join_direction)});
    if (last.is_on_water == starts_on_water) length += get_step_length(last.cell, links_.back().direction);

    if (is_stub(cached_nodes_[start], last, length, stub_limits)) links_.resize(first);
    for (auto link = first; link < std::ssize(links_); ++link) {
      Node& node = cached_nodes_[path_nodes_[link - first]];
      node.link = link;
      linked_nodes_.insert(path_nodes_[link - first]);
      node.is_head = link == first;
    }
  }

  /// Loads the nodes that add_channel_path() is likely to access: the path from `start` to the network, and
  /// its neighbours.
  void load_path(std::int32_t start, std::uint8_t batch_stamp) {
    for (auto index = start; index != no_index; index = cached_nodes_[index].next) {
      cached_nodes_.load(std::max(index - 1, 0), index + 2);
      if (cached_nodes_.is_full()) return;
      Node& node = cached_nodes_[index];
      if (node.link != no_index || std::exchange(node.batch_stamp, batch_stamp) == batch_stamp) return;
      for (const auto first : {node.first_above, node.first_below}) cached_nodes_.load(first, first + 3);
    }
  }

  /// Sorts copies of the keys, because comparing the nodes themselves would access them at random.
  [[nodiscard]] SpillableVector<PathStart> sort_longest_first(
      const SpillableVector<std::int32_t>& starts) const {
    auto sorted = context_.generate_vector(starts.size(), [&](std::size_t i) {
      const Node& node = nodes_[starts[i]];
      return PathStart{node.outlet_distance,
                       get_position_rank(tie_break_, shape_.get_x(node.cell), shape_.get_y(node.cell)),
                       starts[i]};
    });
    tbb::parallel_sort(sorted.begin(), sorted.end(), [](const PathStart& a, const PathStart& b) {
      return a.outlet_distance != b.outlet_distance ? a.outlet_distance > b.outlet_distance
                                                    : a.position_rank < b.position_rank;
    });
    return sorted;
  }

  /// Consecutive paths lie far apart. So if the nodes exceed the memory budget, those of each batch of paths
  /// are first loaded in storage order. The batch size adapts to fill the cache, and never changes the
  /// result.
  void add_paths_longest_first(const SpillableVector<std::int32_t>& starts, const TraceRequest& stub_limits) {
    const auto sorted = sort_longest_first(starts);
    const auto& scratch = context_.device().scratch();
    const bool exceeds_budget =
        scratch && nodes_.size() * sizeof(Node) > scratch->get_memory_budget_bytes() / 2;
    const std::size_t cache_bytes = exceeds_budget ? scratch->get_memory_budget_bytes() / 4 : 0;
    cached_nodes_ = {static_cast<const HostView<Node>&>(nodes_), cache_bytes};
    std::size_t batch_size = exceeds_budget ? min_batch_size : sorted.size();
    for (std::size_t first = 0, last = 0, batch = 1; first < sorted.size(); first = last, ++batch) {
      last = std::min(first + batch_size, sorted.size());
      if (exceeds_budget) {
        std::vector<std::int32_t> batch_starts;
        batch_starts.reserve(last - first);
        for (auto i = first; i < last; ++i) batch_starts.push_back(sorted[i].node);
        std::ranges::sort(batch_starts);
        for (const auto start : batch_starts) load_path(start, static_cast<std::uint8_t>(batch));
      }
      for (auto i = first; i < last; ++i) {
        nodes_.prefetch(sorted[std::min(i + 1, last - 1)].node);
        if (!linked_nodes_.contains(sorted[i].node)) add_channel_path(sorted[i].node, stub_limits);
      }
      const double growth =
          target_cache_load / std::max(cached_nodes_.get_load_fraction(), target_cache_load / 2);
      batch_size = std::clamp(static_cast<std::size_t>(growth * static_cast<double>(batch_size)),
                              min_batch_size, std::max(min_batch_size, cache_bytes / sizeof(Node)));
      cached_nodes_.flush();
    }
  }

  const GridContext& context_;
  Shape shape_;
  TieBreakOrder tie_break_;
  const WaterBodies& water_;
  CellSet node_cells_;  ///< The cells of all paths. A cell's index in the set is that of its node.
  SpillableVector<Node> nodes_;
  BlockCache<Node> cached_nodes_;  ///< All access to `nodes_` while paths are added.
  BitSet linked_nodes_;
  BitSet current_path_;  ///< The nodes that lie ahead on the path that is being added.
  SpillableVector<ChannelLink> links_;
  SpillableVector<CellIndex> entry_cells_;  ///< The river sources at which a main stem enters the data.
  SpillableVector<CellIndex> branch_source_cells_;            ///< All other river sources.
  std::unordered_map<CellIndex, double> min_branch_lengths_;  ///< RiverSource::min_length by cell.
  std::vector<std::int32_t> path_nodes_;                      ///< The nodes of the path that is being added.
};

}  // namespace

SpillableVector<ChannelLink> trace_channels(const Drainage& drainage, const Accumulation& accumulation,
                                            const TraceRequest& request) {
  return ChannelTracer(drainage, accumulation, request).trace(request);
}

}  // namespace thalweg
