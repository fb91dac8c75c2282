#include "products/water_bodies.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/vector/product_layers.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "products/catalogue.hpp"
#include "products/common_options.hpp"
#include "products/drainage.hpp"
#include "products/outline_writer.hpp"

namespace thalweg {
namespace {

/// Square metres that drain to each body. The flow in a lake or river converges on its exit, whereas each
/// cell of a sea is an outlet.
SpillableVector<double> measure_water_catchments(const WaterBodies& water, const Grid<float>& swept_area,
                                                 const GridContext& context) {
  auto catchments = context.make_vector<double>(water.bodies.size());
  const auto areas = swept_area.map_for_reading();
  for (const PatchRun& run : water.runs) {
    double& catchment = catchments[run.patch];
    const bool is_sea = water.bodies[run.patch].kind == WaterKind::sea;
    for (const double area : get_run_cells(context.shape(), areas, run))
      catchment = is_sea ? catchment + area : std::max(catchment, area);
  }
  return catchments;
}

void write_water_body_ids(StageContext& stage, Output& output) {
  const WaterBodies& water = stage.get(surface_stage).water;
  const Grid<float>& terrain_height = stage.get(terrain_stage).height;
  const auto height = terrain_height.map_for_reading();
  output.write_band<std::int32_t>([&](int y, std::span<std::int32_t> row) {
    std::ranges::transform(height.subspan(terrain_height.shape().get_index(0, y), row.size()), row.begin(),
                           [](float value) { return std::isnan(value) ? INT32_MIN : 0; });
    for (const PatchRun& run : std::ranges::equal_range(water.runs, y, {}, &PatchRun::y))
      std::ranges::fill(row.subspan(run.first, run.last - run.first), run.patch + 1);
  });
}

void write_water_bodies(StageContext& stage, Output& output) {
  if (!output.is_vector()) return write_water_body_ids(stage, output);
  write_water_body_layer(stage, output);
}

}  // namespace

const Stage<SpillableVector<double>> water_catchment_stage{
    "water catchments",
    {{&drainage_stage, &accumulation_stage}},
    {.nanoseconds_per_cell = 0, .peak_bytes_per_cell = 0},
    [](StageContext& stage) {
      const Drainage& drainage = stage.get(drainage_stage);
      if (drainage.water.bodies.empty()) return SpillableVector<double>();
      return measure_water_catchments(drainage.water, stage.get(accumulation_stage).area,
                                      drainage.field.context);
    }};

void write_water_body_layer(StageContext& stage, Output& output) {
  const Drainage& drainage = stage.get(drainage_stage);
  const WaterBodies& water = drainage.water;
  const Layer layer =
      output.create_layer("water_bodies", Geometry::polygons, get_layer_fields("water_bodies"));
  if (water.bodies.empty()) return;
  const GridContext& context = drainage.field.context;
  const auto& catchments = stage.get(water_catchment_stage);
  const auto labels = context.make_grid<std::int32_t>(0);
  {
    const auto cells = labels.map_for_update();
    for (const PatchRun& run : water.runs)
      std::ranges::fill(get_run_cells(context.shape(), cells, run), run.patch + 1);
  }
  std::vector<std::int32_t> ids(water.bodies.size());
  std::iota(ids.begin(), ids.end(), 1);
  write_outlines(Outlines(context, labels, std::vector<std::int32_t>(ids.size() + 1)), ids, stage.progress(),
                 [&](std::size_t i, const std::vector<Polygon>& parts) {
                   const WaterBody& body = water.bodies[i];
                   layer.write_polygons(
                       parts, {ids[i], get_water_kind_name(body.kind), body.level, body.area, catchments[i]});
                 });
}

std::vector<ProductDefinition> define_water_bodies_products() {
  return {
      {.product = {.name = "water-bodies",
                   .title = "Water bodies",
                   .group = "Drainage",
                   .storage = Storage::int32,
                   .style = Style::categories,
                   .help = "The id of each lake, wide river and sea; 0 on land. In a vector format, polygons "
                           "with their kind, level, area and catchment.",
                   .also_vector = true},
       .dependencies = {{&terrain_stage, &surface_stage, &drainage_stage, &water_catchment_stage}},
       .write = write_water_bodies}};
}

}  // namespace thalweg
