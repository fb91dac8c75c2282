#include <format>
#include <numeric>

#include "algorithms/drainage/conditioning.hpp"
#include "algorithms/drainage/depression_list.hpp"
#include "algorithms/drainage/ponding.hpp"
#include "io/vector/product_layers.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "products/breaches.hpp"
#include "products/catalogue.hpp"
#include "products/common_options.hpp"
#include "products/drainage_settings.hpp"
#include "products/outline_writer.hpp"
#include "products/simulation.hpp"
#include "products/surface.hpp"

namespace thalweg {
namespace {

constexpr double millimetres_per_metre = 1000;
/// The default least volume is a metre of water on this many cells, so that rounded heights make no
/// depression.
constexpr double default_min_volume_cell_count = 10;

const Option min_depression_depth{.name = "min-depth",
                                  .title = "Minimum depth",
                                  .unit = "m",
                                  .fallback = "0.25",
                                  .minimum = 0,
                                  .help = "Shallower depressions are not listed."};

const Option min_depression_volume{
    .name = "min-volume",
    .title = "Minimum volume",
    .unit = "m³",
    .minimum = 0,
    .help = "Smaller depressions are not listed. By default, the volume of 1 m of water on ten cells."};

const Option runoff_option{.name = "runoff",
                           .title = "Runoff",
                           .kind = OptionKind::number_or_file,
                           .unit = "mm",
                           .minimum = 0,
                           .maximum = 1e9,
                           .required = true,
                           .help = "The depth of rain that runs off, after losses, as a number or a raster."};

const Stage<DepressionList> depression_list_stage{
    "depressions",
    {{&surface_stage},
     append_cut_options(
         {&min_depression_depth, &min_depression_volume, &closed_basin_runoff, &keep_deeper_than, &holes})},
    {.nanoseconds_per_cell = 110, .result_bytes_per_cell = 4, .peak_bytes_per_cell = 36},
    [](StageContext& stage) {
      const Surface& surface = stage.get(surface_stage);
      const DepressionLimits limits{
          stage.get_number(min_depression_depth),
          stage.get_optional_number(min_depression_volume)
              .value_or(default_min_volume_cell_count * surface.context.get_central_spacing().area)};
      DepressionList list =
          list_depressions(surface, read_drainage_settings(stage), limits, stage.progress());
      stage.set_report_value("depressions/count", list.depressions.size());
      stage.set_report_value("depressions/min_volume_m3", limits.min_volume);
      return list;
    }};

void write_depressions(StageContext& stage, Output& output) {
  const Surface& surface = stage.get(surface_stage);
  const DepressionList& list = stage.get(depression_list_stage);
  if (!output.is_vector()) return output.write_band(mask_label_holes(surface, list.labels));

  const Layer layer = output.create_layer("depressions", Geometry::polygons, get_layer_fields("depressions"));
  std::vector<std::int32_t> ids(list.depressions.size());
  std::iota(ids.begin(), ids.end(), 1);
  std::vector<std::int32_t> parents{0};
  for (const ListedDepression& depression : list.depressions) parents.push_back(depression.parent_id);
  write_outlines(Outlines(surface.context, list.labels, parents), ids, stage.progress(),
                 [&](std::size_t i, const std::vector<Polygon>& parts) {
                   const ListedDepression& depression = list.depressions[i];
                   const auto [x, y] =
                       stage.georeference().to_file_crs(depression.spill_point.x, depression.spill_point.y);
                   layer.write_polygons(
                       parts, {ids[i], depression.parent_id, depression.area, depression.volume,
                               depression.depth, depression.spill_level, x, y, depression.catchment_area,
                               depression.runoff_to_fill * millimetres_per_metre, depression.is_closed});
                 });
}

void report_ponding(StageContext& stage, const Ponding& ponding, std::size_t cut_count) {
  stage.set_report_value("ponding/runoff_m3", ponding.runoff_volume);
  stage.set_report_value("ponding/stored_m3", ponding.stored_volume);
  stage.set_report_value("ponding/outflow_m3", ponding.outflow_volume);
  stage.set_report_value("ponding/cuts", cut_count);
  stage.log_notice(std::format("of {:.6g} m³ of runoff, ponds store {:.6g} m³ and {:.6g} m³ leaves{}",
                               ponding.runoff_volume, ponding.stored_volume, ponding.outflow_volume,
                               cut_count == 0 ? ""
                                              : std::format(", with {} open culvert{} assumed", cut_count,
                                                            cut_count == 1 ? "" : "s")));
}

const Stage<Grid<float>> ponding_stage{
    "ponding",
    {{&terrain_stage, &surface_stage}, append_cut_options({&runoff_option, &holes})},
    {.nanoseconds_per_cell = 80, .result_bytes_per_cell = 4, .peak_bytes_per_cell = 44},
    [](StageContext& stage) {
      const ScaledField runoff = read_scaled_field(stage, runoff_option, Quantity::water_depth,
                                                   stage.get(terrain_stage), stage.georeference(), 0);
      const Surface& surface = stage.get(surface_stage);
      const ConditionedSurface conditioned = condition_surface(
          surface, read_overflow_settings(stage), make_subrange_progress(stage.progress(), 0, 0.6));
      const Ponding ponding = compute_ponding(surface, conditioned.depressions,
                                              {runoff.scale / millimetres_per_metre, runoff.pattern},
                                              make_subrange_progress(stage.progress(), 0.6, 1));
      report_ponding(stage, ponding, conditioned.cuts.breaches.size());
      return ponding.depth;
    }};

}  // namespace

std::vector<ProductDefinition> define_depressions_products() {
  return {
      {.product =
           {.name = "depressions",
            .title = "Depressions",
            .group = "Drainage",
            .storage = Storage::int32,
            .style = Style::categories,
            .help = "The id of the innermost depression that floods each cell when full; 0 elsewhere. In a "
                    "vector format, nested polygons with their volume, spill point, catchment and the "
                    "runoff that fills them.",
            .example = "--min-depth 0.5",
            .also_vector = true},
       .dependencies = {{&surface_stage, &depression_list_stage}},
       .write = write_depressions},
      {.product = {.name = "ponding",
                   .title = "Ponding",
                   .group = "Drainage",
                   .unit = "m",
                   .style = Style::depth,
                   .help =
                       "The depth of standing water after a depth of runoff has filled, spilled and merged "
                       "the depressions. Cuts act as open culverts.",
                   .example = "--runoff 50"},
       .dependencies = {{&ponding_stage}},
       .write = [](StageContext& stage, Output& output) { output.write_band(stage.get(ponding_stage)); },
       .configure_layout = [](const StageContext& stage,
                              Layout& /*layout*/) { check_single_band_rasters(stage, {&runoff_option}); }}};
}

}  // namespace thalweg
