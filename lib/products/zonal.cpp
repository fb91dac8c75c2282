#include "products/zonal.hpp"

#include <algorithm>
#include <format>
#include <set>

#include "algorithms/hillslopes/catchment_statistics.hpp"
#include "io/raster/aligned_raster.hpp"
#include "pipeline/stage_context.hpp"
#include "platform/strings.hpp"
#include "thalweg/redaction.hpp"

namespace thalweg {
namespace {

/// An integer raster with more distinct values over the DEM is continuous. CORINE Land Cover has 44 classes.
constexpr std::size_t max_class_count = 50;

/// The file's stem, in letters, digits and underscores, with a number if it is among `used_prefixes`.
std::string choose_field_prefix(const std::string& raster_name, std::set<std::string>& used_prefixes) {
  std::string stem = to_lower_case(to_utf8(to_path(get_display_name(raster_name)).stem()));
  const auto is_separator = [](unsigned char character) {
    return character < 128 && std::isalnum(character) == 0;
  };
  std::ranges::replace_if(stem, is_separator, '_');
  std::string prefix = stem;
  for (int number = 2; !used_prefixes.insert(prefix).second; ++number)
    prefix = std::format("{}{}", stem, number);
  return prefix;
}

}  // namespace

const Option zonal_option{.name = "zonal",
                          .title = "Rasters to summarise",
                          .kind = OptionKind::rasters,
                          .help =
                              "Adds the mean, least and greatest of this raster in each catchment to the "
                              "features. An integer raster "
                              "of up to 50 values also adds the share of each class. Repeatable."};

void check_zonal_rasters(const StageContext& stage) {
  std::ranges::for_each(stage.get_strings(zonal_option), is_integer_raster);
}

Table compute_zonal_table(StageContext& stage, const GridContext& context, const Watersheds& watersheds,
                          const Progress& progress) {
  Table table{.rows = std::vector<Row>(watersheds.points.size())};
  const auto add_column = [&](const std::string& name, const auto& get_value) {
    table.fields.push_back({name});
    for (std::size_t i = 0; i < table.rows.size(); ++i)
      table.rows[i].emplace_back(get_value(watersheds.points[i].label));
  };
  std::set<std::string> used_prefixes;
  for (const std::string& name : stage.get_strings(zonal_option)) {
    const bool is_integer = is_integer_raster(name);
    auto values = read_aligned_raster(name, stage.georeference(), context, is_integer);
    const auto classes = is_integer ? list_classes(values, max_class_count) : std::nullopt;
    if (is_integer && !classes) {
      values = {};
      values = read_aligned_raster(name, stage.georeference(), context);
    }
    const std::string prefix = choose_field_prefix(name, used_prefixes);
    const auto summaries = summarise_values(context, values, watersheds, progress);
    add_column(prefix + "_mean", [&](std::int32_t label) { return summaries[label].get_mean(); });
    add_column(prefix + "_min",
               [&](std::int32_t label) { return summaries[label].area > 0 ? summaries[label].min : NAN; });
    add_column(prefix + "_max",
               [&](std::int32_t label) { return summaries[label].area > 0 ? summaries[label].max : NAN; });
    add_column(prefix + "_coverage", [&](std::int32_t label) {
      return std::min(summaries[label].area / watersheds.points[label - 1].area, 1.0);
    });
    if (!classes) continue;
    auto class_areas = measure_classes(context, values, watersheds, progress);
    for (const float value : *classes) {
      add_column(std::format("{}_{}{:.0f}", prefix, value < 0 ? "minus" : "", std::abs(value)),
                 [&](std::int32_t label) {
                   const auto& areas = class_areas[label].by_class;
                   return (areas.contains(value) ? areas.at(value) : 0) / summaries[label].area;
                 });
    }
  }
  return table;
}

}  // namespace thalweg
