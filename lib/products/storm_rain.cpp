#include "products/storm_rain.hpp"

#include <algorithm>
#include <cmath>

#include "products/common_options.hpp"
#include "products/rain_rasters.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

constexpr int hyetograph_interval_count = 100;

const Option infiltration{
    .name = "infiltration",
    .title = "Infiltration",
    .kind = OptionKind::number_or_file,
    .unit = "mm/h",
    .fallback = "0",
    .minimum = 0,
    .maximum = 1e6,
    .help =
        "The rate at which wet ground takes water in, as a number or a raster. For Green-Ampt, it is the "
        "soil's hydraulic conductivity."};

const Option suction{.name = "suction",
                     .title = "Green-Ampt suction",
                     .kind = OptionKind::number_or_file,
                     .unit = "mm",
                     .minimum = 0,
                     .maximum = 10'000,
                     .advanced = true,
                     .help =
                         "The suction head at the wetting front, as a number or a raster: about 50 for sand "
                         "and 300 for clay."};

const Option moisture_deficit{.name = "moisture-deficit",
                              .title = "Green-Ampt moisture deficit",
                              .kind = OptionKind::number_or_file,
                              .minimum = 0,
                              .maximum = 1,
                              .advanced = true,
                              .help =
                                  "The fraction of the soil's volume that water can still fill, as a number "
                                  "or a raster: up to about 0.4 in dry soil."};

const Option curve_number{.name = "curve-number",
                          .title = "Curve number",
                          .kind = OptionKind::number_or_file,
                          .minimum = 1,
                          .maximum = 100,
                          .help =
                              "The SCS curve number, which sets the loss from rain, as a number or a raster: "
                              "about 55 for woods and 98 for paving."};

RainInputs read_rain_rate(StageContext& stage, const Timeline& timeline, const Terrain& terrain) {
  if (const RasterSeries* series = timeline.find_raster_series(rain))
    return stream_rain_frames(stage, rain, *series, timeline, terrain);
  if (const TimeTable* table = timeline.find_table(rain)) {
    auto rates = table->read_values(table->select_column(Quantity::rain), Quantity::rain);
    for (double& rate : rates) rate *= millimetre_per_hour;
    return {timeline.create_series(stage, rain, std::move(rates), TimeSeries::Interpolation::hold)};
  }
  const auto [rate, pattern] = read_scaled_field(stage, rain, Quantity::rain, terrain, 0);
  return {TimeSeries(rate * millimetre_per_hour), pattern};
}

/// Returns the potential retention, in metres.
ScaledField read_retention(StageContext& stage, const Terrain& terrain) {
  const auto to_retention = [](double number) { return number > 0 ? 25.4 / number - 0.254 : 0; };
  const auto [number, pattern] = read_scaled_field(stage, curve_number, std::nullopt, terrain, 100);
  if (pattern.empty()) return {std::max(to_retention(number), 0.0)};
  for (float& value : pattern.map_for_update())
    value = static_cast<float>(std::max(to_retention(value), 0.0));
  return {1, pattern};
}

ScaledField multiply_fields(const ScaledField& first, const ScaledField& second) {
  if (!first.pattern.empty() && !second.pattern.empty()) {
    const auto values = first.pattern.map_for_update();
    std::ranges::transform(values, second.pattern.map_for_reading(), values.begin(), std::multiplies{});
  }
  return {first.scale * second.scale, first.pattern.empty() ? second.pattern : first.pattern};
}

}  // namespace

const Option rain{.name = "rain",
                  .title = "Rain",
                  .kind = OptionKind::number_or_file,
                  .unit = "mm/h",
                  .minimum = 0,
                  .maximum = 10'000,
                  .help =
                      "A number, a raster, a raster through time such as a radar's netCDF file, or a table "
                      "of times and the "
                      "rate from each time on. The last rate lasts one interval."};

std::vector<const Option*> append_rain_options(std::vector<const Option*> options) {
  options.insert(options.begin(), &rain);
  options.append_range(
      std::array{&infiltration, &curve_number, &suction, &moisture_deficit, &rain_period, &rain_unit});
  return options;
}

void check_rain_options(const StageContext& stage) {
  check_single_band_rasters(stage, {&infiltration, &curve_number, &suction, &moisture_deficit});
  if (!stage.has_option(suction) && !stage.has_option(moisture_deficit)) return;
  for (const Option* option : {&infiltration, &suction, &moisture_deficit}) {
    if (stage.has_option(*option)) continue;
    throw Error("Green-Ampt infiltration lacks " + Message::option(option->name),
                "set " + Message::option(infiltration.name) + " (the conductivity), " +
                    Message::option(suction.name) + " and " + Message::option(moisture_deficit.name));
  }
}

RainInputs read_rain(StageContext& stage, const Timeline& timeline, const Terrain& terrain) {
  if (!stage.has_option(rain)) return {};
  RainInputs inputs = read_rain_rate(stage, timeline, terrain);
  inputs.retention = read_retention(stage, terrain);
  const double duration = stage.get_number(duration_option);
  for (int i = 1; i <= hyetograph_interval_count; ++i)
    inputs.sample_times.push_back(duration * (static_cast<double>(i) / hyetograph_interval_count));
  return inputs;
}

Soil read_soil(StageContext& stage, const Terrain& terrain) {
  Soil soil{read_scaled_field(stage, infiltration, Quantity::rain, terrain, 0)};
  soil.conductivity.scale *= millimetre_per_hour;
  const ScaledField suction_head = read_scaled_field(stage, suction, Quantity::water_depth, terrain, 0);
  soil.storage =
      multiply_fields(suction_head, read_scaled_field(stage, moisture_deficit, std::nullopt, terrain, 0));
  soil.storage.scale *= 1e-3;
  return soil;
}

void report_hyetograph(StageContext& stage, const OverlandSolver& solver) {
  if (!stage.has_option(rain)) return;
  const double interval = stage.get_number(duration_option) / hyetograph_interval_count;
  const double unit_volume = solver.get_rain().sum_area() * interval * millimetre_per_hour;
  std::vector<double> rain_rates;
  std::vector<double> loss_rates;
  RainVolumes previous;
  for (const RainVolumes& sample : solver.get_rain().get_samples()) {
    const auto to_rate = [&](double volume) {
      return std::max(std::round(volume / unit_volume * 1e4) / 1e4, 0.0);
    };
    rain_rates.push_back(to_rate(sample.rain - previous.rain));
    loss_rates.push_back(to_rate(sample.loss - previous.loss));
    previous = sample;
  }
  stage.set_report_value("water/hyetograph/interval_s", interval);
  stage.set_report_value("water/hyetograph/rain_mm_h", rain_rates);
  stage.set_report_value("water/hyetograph/loss_mm_h", loss_rates);
}

}  // namespace thalweg
