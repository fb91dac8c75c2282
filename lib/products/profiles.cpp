#include "products/profiles.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "algorithms/channels/concavity.hpp"
#include "algorithms/channels/long_profiles.hpp"
#include "algorithms/channels/rasters.hpp"
#include "io/vector/product_layers.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "products/hillslopes.hpp"

namespace thalweg {
namespace {

constexpr double default_concavity = 0.45;

const Option concavity{
    .name = "concavity",
    .title = "Reference concavity",
    .fallback = std::format("{}", default_concavity),
    .minimum = 0,
    .maximum = 1,
    .choices = {"auto"},
    .advanced = true,
    .help =
        "The exponent of area in chi and in normalised steepness. With auto, it is fitted so that "
        "tributaries are collinear in chi."};

void report_basin(StageContext& stage, const std::string& path, const Network& network,
                  const ChannelProfile& profile, std::int32_t trunk) {
  const auto outlet = profile.stems[trunk].last - 1;
  stage.set_report_value(path + "/reach_id", network.cells[outlet].reach + 1);
  stage.set_report_value(path + "/area_m2", profile.catchments[outlet].area);
}

void report_concavity_fit(StageContext& stage, const std::string& path, const ConcavityFit& fit) {
  stage.set_report_value(path + "/fitted", fit.value);
  stage.set_report_value(path + "/lower_bound", fit.lower_bound);
  stage.set_report_value(path + "/upper_bound", fit.upper_bound);
  stage.set_report_value(path + "/tributary_count", fit.tributary_count);
}

ChannelProfile create_channel_profile(StageContext& stage, double reference_concavity) {
  const DrainageTargets& targets = stage.get(drainage_target_stage);
  const Network& network = stage.get(channel_stage);
  return compute_profile(network, stage.get(raw_elevation_stage),
                         measure_catchments(stage.get(drainage_stage), network, targets),
                         {reference_concavity, stage.get_number(minimum_slope)});
}

ConcavityFits fit_and_report_concavity(StageContext& stage) {
  const ChannelProfile profile = create_channel_profile(stage, default_concavity);
  const Network& network = stage.get(channel_stage);
  const auto trunks = select_large_basins(profile.stems, profile.catchments);
  ConcavityFits fits = fit_concavity(network, profile, trunks);
  report_concavity_fit(stage, "concavity", fits.dem);
  for (std::size_t i = 0; i < trunks.size(); ++i) {
    const std::string path = std::format("concavity/basins/{}", i);
    report_basin(stage, path, network, profile, trunks[i]);
    report_concavity_fit(stage, path, fits.basins[i]);
  }
  return fits;
}

const Stage<ConcavityFits> concavity_stage{
    "concavity",
    {{&raw_elevation_stage, &drainage_stage, &channel_stage, &drainage_target_stage}, {&minimum_slope}},
    {.nanoseconds_per_cell = 1, .peak_bytes_per_cell = 3},
    fit_and_report_concavity};

double choose_concavity(StageContext& stage) {
  if (const auto value = stage.get_optional_number(concavity)) return *value;
  if (const double fitted = stage.get(concavity_stage).dem.value; !std::isnan(fitted)) return fitted;
  stage.log_notice("the network has too few tributaries for " + Message::option(concavity.name, "auto") +
                   std::format(", so the concavity is {}", default_concavity));
  return default_concavity;
}

ChannelProfile compute_channel_profile(StageContext& stage) {
  ChannelProfile profile = create_channel_profile(stage, choose_concavity(stage));
  stage.set_report_value("concavity/reference", profile.concavity);
  stage.set_report_value("profiles/noise_m", profile.noise.short_range);
  return profile;
}

template <class T>
ProductDefinition define_profile_raster(Product product, T ProfileCell::*value) {
  product.group = "Channels";
  return {std::move(product),
          {{&drainage_stage, &channel_stage, &channel_profile_stage}},
          [value](StageContext& stage, Output& output) {
            const ChannelProfile& profile = stage.get(channel_profile_stage);
            output.write_band(draw_channel_values(stage.get(channel_stage), stage.get(drainage_stage).field,
                                                  [&](std::size_t i) { return profile.cells[i].*value; }));
          }};
}

void write_knickpoints(StageContext& stage, Output& output) {
  const ChannelProfile& profile = stage.get(channel_profile_stage);
  const Network& network = stage.get(channel_stage);
  const Layer layer = output.create_layer("knickpoints", Geometry::point_z, get_layer_fields("knickpoints"));
  std::int32_t count = 0;
  for (const Knickpoint& point : find_knickpoints(network, profile)) {
    const ProfileCell& cell = profile.cells[point.index];
    layer.write_point(
        get_profile_vertex(network, profile, point.index),
        {++count, network.cells[point.index].reach + 1, cell.elevation, point.height,
         point.lower_steepness - point.upper_steepness, point.upper_steepness, point.lower_steepness,
         point.significance, profile.catchments[point.index].area, cell.distance, cell.chi});
  }
  stage.set_report_value("knickpoints/count", count);
  stage.set_report_value("knickpoints/noise_m", profile.noise.long_range);
}

void write_profile_points(const Network& network, const ChannelProfile& profile,
                          std::span<const std::int32_t> trunks, Output& output) {
  constexpr LongProfileLimits limits{
      .stem_count = 12, .trunk_point_count = 500, .tributary_point_count = 100, .knickpoint_count = 20};
  const Layer layer = output.create_layer("profiles", Geometry::point_z, get_layer_fields("profiles"));
  const auto basins = select_long_profiles(network, profile, trunks, limits);
  for (std::size_t basin = 0; basin < basins.size(); ++basin) {
    for (std::size_t stem = 0; stem < basins[basin].size(); ++stem) {
      const auto& [indices, knickpoints] = basins[basin][stem];
      for (const auto i : indices) {
        const ProfileCell& cell = profile.cells[i];
        const auto knickpoint = std::ranges::find(knickpoints, i, &Knickpoint::index);
        layer.write_point(
            get_profile_vertex(network, profile, i),
            {basin + 1, stem + 1, cell.distance, cell.chi, cell.elevation, cell.raw_elevation,
             profile.catchments[i].area, cell.steepness, network.cells[i].reach + 1,
             network.cells[i].water_body_id, knickpoint == knickpoints.end() ? NAN : knickpoint->height});
      }
    }
  }
}

void write_profiles(StageContext& stage, Output& output) {
  const ChannelProfile& profile = stage.get(channel_profile_stage);
  const Network& network = stage.get(channel_stage);
  const auto trunks = select_large_basins(profile.stems, profile.catchments);
  report_long_profiles(stage, network, profile, select_reported_profiles(network, profile));
  write_profile_points(network, profile, trunks, output);

  const ConcavityFits& fits = stage.get(concavity_stage);
  const Layer layer =
      output.create_layer("profile_basins", Geometry::point_z, get_layer_fields("profile_basins"));
  for (std::size_t i = 0; i < trunks.size(); ++i) {
    const Stem& trunk = profile.stems[trunks[i]];
    const Catchment& catchment = profile.catchments[trunk.last - 1];
    const ConcavityFit& fit = fits.basins[i];
    layer.write_point(
        get_profile_vertex(network, profile, trunk.last - 1),
        {i + 1, network.cells[trunk.last - 1].reach + 1, catchment.area, profile.cells[trunk.first].distance,
         catchment.has_edge_inflow, fit.value, fit.lower_bound, fit.upper_bound, fit.tributary_count,
         fits.dem.value, fits.dem.lower_bound, fits.dem.upper_bound, profile.concavity});
  }
}

/// Keeps report.json short. Six significant digits resolve centimetres at any elevation.
double round_for_report(double value) {
  if (value == 0) return 0;
  const double scale = std::pow(10.0, std::max(5 - std::floor(std::log10(std::abs(value))), 0.0));
  return std::round(value * scale) / scale;
}

void report_long_profile(StageContext& stage, const std::string& path, const ChannelProfile& profile,
                         const LongProfile& stem) {
  const auto report_series = [&](const std::string& name, double ProfileCell::*value) {
    std::vector<double> series;
    series.reserve(stem.indices.size());
    for (const auto i : stem.indices) series.push_back(round_for_report(profile.cells[i].*value));
    stage.set_report_value(path + name, series);
  };
  report_series("/distance_m", &ProfileCell::distance);
  report_series("/chi_m", &ProfileCell::chi);
  report_series("/elevation_m", &ProfileCell::elevation);
  for (std::size_t k = 0; k < stem.knickpoints.size(); ++k) {
    const Knickpoint& point = stem.knickpoints[k];
    const std::string point_path = std::format("{}/knickpoints/{}", path, k);
    stage.set_report_value(point_path + "/index",
                           std::ranges::find(stem.indices, point.index) - stem.indices.begin());
    stage.set_report_value(point_path + "/height_m", round_for_report(point.height));
  }
}

}  // namespace

const Stage<ChannelProfile> channel_profile_stage{
    "channel profiles",
    {{&raw_elevation_stage, &drainage_stage, &channel_stage, &drainage_target_stage, &concavity_stage},
     {&concavity, &minimum_slope}},
    {.nanoseconds_per_cell = 7, .result_bytes_per_cell = 2, .peak_bytes_per_cell = 3},
    compute_channel_profile};

ReportedProfiles select_reported_profiles(const Network& network, const ChannelProfile& profile) {
  constexpr std::size_t max_basin_count = 3;
  constexpr LongProfileLimits limits{
      .stem_count = 5, .trunk_point_count = 80, .tributary_point_count = 24, .knickpoint_count = 5};
  auto trunks = select_large_basins(profile.stems, profile.catchments);
  trunks.resize(std::min(trunks.size(), max_basin_count));
  return {trunks, select_long_profiles(network, profile, trunks, limits)};
}

void report_long_profiles(StageContext& stage, const Network& network, const ChannelProfile& profile,
                          const ReportedProfiles& reported) {
  const auto& [trunks, basins] = reported;
  for (std::size_t i = 0; i < basins.size(); ++i) {
    const std::string path = std::format("profiles/basins/{}", i);
    report_basin(stage, path, network, profile, trunks[i]);
    for (std::size_t j = 0; j < basins[i].size(); ++j)
      report_long_profile(stage, std::format("{}/stems/{}", path, j), profile, basins[i][j]);
  }
}

std::vector<ProductDefinition> define_profiles_products() {
  return {
      define_profile_raster(
          {.name = "chi",
           .title = "Chi",
           .unit = "m",
           .help = "The integral of (1 m² / area)^concavity along the channel from its outlet. "
                   "Nodata off the network.",
           .example = "--concavity auto"},
          &ProfileCell::chi),
      define_profile_raster(
          {.name = "steepness",
           .title = "Channel steepness",
           .help = "The normalised steepness ksn: the slope of the smoothed long profile against "
                   "chi. Nodata off the network.",
           .example = "--channel-area 1000000"},
          &ProfileCell::steepness),
      {.product = {.name = "knickpoints",
                   .title = "Knickpoints",
                   .group = "Channels",
                   .storage = Storage::vector,
                   .style = Style::lines,
                   .help = "Points below which a channel is abruptly steeper, with their height, change of "
                           "steepness and significance.",
                   .example = "--channel-area 1000000"},
       .dependencies = {{&channel_stage, &channel_profile_stage}},
       .write = write_knickpoints},
      {.product = {.name = "profiles",
                   .title = "Long profiles",
                   .group = "Channels",
                   .storage = Storage::vector,
                   .style = Style::lines,
                   .help =
                       "Points for long profiles and chi plots, along the trunks and main tributaries of the "
                       "large basins. The layer profile_basins has each basin's fitted concavity.",
                   .example = "--concavity auto",
                   .layers = {"profiles", "profile_basins"}},
       .dependencies = {{&channel_stage, &channel_profile_stage, &concavity_stage}},
       .write = write_profiles},
  };
}

}  // namespace thalweg
