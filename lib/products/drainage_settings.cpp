#include "products/drainage_settings.hpp"

#include "pipeline/stage_context.hpp"
#include "products/breaches.hpp"
#include "products/surface.hpp"

namespace thalweg {

const Option keep_deeper_than{
    .name = "keep-deeper-than",
    .title = "Keep depressions deeper than",
    .unit = "m",
    .minimum = 0,
    .help = "Deeper depressions keep their water. On its own, this replaces the rule for closed basins."};

const Option closed_basin_runoff{
    .name = "closed-basin-runoff",
    .title = "Runoff that a closed basin holds",
    .unit = "m",
    .fallback = "1",
    .minimum = 0,
    .help =
        "A depression stays closed if this depth of runoff from its catchment could not fill it. A lake must "
        "hold ten times as much. With 0, every depression overflows."};

DrainageSettings read_overflow_settings(StageContext& stage) {
  return {.cuts = read_cut_settings(stage),
          .is_nodata_sink = get_hole_treatment(stage, HoleTreatment::bridged) == HoleTreatment::sink};
}

DrainageSettings read_drainage_settings(StageContext& stage) {
  DrainageSettings settings = read_overflow_settings(stage);
  settings.keep_deeper_than = stage.get_optional_number(keep_deeper_than);
  if (settings.keep_deeper_than && !stage.has_option(closed_basin_runoff)) return settings;
  if (const double depth = stage.get_number(closed_basin_runoff); depth > 0) settings.runoff_depth = depth;
  return settings;
}

}  // namespace thalweg
