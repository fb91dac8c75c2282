#include "products/terrain_shape.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>
#include <tuple>

#include "algorithms/channels/depth_to_water.hpp"
#include "algorithms/fields/derivatives.hpp"
#include "algorithms/fields/indices.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "products/catalogue.hpp"
#include "products/channels.hpp"
#include "products/common_options.hpp"
#include "products/fields.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

const Option slope_unit_option{.name = "slope-unit",
                               .title = "Unit of slope",
                               .kind = OptionKind::choice,
                               .fallback = "ratio",
                               .choices = {"ratio", "percent", "degree"},
                               .help = "A ratio is metres of rise per metre, as in every other product."};

const Option curvature_type_option{
    .name = "curvature-type",
    .title = "Type of curvature",
    .kind = OptionKind::choice,
    .fallback = "mean",
    .choices = {"mean", "profile", "plan"},
    .help =
        "Profile curvature is that of the surface down the slope, and plan curvature that of the contour. "
        "Mean curvature is the surface's average over all directions."};

constexpr Cost derivative_cost{
    .nanoseconds_per_cell = 20, .result_bytes_per_cell = 4, .peak_bytes_per_cell = 20};

const Stage<Grid<float>> slope_stage{
    "slope", {{&file_terrain_stage}, {&smoothing_option}}, derivative_cost, [](StageContext& stage) {
      return compute_slope(stage.get(file_terrain_stage), get_smoothing(stage));
    }};

const Stage<Grid<float>> curvature_stage{"curvature",
                                         {{&file_terrain_stage}, {&curvature_type_option, &smoothing_option}},
                                         derivative_cost,
                                         [](StageContext& stage) {
                                           const std::string type = stage.get_string(curvature_type_option);
                                           const int kind = type == "profile" ? CURVATURE_PROFILE
                                                            : type == "plan"  ? CURVATURE_PLAN
                                                                              : CURVATURE_MEAN;
                                           return compute_curvature(stage.get(file_terrain_stage), kind,
                                                                    get_smoothing(stage));
                                         }};

/// Unlike slope_stage, this has values in the holes that flow crosses, and is level on lakes.
const Stage<Grid<float>> surface_slope_stage{
    "surface slope", {{&surface_stage}, {&smoothing_option}}, derivative_cost, [](StageContext& stage) {
      const Surface& surface = stage.get(surface_stage);
      return compute_slope({surface.context, surface.height}, get_smoothing(stage));
    }};

const Stage<Grid<float>> depth_to_water_stage{
    "depth to water",
    {{&surface_slope_stage, &flow_stage, &channel_stage}},
    {.nanoseconds_per_cell = 200, .result_bytes_per_cell = 4, .peak_bytes_per_cell = 4},
    [](StageContext& stage) {
      const Grid<float>& slope = stage.get(surface_slope_stage);
      const Network& network = stage.get(channel_stage);
      return compute_depth_to_water(stage.get(flow_stage), network, slope, stage.progress());
    }};

void write_slope(StageContext& stage, Output& output) {
  const Grid<float>& slope = stage.get(slope_stage);
  const std::string unit = stage.get_string(slope_unit_option);
  if (unit == "ratio") return output.write_band(slope);
  const auto ratios = slope.map_for_reading();
  const bool is_percent = unit == "percent";
  output.write_band<float>([&](int y, std::span<float> row) {
    std::ranges::transform(
        ratios.subspan(slope.shape().get_index(0, y), row.size()), row.begin(), [&](double ratio) {
          return static_cast<float>(is_percent ? 100 * ratio : std::atan(ratio) * 180 / std::numbers::pi);
        });
  });
}

void write_ls_factor(StageContext& stage, Output& output) {
  const Grid<float>& slope = stage.get(surface_slope_stage);
  const Grid<float>& specific_area = stage.get(specific_area_stage);
  output.write_band(compute_ls_factor(stage.get(flow_stage).context, specific_area, slope));
}

}  // namespace

const Option smoothing_option{.name = "smoothing",
                              .title = "Smoothing length",
                              .unit = "m",
                              .fallback = "0",
                              .minimum = 0,
                              .help =
                                  "The scale of slopes and curvatures: the standard deviation of a Gaussian "
                                  "filter. A few metres remove "
                                  "the furrows and the noise from lidar. 0 uses the adjacent cells alone."};

double get_smoothing(const StageContext& stage, const Option& option) {
  const double smoothing = stage.get_number(option);
  if (smoothing == 0) return 0;
  const Georeference& georeference = stage.dem().georeference();
  const Shape& shape = georeference.shape();
  const Spacing spacing =
      georeference
          .compute_spacings()[static_cast<std::size_t>(shape.row_count / 2) * shape.spacing_block_count() +
                              shape.spacing_block_count() / 2];
  // The margin allows for rounding in the cell size and in the message.
  const double max_smoothing = max_smoothing_cell_count * std::min(spacing.dx, spacing.dy);
  if (smoothing > 1.005 * max_smoothing) {
    throw Error(
        Message::option(option.name) + std::format(" is {} m, and the maximum is {} cells, or {:.0f} m",
                                                   smoothing, max_smoothing_cell_count, max_smoothing),
        "reduce it, or resample the DEM to larger cells");
  }
  return smoothing;
}

void check_smoothing(const StageContext& stage, Layout& /*layout*/) { std::ignore = get_smoothing(stage); }

std::vector<ProductDefinition> define_terrain_shape_products() {
  return {
      {.product = {.name = "slope",
                   .title = "Slope",
                   .group = "Hillslopes",
                   .unit = "m/m",
                   .help = "The steepest gradient of the DEM, over ground distances in any CRS.",
                   .example = "--slope-unit degree"},
       .dependencies = {{&slope_stage}, {&slope_unit_option, &smoothing_option}},
       .write = write_slope,
       .configure_layout =
           [](const StageContext& stage, Layout& layout) {
             check_smoothing(stage, layout);
             if (const std::string unit = stage.get_string(slope_unit_option); unit != "ratio")
               layout.bands.front().unit = unit;
           }},
      {.product = {.name = "curvature",
                   .title = "Curvature",
                   .group = "Hillslopes",
                   .unit = "1/m",
                   .help =
                       "The curvature of the DEM: positive where it is convex, as on ridges, and negative "
                       "in hollows.",
                   .example = "--curvature-type profile --smoothing 5"},
       .dependencies = {{&curvature_stage}, {&smoothing_option}},
       .write = [](StageContext& stage, Output& output) { output.write_band(stage.get(curvature_stage)); },
       .configure_layout = check_smoothing},
      {.product = {.name = "ls-factor",
                   .title = "LS factor",
                   .group = "Hillslopes",
                   .style = Style::logarithmic,
                   .help =
                       "The length-slope factor of the Universal Soil Loss Equation, from specific area "
                       "and slope (Moore and Burch 1986). It applies to hillslopes, and not to channels."},
       .dependencies = {{&surface_slope_stage, &specific_area_stage, &flow_stage}, {&smoothing_option}},
       .write = write_ls_factor,
       .configure_layout = check_smoothing},
      {.product = {.name = "depth-to-water",
                   .title = "Depth to water",
                   .group = "Hillslopes",
                   .unit = "m",
                   .help =
                       "The least sum of slope times distance along any path to a channel or a water body "
                       "(Murphy et al. 2007). Soil is likely to be wet below about 1 m. Nodata on the sea, "
                       "and where there is no such path.",
                   .example = "--channel-area 40000"},
       .dependencies = {{&depth_to_water_stage}, {&smoothing_option}},
       .write = [](StageContext& stage,
                   Output& output) { output.write_band(stage.get(depth_to_water_stage)); },
       .configure_layout = check_smoothing},
  };
}

}  // namespace thalweg
