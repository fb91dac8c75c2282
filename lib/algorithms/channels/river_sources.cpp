#include "algorithms/channels/river_sources.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "algorithms/drainage/flow.h"
#include "grid/cell_set.hpp"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// In multiples of a river's mean width. A shorter path only crosses from a bank to the centreline.
constexpr double min_branch_widths = 2;

struct RiverCell {
  CellIndex cell = 0;
  double exit_distance = 0;  ///< Metres along the flow.
};

/// The cells of a river that drain through one exit.
struct RiverTree {
  double area = 0;  ///< Square metres.
  RiverCell farthest;
  std::vector<RiverCell> edge_cells;  ///< Those that share a side with the outside.
};

/// A connected group of edge cells.
struct EdgeSection {
  RiverCell middle;
  double width = 0;  ///< Metres.
};

class RiverSourceFinder {
 public:
  RiverSourceFinder(const Drainage& drainage, const Accumulation& accumulation)
      : context_(drainage.field.context),
        shape_(context_.shape()),
        tie_break_(drainage.tie_break),
        directions_(accumulation.main_outflow.map_for_reading()),
        river_cells_(context_) {}

  SpillableVector<RiverSource> find_sources(const WaterBodies& water) {
    const auto for_each_river_cell = [&](const auto& visit) {
      for (const auto& [y, first, last, body] : water.runs) {
        if (water.bodies[body].kind != WaterKind::river) continue;
        for (int x = first; x < last; ++x) visit(shape_.get_index(x, y), body);
      }
    };
    for_each_river_cell([&](CellIndex cell, std::uint32_t /*body*/) { river_cells_.insert(cell); });
    std::map<std::uint32_t, RiverTree> largest_trees;
    for_each_river_cell([&](CellIndex cell, std::uint32_t body) {
      const int k = directions_[cell];
      if (k < FLAT && river_cells_.contains(get_neighbour_index(shape_, cell, k))) return;
      RiverTree tree = traverse_upstream(cell);
      if (tree.area > largest_trees[body].area) largest_trees[body] = std::move(tree);
    });
    auto sources = context_.make_vector<RiverSource>();
    for (auto& [body, tree] : largest_trees) append_sources(std::move(tree), sources);
    return sources;
  }

 private:
  [[nodiscard]] auto get_rank(CellIndex cell) const {
    return get_position_rank(tie_break_, shape_.get_x(cell), shape_.get_y(cell));
  }

  [[nodiscard]] RiverTree traverse_upstream(CellIndex exit) const {
    RiverTree tree{.farthest = {exit, 0}};
    for (std::vector<RiverCell> stack{tree.farthest}; !stack.empty();) {
      const RiverCell current = stack.back();
      stack.pop_back();
      const int x = shape_.get_x(current.cell);
      const int y = shape_.get_y(current.cell);
      tree.area += context_.get_spacing(x, y).area;
      if (current.exit_distance != tree.farthest.exit_distance
              ? current.exit_distance > tree.farthest.exit_distance
              : get_rank(current.cell) < get_rank(tree.farthest.cell))
        tree.farthest = current;
      bool is_on_edge = false;
      for (int k = 0; k < 8; ++k) {
        const CellIndex neighbour = get_neighbour_index(shape_, current.cell, k);
        is_on_edge = is_on_edge || (k % 2 == 0 && directions_[neighbour] == OUTSIDE);
        if (directions_[neighbour] == get_opposite(k) && river_cells_.contains(neighbour))
          stack.push_back(
              {neighbour, current.exit_distance + context_.get_distance(x, y, step_x[k], step_y[k])});
      }
      if (is_on_edge) tree.edge_cells.push_back(current);
    }
    return tree;
  }

  /// The cell nearest to the centroid of `cells`.
  [[nodiscard]] RiverCell find_middle(const std::vector<RiverCell>& cells) const {
    Vertex sum;
    for (const RiverCell& member : cells) {
      sum.x += shape_.get_x(member.cell);
      sum.y += shape_.get_y(member.cell);
    }
    const auto count = static_cast<double>(cells.size());
    return std::ranges::min(cells, {}, [&](const RiverCell& member) {
      return std::pair(
          std::hypot(count * shape_.get_x(member.cell) - sum.x, count * shape_.get_y(member.cell) - sum.y),
          get_rank(member.cell));
    });
  }

  [[nodiscard]] std::vector<EdgeSection> group_edge_cells(std::vector<RiverCell> cells) const {
    std::ranges::sort(cells, {}, &RiverCell::cell);
    auto runs = context_.make_vector<PatchRun>();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const int x = shape_.get_x(cells[i].cell);
      if (i == 0 || cells[i].cell != cells[i - 1].cell + 1)
        runs.push_back({shape_.get_y(cells[i].cell), x, x, 0});
      ++runs.back().last;
    }
    label_runs(context_, runs);
    std::map<std::uint32_t, std::vector<RiverCell>> groups;
    auto next_cell = cells.begin();
    for (const PatchRun& run : runs) {
      for (int x = run.first; x < run.last; ++x) groups[run.patch].push_back(*next_cell++);
    }
    const double cell_size = std::sqrt(context_.get_central_spacing().area);
    std::vector<EdgeSection> sections;
    for (const auto& [patch, members] : groups)
      sections.push_back({find_middle(members), cell_size * static_cast<double>(members.size())});
    return sections;
  }

  void append_sources(RiverTree tree, SpillableVector<RiverSource>& sources) const {
    const double length = tree.farthest.exit_distance;
    if (length == 0) return;
    const double min_length = min_branch_widths * tree.area / length;
    // The main stem enters by the section that reaches farthest upstream, if that is near the river's end.
    const EdgeSection* entry = nullptr;
    const auto sections = group_edge_cells(std::move(tree.edge_cells));
    for (const EdgeSection& section : sections) {
      if (section.middle.exit_distance < std::max(length - min_length, length / 2)) continue;
      if (entry == nullptr ||
          section.middle.exit_distance + section.width > entry->middle.exit_distance + entry->width)
        entry = &section;
    }
    for (const EdgeSection& section : sections)
      sources.push_back({section.middle.cell, &section == entry ? 0 : min_length});
    if (entry == nullptr) sources.push_back({tree.farthest.cell, min_length});
  }

  const GridContext& context_;
  Shape shape_;
  TieBreakOrder tie_break_;
  HostView<const std::uint8_t> directions_;
  CellSet river_cells_;
};

}  // namespace

SpillableVector<RiverSource> find_river_sources(const Drainage& drainage, const Accumulation& accumulation) {
  if (!std::ranges::contains(drainage.water.bodies, WaterKind::river, &WaterBody::kind)) return {};
  return RiverSourceFinder(drainage, accumulation).find_sources(drainage.water);
}

}  // namespace thalweg
