#include "products/catchments.hpp"

#include <cmath>
#include <format>

#include "algorithms/channels/heads.hpp"
#include "algorithms/hillslopes/catchment_window.hpp"
#include "algorithms/hillslopes/road_crossings.hpp"
#include "pipeline/stage_context.hpp"
#include "products/area_format.hpp"
#include "products/channels.hpp"
#include "products/pour_points.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

const Option crossings_option{
    .name = "crossings",
    .title = "Roads, in place of pour points",
    .kind = OptionKind::lines,
    .help = "Puts a pour point wherever flow crosses one of these lines, with that line's attributes."};

const Option crossing_area{
    .name = "crossing-area",
    .title = "Least catchment of a crossing",
    .unit = "m2",
    .minimum = 0,
    .above_minimum = true,
    .help = "Crossings that drain less are left out. By default 1 ha or 100 cells, whichever is larger."};

const Option crossing_spacing{
    .name = "crossing-spacing",
    .title = "Distance that one culvert serves",
    .unit = "m",
    .minimum = 0,
    .advanced = true,
    .help =
        "A crossing takes over the smaller ones within this distance. By default 20 m or 3 cells, whichever "
        "is longer."};

Network trace_network(StageContext& stage, const TraceRequest& request) {
  const Drainage& drainage = stage.get(drainage_stage);
  return build_network(drainage, stage.get(accumulation_stage), request);
}

bool uses_pour_points(const StageContext& stage) { return !has_crossings(stage); }

// These two stages do not depend on the points, so a job that keeps its stages computes them once.
const Stage<Network> snapping_network_stage{
    "channels for snapping",
    {{&drainage_stage, &accumulation_stage, &heads_stage}, {&crossings_option}},
    {.nanoseconds_per_cell = 4, .result_bytes_per_cell = 2, .peak_bytes_per_cell = 4},
    [](StageContext& stage) { return trace_network(stage, stage.get(heads_stage)); },
    uses_pour_points};

const Stage<DrainedNetwork> drained_network_stage{
    "channel catchments",
    {{&drainage_stage, &snapping_network_stage}},
    {.nanoseconds_per_cell = 30, .result_bytes_per_cell = 10, .peak_bytes_per_cell = 22},
    [](StageContext& stage) {
      Network network = stage.get(snapping_network_stage);
      stage.release(snapping_network_stage);
      return drain_to_network(stage.get(drainage_stage), std::move(network), stage.progress());
    },
    uses_pour_points};

Catchments delineate_points(StageContext& stage, const Progress& progress) {
  // The next points may lie on the network, even if these do not.
  if (stage.keeps_results()) stage.compute(drained_network_stage);
  // Snapping may add channels, so the sweep for drainage targets follows it unless it needs exact areas.
  Catchments catchments{.drained = has_expected_areas(stage)
                                       ? stage.get(drained_network_stage)
                                       : DrainedNetwork{.network = stage.get(snapping_network_stage)}};
  DrainedNetwork& drained = catchments.drained;
  TraceRequest request = stage.get(heads_stage);
  const Drainage& drainage = stage.get(drainage_stage);
  auto [input, snaps] = read_pour_points(stage, drained);

  std::vector<Vertex> positions;
  catchments.attributes.fields = input.fields;
  for (std::size_t i = 0; i < snaps.size(); ++i) {
    positions.push_back({input.points[i].x, input.points[i].y});
    request.pinned_cells.push_back(snaps[i].chosen.cell);
    catchments.attributes.rows.push_back(std::move(input.points[i].attributes));
    catchments.is_ambiguous.push_back(snaps[i].rival.has_value());
  }
  stage.release(snapping_network_stage);
  if (std::ranges::any_of(snaps, [](const Snap& point_snap) { return point_snap.chosen.stream < 0; })) {
    // Points off the network get channels of their own. Any earlier grids are freed before their sweep.
    stage.release(drained_network_stage);
    drained.targets = {};
    drained = drain_to_outlets(drainage, trace_network(stage, request), request.pinned_cells, progress);
  } else {
    drained = stage.get(drained_network_stage);
    stage.release(drained_network_stage);
  }
  catchments.watersheds = delineate_watersheds(drainage, drained, positions, request.pinned_cells);

  std::vector<double> snap_distances;
  for (const PourPoint& point : catchments.watersheds.points) snap_distances.push_back(point.snap_distance);
  stage.set_report_value("watersheds/snapped_m", snap_distances);
  const auto farthest = std::ranges::max_element(snap_distances);
  if (*farthest < 0.05) return catchments;
  stage.log_notice("snapping moved " + input.points[farthest - snap_distances.begin()].name +
                   (snaps.size() > 1 ? " the farthest, by " : " by ") +
                   Value(std::round(*farthest * 10) / 10).to_string() + " m");
  return catchments;
}

Catchments delineate_crossings(StageContext& stage, const Progress& progress) {
  const LineFeatures roads =
      read_lines_with_attributes(stage.get_string(crossings_option), stage.georeference());
  std::vector<std::vector<Vertex>> lines;
  for (const auto& road : roads.lines) {
    auto& line = lines.emplace_back();
    for (const GridPoint& vertex : road) line.push_back({vertex.x, vertex.y});
  }
  const Drainage& drainage = stage.get(drainage_stage);
  const GridContext& context = drainage.field.context;
  const double cell_area = context.get_central_spacing().area;
  const double min_area = stage.get_optional_number(crossing_area).value_or(std::max(1e4, 100 * cell_area));
  const double spacing =
      stage.get_optional_number(crossing_spacing).value_or(std::max(20.0, 3 * std::sqrt(cell_area)));

  // A swale or a ditch needs a culvert too, so the network starts by area and not at channel heads. Smaller
  // branches are traced as well, since they may merge at a road or be split between cells.
  constexpr double seed_area_fraction = 0.25;
  const TraceRequest request{
      .seed_cells =
          find_by_area(context, stage.get(accumulation_stage), seed_area_fraction * min_area).cells};
  Catchments catchments{.drained = drain_to_network(drainage, trace_network(stage, request),
                                                    make_subrange_progress(progress, 0, 0.9))};
  const RoadCrossings crossings = find_road_crossings(catchments.drained, lines, spacing, min_area,
                                                      make_subrange_progress(progress, 0.9, 1));
  catchments.watersheds = delineate_watersheds(drainage, catchments.drained, crossings.positions,
                                               crossings.cells, crossings.merged_outlets);
  catchments.attributes.fields = roads.attributes.fields;
  for (const std::size_t index : crossings.line_indices)
    catchments.attributes.rows.push_back(roads.attributes.rows[roads.row_indices[index]]);
  catchments.is_ambiguous.resize(crossings.cells.size());

  stage.set_report_value("watersheds/crossings", crossings.cells.size());
  stage.set_report_value("watersheds/crossing_area_m2", min_area);
  stage.log_notice(std::format("crossings that drain at least {}: {}; for smaller ones, lower ",
                               format_area(min_area), crossings.cells.size()) +
                   Message::option(crossing_area.name));
  return catchments;
}

}  // namespace

Dependencies get_catchment_dependencies() {
  auto options = get_pour_point_options();
  options.append_range(std::array{&crossings_option, &crossing_area, &crossing_spacing});
  return {
      {&drainage_stage, &accumulation_stage, &heads_stage, &snapping_network_stage, &drained_network_stage},
      options};
}

bool has_crossings(const StageContext& stage) { return stage.has_option(crossings_option); }

void check_catchment_options(const StageContext& stage, Layout& /*layout*/) {
  if (has_crossings(stage) && has_pour_points(stage)) {
    throw Error(Message::option("points") + " and " + Message::option(crossings_option.name) +
                    " each choose the pour points",
                "give only one of them");
  }
}

Catchments delineate_catchments(StageContext& stage, const Progress& progress) {
  return has_crossings(stage) ? delineate_crossings(stage, progress) : delineate_points(stage, progress);
}

}  // namespace thalweg
