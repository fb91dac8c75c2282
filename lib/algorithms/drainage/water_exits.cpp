// A cycle could only form at one level, since levels never rise along the flow. So a body leaves from its
// lowest level, by a path of links that meets the fewest water cells before it descends. Every body that this
// path enters has an exit with a lower level or a smaller count, and flow cannot return.
#include "algorithms/drainage/water_exits.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "algorithms/drainage/flow.h"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

constexpr std::uint8_t any_body_mark = 32;
constexpr std::uint8_t outlet_mark = 64;
constexpr std::uint8_t current_body_mark = 128;

/// Where a body meets the sea or the edge of the data, cells up to this many metres above its lowest level
/// belong to one outlet. It covers the noise of unflattened water, and a step of a flattened river.
constexpr float outlet_level_tolerance = 0.5F;

/// A cell whose flow leaves its body and does not return.
struct Outflow {
  CellIndex cell;
  std::int64_t water_cell_count;  ///< Cells of other bodies on its path, before that descends.
  float end_level;                ///< The first lower level on its path, or its own level if there is none.
};

class ExitSearch {
 public:
  explicit ExitSearch(const WaterRoutingGrids& grids)
      : grids_(grids), shape_(grids.context.shape()), outlet_(grids.context.make_vector<CellIndex>()) {}

  WaterExit choose_exit(const BodyRuns& runs) {
    float min_level = HUGE_VALF;
    float max_level = -HUGE_VALF;
    for_each_run_cell(shape_, runs, [&](CellIndex cell) {
      grids_.directions[cell] |= current_body_mark;
      min_level = std::min(min_level, grids_.levels[cell]);
      max_level = std::max(max_level, grids_.levels[cell]);
    });
    WaterExit exit{.direction = SINK, .min_level = min_level, .is_level = min_level == max_level};
    std::optional<Outflow> best;
    for_each_run_cell(shape_, runs, [&](CellIndex cell) {
      const auto outflow = trace_outflow(cell, min_level);
      if (outflow && (!best || get_sort_key(*outflow) < get_sort_key(*best))) best = outflow;
    });
    if (best) centre_exit_in_outlet(*best, exit);
    for_each_run_cell(shape_, runs,
                      [&](CellIndex cell) { grids_.directions[cell] &= ~(current_body_mark | outlet_mark); });
    return exit;
  }

 private:
  [[nodiscard]] int get_direction(CellIndex cell) const { return grids_.directions[cell] & direction_mask; }
  [[nodiscard]] CellIndex get_receiver(CellIndex cell) const {
    return get_neighbour_index(shape_, cell, get_direction(cell));
  }
  [[nodiscard]] bool has_mark(CellIndex cell, std::uint8_t mark) const {
    return (grids_.directions[cell] & mark) != 0;
  }
  [[nodiscard]] bool is_sea_or_outside(CellIndex cell) const {
    return get_direction(cell) == SEA || get_direction(cell) == OUTSIDE;
  }
  [[nodiscard]] std::int64_t get_rank(CellIndex cell) const {
    return get_position_rank(grids_.tie_break, shape_.get_x(cell), shape_.get_y(cell));
  }

  /// The first neighbour that is outside, or sea no higher than `max_level`, or FLAT if there is none.
  [[nodiscard]] int find_edge_direction(CellIndex cell, float max_level) const {
    for (const int k : grids_.neighbour_order) {
      const CellIndex neighbour = get_neighbour_index(shape_, cell, k);
      if (is_sea_or_outside(neighbour) && !(grids_.levels[neighbour] > max_level)) return k;
    }
    return FLAT;
  }

  [[nodiscard]] std::tuple<std::int64_t, float, std::int64_t> get_sort_key(const Outflow& outflow) const {
    return {outflow.water_cell_count, outflow.end_level, -get_rank(outflow.cell)};
  }

  /// Follows the flow from `start` while it stays at `level`. Returns nothing if `start` is at another level,
  /// or if the flow meets the body again.
  [[nodiscard]] std::optional<Outflow> trace_outflow(CellIndex start, float level) const {
    if (grids_.levels[start] != level || get_direction(start) >= FLAT) return {};
    Outflow outflow{start, 0, level};
    for (CellIndex cell = get_receiver(start); !has_mark(cell, current_body_mark);
         cell = get_receiver(cell)) {
      if (grids_.levels[cell] < outflow.end_level) {
        outflow.end_level = grids_.levels[cell];
        return outflow;
      }
      outflow.water_cell_count += has_mark(cell, any_body_mark) ? 1 : 0;
      if (get_direction(cell) >= FLAT) return outflow;
    }
    return {};
  }

  /// Moves the exit to the middle of the outlet: the connected cells that can replace `best`.
  void centre_exit_in_outlet(const Outflow& best, WaterExit& exit) {
    if (is_sea_or_outside(get_receiver(best.cell))) {
      exit.cell = find_outlet_centre(best.cell, [&](CellIndex cell) {
        return grids_.levels[cell] <= exit.min_level + outlet_level_tolerance &&
               find_edge_direction(cell, exit.min_level) != FLAT;
      });
      exit.direction = find_edge_direction(exit.cell, exit.min_level);
      return;
    }
    exit.cell = find_outlet_centre(best.cell, [&](CellIndex cell) {
      const auto outflow = trace_outflow(cell, exit.min_level);
      return outflow && outflow->water_cell_count == best.water_cell_count;
    });
    exit.direction = get_direction(exit.cell);
    for (CellIndex cell = get_receiver(exit.cell);
         grids_.levels[cell] >= exit.min_level && get_direction(cell) < FLAT; cell = get_receiver(cell))
      grids_.directions[cell] |= link_flag;
  }

  /// Collects the body's cells that are connected to `start` and satisfy `is_member`, and returns the one
  /// nearest to their centroid.
  template <class Predicate>
  CellIndex find_outlet_centre(CellIndex start, const Predicate& is_member) {
    outlet_.resize(0);
    outlet_.push_back(start);
    grids_.directions[start] |= outlet_mark;
    double sum_x = 0;
    double sum_y = 0;
    for (std::size_t i = 0; i < outlet_.size(); ++i) {
      sum_x += shape_.get_x(outlet_[i]);
      sum_y += shape_.get_y(outlet_[i]);
      for (int k = 0; k < 8; ++k) {
        const CellIndex neighbour = get_neighbour_index(shape_, outlet_[i], k);
        if (!has_mark(neighbour, current_body_mark) || has_mark(neighbour, outlet_mark) ||
            !is_member(neighbour))
          continue;
        grids_.directions[neighbour] |= outlet_mark;
        outlet_.push_back(neighbour);
      }
    }
    // Offsets are scaled by the count, so that they are exact and ties survive a flip.
    const auto count = static_cast<double>(outlet_.size());
    return *std::ranges::min_element(outlet_, {}, [&](CellIndex cell) {
      const double offset_x = count * shape_.get_x(cell) - sum_x;
      const double offset_y = count * shape_.get_y(cell) - sum_y;
      return std::pair(offset_x * offset_x + offset_y * offset_y, -get_rank(cell));
    });
  }

  const WaterRoutingGrids& grids_;
  Shape shape_;
  SpillableVector<CellIndex> outlet_;
};

}  // namespace

SpillableVector<WaterExit> choose_water_exits(const WaterRoutingGrids& grids,
                                              const SpillableVector<BodyRuns>& bodies) {
  const Shape& shape = grids.context.shape();
  for (const BodyRuns runs : bodies)
    for_each_run_cell(shape, runs, [&](CellIndex cell) { grids.directions[cell] |= any_body_mark; });
  auto exits = grids.context.make_vector<WaterExit>();
  ExitSearch search(grids);
  for (const BodyRuns runs : bodies) exits.push_back(search.choose_exit(runs));
  for (const BodyRuns runs : bodies)
    for_each_run_cell(shape, runs, [&](CellIndex cell) { grids.directions[cell] &= ~any_body_mark; });
  return exits;
}

}  // namespace thalweg
