#include "io/raster/raster_series.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <regex>

#include "io/common/gdal_support.hpp"
#include "io/common/raster_header.hpp"
#include "io/raster/aligned_raster.hpp"
#include "io/raster/netcdf_variables.hpp"
#include "io/table/calendar.hpp"
#include "io/table/units.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// Returns a metadata item, or "". It is truncated, since std::regex recurses on each character.
std::string get_metadata_text(GDALMajorObject& object, const std::string& key) {
  const char* item = object.GetMetadataItem(key.c_str());
  return item == nullptr ? "" : trim(item).substr(0, 200);
}

/// Removes the rounding error of times that are stored as fractions of a day.
double round_to_milliseconds(double seconds) { return std::round(seconds * 1000) / 1000; }

/// A time coordinate of the CF conventions.
struct CfTimeAxis {
  std::string dimension;
  double unit_seconds = 1;
  std::optional<double> reference_time;  ///< Seconds since 1970; empty if the values count from the start.

  [[nodiscard]] double to_seconds(double value) const {
    return round_to_milliseconds(reference_time.value_or(0) + value * unit_seconds);
  }
};

/// Parses the reference time of a CF unit, whose fields may lack their leading zeros: "1980-1-1 0:0:0".
double parse_reference_time(const std::string& text, const std::string& name) {
  static const std::regex single_digit(R"(:(\d)(?!\d))");
  static const std::regex unsigned_zone(R"((:[\d.]+) 0?0:00$)");
  const auto time = parse_date_time(
      std::regex_replace(std::regex_replace(text, single_digit, ":0$1"), unsigned_zone, "$1"));
  if (time) return time->seconds;
  throw Error(std::format("the times of {} count from \"{}\", which is not a date", name, text),
              "give its time axis a unit such as \"hours since 2024-06-01 00:00:00\"");
}

std::optional<CfTimeAxis> find_cf_time_axis(GDALDataset& dataset, GDALRasterBand& band,
                                            const std::string& name) {
  constexpr std::string_view prefix = "NETCDF_DIM_";
  constexpr std::string_view separator = " since ";
  for (CSLConstList item = band.GetMetadata(); item != nullptr && *item != nullptr; ++item) {
    const std::string_view entry = *item;
    if (!entry.starts_with(prefix)) continue;
    const std::string dimension(entry.substr(prefix.size(), entry.find('=') - prefix.size()));
    const std::string unit = get_metadata_text(dataset, dimension + "#units");
    const std::size_t separator_index = unit.find(separator);
    const auto unit_seconds = parse_unit(unit.substr(0, separator_index), Quantity::time);
    if (!unit_seconds) continue;
    if (separator_index == std::string::npos) return CfTimeAxis{dimension, *unit_seconds};
    const std::string calendar = to_lower_case(get_metadata_text(dataset, dimension + "#calendar"));
    if (!calendar.empty() && calendar != "standard" && !calendar.ends_with("gregorian")) {
      throw Error(std::format("{} has the calendar \"{}\", whose dates are not real ones", name, calendar),
                  "convert it to the standard calendar");
    }
    return CfTimeAxis{dimension, *unit_seconds,
                      parse_reference_time(trim(unit.substr(separator_index + separator.size())), name)};
  }
  return {};
}

/// Returns the two bounds of each time of `axis`, or nothing if the file has none.
std::vector<double> read_cf_time_bounds(GDALDataset& dataset, const CfTimeAxis& axis) {
  const auto array = open_netcdf_variable(dataset, get_metadata_text(dataset, axis.dimension + "#bounds"));
  const std::array<GUInt64, 2> start{};
  const std::array<std::size_t, 2> counts{static_cast<std::size_t>(dataset.GetRasterCount()), 2};
  if (!array || !std::ranges::equal(array->GetDimensions(), counts, {}, &GDALDimension::GetSize)) return {};
  std::vector<double> bounds(2 * counts[0]);
  if (!array->Read(start.data(), counts.data(), nullptr, nullptr, GDALExtendedDataType::Create(GDT_Float64),
                   bounds.data()))
    return {};
  return bounds;
}

std::string read_frame_unit(GDALRasterBand& band) {
  const std::string unit = trim(band.GetUnitType());
  return unit.empty() ? read_unit_attribute(band) : unit;
}

struct BandTime {
  TimeOrigin origin = TimeOrigin::epoch;
  double time = 0;
  std::optional<TimePeriod> period;
};

std::optional<BandTime> read_cf_band_time(GDALRasterBand& band, const CfTimeAxis& axis,
                                          const std::vector<double>& bounds) {
  const auto value = parse_number(get_metadata_text(band, "NETCDF_DIM_" + axis.dimension));
  if (!value) return {};
  BandTime result{axis.reference_time ? TimeOrigin::epoch : TimeOrigin::run_start, axis.to_seconds(*value)};
  if (bounds.empty()) return result;
  const std::size_t index = 2 * static_cast<std::size_t>(band.GetBand() - 1);
  const auto [start, end] = std::minmax(bounds[index], bounds[index + 1]);
  result.period = {axis.to_seconds(start), axis.to_seconds(end)};
  return result;
}

std::optional<BandTime> read_band_time(GDALRasterBand& band) {
  if (const auto begin = parse_date_time(get_metadata_text(band, "TIME_BEGIN"))) {
    const auto end = parse_date_time(get_metadata_text(band, "TIME_END"));
    return BandTime{.time = begin->seconds, .period = end.transform([&](const DateTime& time) {
                      return TimePeriod{begin->seconds, time.seconds};
                    })};
  }
  if (const auto seconds = parse_number(get_metadata_text(band, "TIME_SECONDS")))
    return BandTime{TimeOrigin::run_start, *seconds};
  // Older versions of GDAL append " sec UTC".
  const std::string valid_time = get_metadata_text(band, "GRIB_VALID_TIME");
  if (const auto seconds = parse_number(valid_time.substr(0, valid_time.find(' '))))
    return BandTime{.time = *seconds};
  const std::string description = trim(band.GetDescription());
  if (const auto date = parse_date_time(description)) return BandTime{.time = date->seconds};
  const std::size_t unit_index = std::min(description.find_first_not_of("0123456789."), description.size());
  const auto count = parse_number(description.substr(0, unit_index));
  const auto unit_seconds = parse_unit(description.substr(unit_index), Quantity::time);
  if (count && unit_seconds) return BandTime{TimeOrigin::run_start, *count * *unit_seconds};
  return {};
}

}  // namespace

bool has_several_bands(const std::string& name) {
  if (!is_raster(name)) return false;
  const GdalErrors quiet;
  return list_data_bands(*open_dataset(name, GDAL_OF_RASTER), name).size() > 1;
}

RasterSeries read_raster_series(const std::string& name) {
  const GdalErrors quiet;
  const auto dataset = open_dataset(name, GDAL_OF_RASTER);
  const auto band_indices = list_data_bands(*dataset, name);
  const auto axis = find_cf_time_axis(*dataset, *dataset->GetRasterBand(band_indices.front()), name);
  const auto bounds = axis ? read_cf_time_bounds(*dataset, *axis) : std::vector<double>{};
  RasterSeries series;
  for (const int index : band_indices) {
    GDALRasterBand& band = *dataset->GetRasterBand(index);
    const auto time = axis ? read_cf_band_time(band, *axis, bounds) : read_band_time(band);
    if (!time || (!series.frames.empty() && time->origin != series.origin)) {
      throw Error(
          std::format("{} has {} bands, and band {} has no time{}", name, band_indices.size(), index,
                      time ? " of the first band's form" : ""),
          std::format("name each band by its time, as in \"2024-06-01T14:30\" or \"5 min\", or select "
                      "one band, as in \"vrt://{}?bands=1\"",
                      name));
    }
    const std::string unit = read_frame_unit(band);
    if (!unit.empty() && !series.unit.empty() && unit != series.unit) {
      throw Error(
          std::format("the bands of {} have the units \"{:.80}\" and \"{:.80}\"", name, series.unit, unit),
          "extract the bands of one variable with gdal_translate -b");
    }
    if (!unit.empty()) series.unit = unit;
    series.origin = time->origin;
    series.frames.push_back({index, time->time, time->period});
  }
  std::ranges::stable_sort(series.frames, {}, &RasterFrame::time);
  const auto duplicate = std::ranges::adjacent_find(series.frames, {}, &RasterFrame::time);
  if (duplicate != series.frames.end()) {
    throw Error(std::format("bands {} and {} of {} have the same time", duplicate->band_index,
                            std::next(duplicate)->band_index, name),
                "extract one variable, level or ensemble member");
  }
  return series;
}

}  // namespace thalweg
