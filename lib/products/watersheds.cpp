#include "algorithms/hillslopes/catchment_statistics.hpp"
#include "algorithms/hillslopes/closed_areas.hpp"
#include "algorithms/hillslopes/longest_paths.hpp"
#include "io/vector/product_layers.hpp"
#include "io/vector/vector_formats.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "products/catalogue.hpp"
#include "products/catchments.hpp"
#include "products/drainage.hpp"
#include "products/outline_writer.hpp"
#include "products/zonal.hpp"

namespace thalweg {
namespace {

const Stage<SpillableVector<ClosedBasinOverflow>> closed_basin_overflow_stage{
    "closed basin overflows",
    {{&drainage_stage, &accumulation_stage}},
    {.nanoseconds_per_cell = 2, .peak_bytes_per_cell = 4},
    [](StageContext& stage) {
      return find_closed_basin_overflows(stage.get(drainage_stage), stage.get(accumulation_stage),
                                         stage.progress());
    }};

void write_path_layer(Output& output, const Watersheds& watersheds, const LongestPaths& paths) {
  const Layer layer =
      output.create_layer("longest_paths", Geometry::line_z, get_layer_fields("longest_paths"));
  std::vector<GridPoint> line;
  for (std::size_t i = 0; i < watersheds.points.size(); ++i) {
    const auto path = paths.get_path(watersheds.points[i].label);
    line.clear();
    for (const PathVertex& vertex : path)
      line.push_back({vertex.position.x, vertex.position.y, vertex.level});
    const PathMeasures measures = measure_path(path);
    layer.write_line(line, {i + 1, measures.length, measures.drop, measures.slope_1085});
  }
}

/// The fields of the layer `watersheds`, and then the zonal statistics.
Table compute_catchment_table(StageContext& stage, const Catchments& catchments, const LongestPaths& paths,
                              const Progress& progress) {
  const Watersheds& watersheds = catchments.watersheds;
  const Drainage& drainage = stage.get(drainage_stage);
  const auto terrains =
      summarise_terrain(stage.get(surface_stage), watersheds, make_subrange_progress(progress, 0, 0.4));
  const auto closed_areas =
      measure_closed_areas(stage.get(closed_basin_overflow_stage), stage.get(accumulation_stage), watersheds);
  const Table zonal_table = compute_zonal_table(stage, drainage.field.context, watersheds,
                                                make_subrange_progress(progress, 0.4, 1));

  Table table{get_layer_fields("watersheds"), std::vector<Row>(watersheds.points.size())};
  table.fields.append_range(zonal_table.fields);
  const Georeference& georeference = stage.georeference();
  parallel_for_each(std::ssize(table.rows), [&](std::size_t i) {
    const PourPoint& point = watersheds.points[i];
    const auto [x, y] = georeference.to_file_crs(point.position.x, point.position.y);
    const PathMeasures path = measure_path(paths.get_path(point.label));
    const auto& [elevation, slope, water_area] = terrains[point.label];
    Row& row = table.rows[i];
    row = {i + 1,
           point.downstream,
           point.area,
           point.snap_distance,
           x,
           y,
           point.has_edge_inflow,
           catchments.is_ambiguous[i],
           path.length,
           path.slope_1085,
           slope.get_mean(),
           elevation.min,
           elevation.get_mean(),
           elevation.max,
           path.concentration_time,
           water_area / elevation.area,
           closed_areas[point.label]};
    row.append_range(zonal_table.rows[i]);
  });
  return table;
}

void write_polygon_layer(Output& output, const Catchments& catchments, const Table& table,
                         const Progress& progress) {
  std::vector<std::int32_t> labels;
  std::vector<std::int32_t> parents{0};
  for (const PourPoint& point : catchments.watersheds.points) {
    labels.push_back(point.label);
    parents.push_back(point.downstream);
  }
  const Layer layer =
      output.create_layer("watersheds", Geometry::polygons, table.fields, catchments.attributes.fields);
  const GridContext context =
      restrict_to_labelled_rows(catchments.drained.network.context, catchments.watersheds);
  write_outlines(Outlines(context, catchments.watersheds.labels, parents), labels, progress,
                 [&](std::size_t i, const std::vector<Polygon>& parts) {
                   layer.write_polygons(parts, table.rows[i], catchments.attributes.rows[i]);
                 });
}

void write_watersheds(StageContext& stage, Output& output) {
  if (!output.is_vector()) {
    stage.release(surface_stage);
    return output.write_band(delineate_catchments(stage, stage.progress()).watersheds.labels);
  }
  check_zonal_rasters(stage);
  const Progress progress = stage.progress();
  Catchments catchments = delineate_catchments(stage, make_subrange_progress(progress, 0, 0.5));
  const LongestPaths paths(stage.get(drainage_stage), catchments.drained, catchments.watersheds,
                           make_subrange_progress(progress, 0.5, 0.6));
  catchments.drained.targets = {};
  const Table table =
      compute_catchment_table(stage, catchments, paths, make_subrange_progress(progress, 0.6, 0.7));

  const std::string extension = output.get_file_extension();
  if (extension == ".csv" && has_crossings(stage)) {
    // An outline as text would exceed the limit of a spreadsheet's cell.
    const Layer layer =
        output.create_layer("watersheds", Geometry::none, table.fields, catchments.attributes.fields);
    for (std::size_t i = 0; i < table.rows.size(); ++i)
      layer.write_row(table.rows[i], catchments.attributes.rows[i]);
  } else {
    write_polygon_layer(output, catchments, table, make_subrange_progress(progress, 0.7, 1));
  }
  // A result in memory has one layer, so that it can be converted to any format.
  if (!extension.empty() && holds_several_layers("watersheds" + extension))
    write_path_layer(output, catchments.watersheds, paths);
}

void write_longest_paths(StageContext& stage, Output& output) {
  const Progress progress = stage.progress();
  const Catchments catchments = delineate_catchments(stage, make_subrange_progress(progress, 0, 0.8));
  write_path_layer(output, catchments.watersheds,
                   LongestPaths(stage.get(drainage_stage), catchments.drained, catchments.watersheds,
                                make_subrange_progress(progress, 0.8, 1)));
}

}  // namespace

std::vector<ProductDefinition> define_watersheds_products() {
  Dependencies table_dependencies = get_catchment_dependencies();
  table_dependencies.stages.append_range(
      std::vector<const StageBase*>{&surface_stage, &closed_basin_overflow_stage});
  table_dependencies.options.push_back(&zonal_option);
  return {
      {.product =
           {.name = "watersheds",
            .title = "Watersheds",
            .group = "Hillslopes",
            .storage = Storage::int32,
            .style = Style::categories,
            .help =
                "The catchments of your points, snapped to the stream, or of a road's crossings. A raster "
                "holds the number of the first point downstream. Polygons cover whole catchments, with "
                "their longest path, slopes, time of concentration and your attributes.",
            .example = "--points gauges.csv",
            .also_vector = true},
       .dependencies = table_dependencies,
       .write = write_watersheds,
       .configure_layout = check_catchment_options},
      {.product = {.name = "longest-paths",
                   .title = "Longest flow paths",
                   .group = "Hillslopes",
                   .storage = Storage::vector,
                   .style = Style::lines,
                   .help =
                       "The longest flow path of each catchment of watersheds, from the divide to the pour "
                       "point, with heights.",
                   .example = "--points gauges.csv"},
       .dependencies = get_catchment_dependencies(),
       .write = write_longest_paths,
       .configure_layout = check_catchment_options},
  };
}

}  // namespace thalweg
