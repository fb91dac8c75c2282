#include "algorithms/drainage/fill.hpp"

#include <tbb/parallel_sort.h>

#include <bit>
#include <cmath>
#include <limits>

#include "algorithms/drainage/depressions.hpp"
#include "algorithms/landscape_program.hpp"
#include "platform/parallel.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// Fills a terrain whose values are monotonic in height. `to_height` converts a value to a true height.
Grid<float> fill_monotonic(const Terrain& terrain, const FillSettings& settings,
                           const std::function<double(float)>& to_height, const Progress& progress) {
  KeepPredicate should_keep;
  if (const auto depth = settings.keep_deeper_than) {
    should_keep = [&, depth](float floor, float spill) {
      return to_height(spill) - to_height(floor) > *depth;
    };
  }
  // The sea need not be marked: it meets the edge at its own level, so it is never raised.
  const Surface surface = prepare_surface(terrain, settings.holes, {.should_detect = false});
  const Depressions depressions = find_depressions(Descent(surface), should_keep, progress);
  auto filled = fill_basins(surface, depressions);
  for_each_cell(terrain.context, landscape_kernel("restore_nodata"), terrain.height, read_write(filled));
  return filled;
}

/// Consecutive floats from 2^-100 up encode the ranks, so that their differences and slopes are normal
/// floats.
constexpr std::uint32_t first_rank = std::bit_cast<std::uint32_t>(0x1p-100F);
constexpr std::uint32_t rank_count = std::bit_cast<std::uint32_t>(0x1p100F) - first_rank;

}  // namespace

Grid<float> fill_depressions(const GridContext& context, const Grid<float>& height,
                             const FillSettings& settings, const Progress& progress) {
  return fill_monotonic(
      {context, height}, settings, [](float z) { return z; }, progress);
}

Grid<double> fill_depressions(const GridContext& context, const Grid<double>& height,
                              const FillSettings& settings, const Progress& progress) {
  struct RankedCell {
    double height;
    std::uint32_t cell;
    std::uint32_t rank;
  };
  if (height.size() > rank_count)
    throw Error("the DEM is too large to fill as Float64", "convert it to Float32");
  const auto values = height.map_for_reading();
  auto sorted = context.make_vector<RankedCell>();
  sorted.reserve(context.shape().cell_count());
  for (std::uint32_t cell = 0; cell < values.size(); ++cell) {
    if (!std::isnan(values[cell])) sorted.push_back({values[cell], cell, 0});
  }
  tbb::parallel_sort(sorted.begin(), sorted.end(),
                     [](const RankedCell& a, const RankedCell& b) { return a.height < b.height; });
  for (std::uint32_t i = 1; i < sorted.size(); ++i)
    sorted[i].rank = sorted[i].height == sorted[i - 1].height ? sorted[i - 1].rank : i;

  const auto ranks = context.make_grid(not_a_number);
  scatter_cells(
      context, landscape_program, ranks, sorted.size(),
      [&](std::size_t i) { return CellIndex{sorted[i].cell}; },
      [&](std::size_t i) { return std::bit_cast<float>(first_rank + sorted[i].rank); });
  const auto to_height = [&](float rank) -> double {
    return std::isnan(rank) ? rank : sorted[std::bit_cast<std::uint32_t>(rank) - first_rank].height;
  };
  const auto filled_ranks = fill_monotonic({context, ranks}, settings, to_height, progress).map_for_reading();
  const auto original_ranks = ranks.map_for_reading();
  auto filled = context.make_grid<double>();
  const auto cells = filled.map_for_overwrite();
  parallel_for_each(std::ssize(cells), [&](CellIndex cell) {
    cells[cell] = filled_ranks[cell] == original_ranks[cell] ? values[cell] : to_height(filled_ranks[cell]);
  });
  return filled;
}

}  // namespace thalweg
