#include "products/channel_heads.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "algorithms/channels/distributaries.hpp"
#include "algorithms/channels/heads.hpp"
#include "algorithms/drainage/flow.h"
#include "io/vector/features.hpp"
#include "pipeline/stage_context.hpp"
#include "products/global_grid.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

const Option sensitivity{
    .name = "sensitivity",
    .title = "Channel sensitivity",
    .fallback = "1",
    .minimum = 0.05,
    .maximum = 20,
    .help = "Moves the automatic choice of channel heads: 2 finds fainter channels, 0.5 only clearer ones."};

const Option channel_area{
    .name = "channel-area",
    .title = "Channel area threshold",
    .unit = "m2",
    .minimum = 0,
    .above_minimum = true,
    .help = "Starts channels at this contributing area, in place of the automatic choice."};

const Option heads{.name = "heads",
                   .title = "Mapped channel heads",
                   .kind = OptionKind::points,
                   .advanced = true,
                   .help = "Starts channels at these points, in place of the automatic choice."};

const Option stub_length{
    .name = "stub-length",
    .title = "Shortest first-order channel",
    .unit = "m",
    .minimum = 0,
    .advanced = true,
    .help =
        "Shorter stubs are dropped. By default 10 m or 3 cells, whichever is longer; 0 with mapped heads."};

bool are_heads_automatic(const StageContext& stage) {
  return !stage.has_option(channel_area) && !stage.has_option(heads);
}

const Stage<ChannelCandidates> incision_stage{
    "incision",
    {{&surface_stage, &accumulation_stage}, {&sensitivity, &channel_area, &heads}},
    {.nanoseconds_per_cell = 15, .result_bytes_per_cell = 0.2, .peak_bytes_per_cell = 14},
    [](StageContext& stage) {
      const Accumulation& accumulation = stage.get(accumulation_stage);
      ChannelCandidates candidates = find_by_incision(stage.get(surface_stage), accumulation,
                                                      stage.get_number(sensitivity), stage.progress());
      stage.set_report_value("channel_heads/noise_m", candidates.noise);
      stage.set_report_value("channel_heads/reference_area_m2", candidates.reference_area);
      for (std::size_t i = 0; i < candidates.scales.size(); ++i) {
        const std::string scale = std::format("channel_heads/scales/{}", i);
        stage.set_report_value(scale + "/smoothing_m", candidates.scales[i].smoothing);
        stage.set_report_value(scale + "/curvature_per_m", candidates.scales[i].curvature);
        stage.set_report_value(scale + "/curvature_at_large_areas_per_m", candidates.scales[i].min_curvature);
        stage.set_report_value(scale + "/area_m2", candidates.scales[i].area);
      }
      return candidates;
    },
    are_heads_automatic};

SpillableVector<CellIndex> read_mapped_heads(StageContext& stage, const Accumulation& accumulation) {
  const auto directions = accumulation.main_outflow.map_for_reading();
  SpillableVector<CellIndex> cells;
  for (const Point& point : read_drainage_points(stage, heads).points) {
    cells.push_back(
        stage.georeference().shape().get_index(static_cast<int>(point.x), static_cast<int>(point.y)));
    if (directions[cells.back()] >= SEA)
      throw Error(point.name + " lies in the sea or outside the DEM's data", "move or remove it");
  }
  return cells;
}

TraceRequest choose_heads(StageContext& stage) {
  if (int{stage.has_option(heads)} + int{stage.has_option(channel_area)} +
          int{stage.get_number(sensitivity) != 1} >
      1) {
    throw Error(Message::option(heads.name) + ", " + Message::option(channel_area.name) + " and " +
                    Message::option(sensitivity.name) + " each choose the channel heads",
                "give only one of them");
  }
  const GridContext& context = stage.get(drainage_stage).field.context;
  const Accumulation& accumulation = stage.get(accumulation_stage);
  TraceRequest request{.min_length = std::max(10.0, 3.0 * std::sqrt(context.get_central_spacing().area))};
  if (stage.has_option(heads)) {
    request = {.seed_cells = read_mapped_heads(stage, accumulation)};
    stage.set_report_value("channel_heads/method", "mapped");
  } else if (stage.has_option(channel_area)) {
    const double min_area = stage.get_number(channel_area);
    request.seed_cells = find_by_area(context, accumulation, min_area).cells;
    erase_distributary_seeds(stage.get(drainage_stage).field, accumulation, min_area, request.seed_cells);
    stage.set_report_value("channel_heads/method", "area");
  } else {
    request.seed_cells = stage.get(incision_stage).cells;
    stage.set_report_value("channel_heads/method", "automatic");
  }
  request.min_length = stage.get_optional_number(stub_length).value_or(request.min_length);
  if (are_heads_automatic(stage)) request.clearance = request.min_length;
  stage.set_report_value("channel_heads/stub_length_m", request.min_length);
  return request;
}

}  // namespace

const Stage<TraceRequest> heads_stage{
    "channel heads",
    {{&drainage_stage, &accumulation_stage, &incision_stage},
     {&sensitivity, &channel_area, &heads, &stub_length}},
    {.nanoseconds_per_cell = 2, .result_bytes_per_cell = 0.2, .peak_bytes_per_cell = 1},
    choose_heads};

}  // namespace thalweg
