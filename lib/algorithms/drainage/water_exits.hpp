#pragma once

#include <array>
#include <ranges>

#include "algorithms/drainage/surface.hpp"

namespace thalweg {

/// The parts of an entry of the direction grid: the code of flow.h, and the flag REVERSED of descent.cl,
/// which makes the cell a link. Water routing uses the three highest bits as temporary marks.
inline constexpr std::uint8_t direction_mask = 15;
inline constexpr std::uint8_t link_flag = 16;

/// Host views of the grids that routing across water reads and changes.
struct WaterRoutingGrids {
  const GridContext& context;
  TieBreakOrder tie_break;
  std::array<int, 8> neighbour_order;  ///< Faces before corners, then down the regional slope.
  HostView<std::uint8_t> directions;
  HostView<float> levels;  ///< Filled heights in metres, which never rise along the flow.
};

/// The runs of one lake or river, in storage order.
using BodyRuns = std::ranges::subrange<HostView<PatchRun>::Iterator>;

/// Calls `visit(cell)` with the index of each cell of `runs`.
template <class Runs, class Visit>
void for_each_run_cell(const Shape& shape, const Runs& runs, const Visit& visit) {
  for (const PatchRun run : runs) {
    const CellIndex end = shape.get_index(run.last, run.y);
    for (CellIndex cell = shape.get_index(run.first, run.y); cell < end; ++cell) visit(cell);
  }
}

/// The cell through which a whole body drains.
struct WaterExit {
  CellIndex cell = 0;
  int direction = 0;     ///< A neighbour, or SINK for a body without outflow, whose `cell` is then unset.
  float min_level = 0;   ///< The body's lowest level, in metres.
  bool is_level = true;  ///< All the body's cells are at `min_level`.
};

/// Chooses an exit for each of `bodies`, such that the field stays free of cycles however each body is routed
/// to its exit. Turns the path below each exit into links, as far as it stays at the body's level.
SpillableVector<WaterExit> choose_water_exits(const WaterRoutingGrids& grids,
                                              const SpillableVector<BodyRuns>& bodies);

}  // namespace thalweg
