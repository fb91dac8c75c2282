#include "products/storm_drainage.hpp"

#include <algorithm>
#include <cmath>

#include "pipeline/stage_context.hpp"
#include "products/breaches.hpp"
#include "products/drainage.hpp"

namespace thalweg {
namespace {

/// Returns `runs` on the file's grid, in storage order.
SpillableVector<PatchRun> fold_water_runs(const GridContext& context, const ColumnWrap& wrap,
                                          const SpillableVector<PatchRun>& runs) {
  auto folded = context.make_vector<PatchRun>();
  for (const PatchRun& run : runs) {
    const int first = wrap.to_file_column(run.first);
    const int last = first + std::min(run.last - run.first, wrap.period);
    folded.push_back({run.y, first, std::min(last, wrap.period), run.patch});
    if (last > wrap.period) folded.push_back({run.y, 0, last - wrap.period, run.patch});
  }
  std::ranges::sort(folded, {}, [](const PatchRun& run) { return std::pair(run.y, run.first); });
  return folded;
}

StormDrainage survey_drainage(StageContext& stage) {
  const Drainage& drainage = stage.get(drainage_stage);
  const GridContext& context = drainage.field.context;
  StormDrainage result{drainage.cuts, context.make_vector<float>(), drainage.water,
                       context.make_vector<float>(drainage.water.bodies.size(), INFINITY)};
  if (!drainage.cuts.breaches.empty())
    result.cut_areas = measure_cut_areas(context, stage.get(accumulation_stage).area, drainage.cuts);
  const auto levels = drainage.level.map_for_reading();
  for (const PatchRun& run : drainage.water.runs) {
    float& overflow_level = result.overflow_levels[run.patch];
    for (const float level : get_run_cells(context.shape(), levels, run))
      overflow_level = std::fmin(overflow_level, level);
  }
  if (const ColumnWrap& wrap = stage.georeference().column_wrap()) {
    for (CutCell& cell : result.cuts.cells) cell.x = wrap.to_file_column(cell.x);
    result.water.runs = fold_water_runs(context, wrap, drainage.water.runs);
  }
  return result;
}

}  // namespace

const Stage<StormDrainage> storm_drainage_stage{"crossings and lakes",
                                                {{&drainage_stage, &accumulation_stage}},
                                                {.nanoseconds_per_cell = 0},
                                                survey_drainage};

}  // namespace thalweg
