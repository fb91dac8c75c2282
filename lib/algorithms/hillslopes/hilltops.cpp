#include "algorithms/hillslopes/hilltops.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/hillslopes/hilltops.h"
#include "algorithms/hillslopes/lengths.hpp"
#include "algorithms/screening_program.hpp"
#include "grid/patches.hpp"

namespace thalweg {
namespace {

/// Metres. Narrower relief is banks, levees and tree throw, and no hill.
constexpr double min_hill_half_width = 5;
/// The limits of that width in cells: it covers the adjacent cells, and shrinks on a laboratory's DEM.
constexpr double min_clearance_cell_count = 1.5;
constexpr double max_clearance_cell_count = 10;
constexpr double min_crest_cell_count = 4;

}  // namespace

Grid<std::uint8_t> mark_hilltops(const Drainage& drainage, const DrainageTargets& targets,
                                 const Grid<std::uint8_t>& divides) {
  const GridContext& context = drainage.field.context;
  const double cell_size = std::sqrt(context.get_central_spacing().area);
  // The margin includes cells at exactly that distance, whatever the projection's scale factor.
  const double clearance = 1.01 * std::clamp(min_hill_half_width, min_clearance_cell_count * cell_size,
                                             max_clearance_cell_count * cell_size);
  auto hilltops = compute_padded_grid<std::uint8_t>(
      0, context, screening_program.kernel("classify_divides", MAX_RING_RADIUS), context.spacings(),
      drainage.level, targets.distance, thin_lines(drainage, divides), static_cast<float>(clearance));

  // Hysteresis: a line is kept whole if its crest is as long as the narrowest hill is wide.
  const auto classes = hilltops.map_for_update();
  const auto runs = find_patches(context, [&](CellIndex cell) {
    return classes[cell] == DIVIDE_CONVEX || classes[cell] == DIVIDE_CREST;
  });
  const auto crest_counts = context.make_vector<std::int64_t>(runs.size());
  for (const PatchRun& run : runs)
    crest_counts[run.patch] += std::ranges::count(get_run_cells(context.shape(), classes, run), DIVIDE_CREST);
  const auto min_count = std::lround(std::max(min_crest_cell_count, 2 * clearance / cell_size));
  for (const PatchRun& run : runs)
    std::ranges::fill(get_run_cells(context.shape(), classes, run),
                      crest_counts[run.patch] >= min_count ? 1 : 0);
  return hilltops;
}

}  // namespace thalweg
