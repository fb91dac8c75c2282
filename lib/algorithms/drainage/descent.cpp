#include "algorithms/drainage/descent.hpp"

#include "algorithms/drainage/flats.hpp"
#include "algorithms/landscape_program.hpp"

namespace thalweg {

Descent::Descent(Surface surface, EdgeRules edge_rules)
    : surface_(std::move(surface)),
      edge_rules_(std::move(edge_rules)),
      directions_(compute_padded_grid<std::uint8_t>(
          OUTSIDE, surface_.context, landscape_kernel("find_steepest_descent"), surface_.context.spacings(),
          surface_.tie_break, surface_.height, surface_.cover)) {
  if (edge_rules_.closed_cells.empty()) return;
  for_each_item(
      surface_.context, landscape_kernel("redirect_edge_cells"), edge_rules_.closed_cells,
      [](const EdgeCell& cell) { return cell.y; }, surface_.context.spacings(), surface_.tie_break,
      surface_.height, read_write(directions_));
}

void Descent::drain_open_flats(std::uint8_t undrained_code, const Progress& progress) {
  directions_ = drain_flats(surface_, directions_, SEEDS_AT_EXITS, undrained_code, progress);
}

void Descent::reverse_paths(SpillableVector<std::int64_t> outlets) {
  const Shape& shape = surface_.context.shape();
  // A path that crosses into another tile is continued in the next iteration.
  while (!outlets.empty()) {
    for_each_item(
        surface_.context, landscape_kernel("reverse_paths"), outlets,
        [&](std::int64_t outlet) { return shape.get_y(outlet / 16); }, read_write(directions_));
    outlets.erase_if([](std::int64_t outlet) { return outlet < 0; });
  }
}

void Descent::drain_closed_flats(const Progress& progress) {
  directions_ =
      drain_flats(surface_, directions_,
                  edge_rules_.is_enclosing() ? SEEDS_AT_EXITS : SEEDS_AT_EXITS_AND_EDGE, SINK, progress);
}

void Descent::link_edge_cells() {
  if (edge_rules_.closed_cells.empty()) return;
  for_each_item(
      surface_.context, landscape_kernel("link_edge_cells"), edge_rules_.closed_cells,
      [](const EdgeCell& cell) { return cell.y; }, read_write(directions_));
}

}  // namespace thalweg
