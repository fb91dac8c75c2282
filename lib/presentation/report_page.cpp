#include "presentation/report_page.hpp"

#include <ogr_spatialref.h>

#include <algorithm>
#include <cmath>

#include "pipeline/report.hpp"
#include "platform/strings.hpp"
#include "presentation/catchment_figures.hpp"
#include "presentation/distribution_figures.hpp"
#include "presentation/hillslope_figures.hpp"
#include "presentation/markup.hpp"
#include "presentation/overview.hpp"
#include "presentation/profile_figures.hpp"
#include "presentation/report_elements.hpp"
#include "presentation/report_style.hpp"
#include "products/common_options.hpp"
#include "thalweg/redaction.hpp"

namespace thalweg {
namespace {

constexpr std::string_view page_template = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{{name}}: Thalweg report</title>
<style>{{style}}</style></head><body>
<h1>{{name}}</h1>
<div class="muted">{{grid}}</div>
{{notices}}{{content}}<h2>Job</h2>
<dl class="job">{{job}}</dl>
{{suggestions}}</body></html>
)";

/// The parts of the page, in its order.
enum class Topic { storm, waves, terrain, light };

Topic get_topic(const Product& product) {
  if (product.group == "Light") return Topic::light;
  if (product.group != "Water") return Topic::terrain;
  return product.name.starts_with("wave-") ? Topic::waves : Topic::storm;
}

/// Returns the raster whose large map leads `topic`, or null. The overview leads the terrain.
const MappedProduct* find_lead_raster(const FinishedMap& map, Topic topic) {
  const auto lead = std::ranges::find_if(map.products, [&](const MappedProduct& mapped) {
    return get_topic(*mapped.product) == topic && mapped.layout.storage != Storage::vector;
  });
  return topic == Topic::terrain || lead == map.products.end() ? nullptr : &*lead;
}

bool has_topic(const FinishedMap& map, Topic topic) {
  return std::ranges::contains(map.products, topic,
                               [](const MappedProduct& mapped) { return get_topic(*mapped.product); });
}

MapImage create_overview_image(const DrawnNetwork& network, const ReportReader& report,
                               const std::string& png) {
  return {.name = "Overview",
          .data_url = make_data_url("image/png", png),
          .caption = "Shaded relief, tinted by height." + describe_overview_features(network) +
                     (report.get_number("head_count") == 0 ? " No channels were found." : "")};
}

std::string format_terrain_summary(const ReportReader& report) {
  const auto format_value = [&](const std::string& term, const std::string& path,
                                const std::string& unit = "") {
    return format_entry(term, format_quantity(report.get_number(path), unit));
  };
  std::string entries = format_entry("Area", format_ground_area(report.get_number("area_total_m2"))) +
                        format_value("Channel heads", "head_count") +
                        format_value("Drainage density", "drainage_density_per_km", " km/km²") +
                        format_value("Median hillslope length", "hillslope_length_median_m", " m") +
                        format_value("Depressions in the DEM", "drainage/depressions");
  for (const auto& [term, path] : {std::pair{"Closed basins", "drainage/closed_basins"},
                                   {"Cuts through banks", "drainage/breaches"},
                                   {"Lakes", "water_bodies/lake_count"},
                                   {"Wide rivers", "water_bodies/river_count"},
                                   {"Knickpoints", "knickpoints/count"}}) {
    if (report.get_number(path) > 0) entries += format_value(term, path);
  }
  return entries;
}

std::string describe_grid(const FinishedMap& map) {
  const OGRSpatialReference* crs = map.dem.georeference().crs();
  const Spacing& cell = map.terrain.spacing;
  const std::string cell_width = format_for_display(cell.dx);
  const std::string cell_height = format_for_display(cell.dy);
  return format_for_display(map.dem.shape().column_count) + " × " +
         format_for_display(map.dem.shape().row_count) + " cells of " + cell_width +
         (cell_width == cell_height ? "" : " × " + cell_height) + " m, " +
         (crs != nullptr && crs->GetName() != nullptr ? crs->GetName() : "no CRS");
}

const Option* find_catalogue_option(const std::string& name) {
  const auto option = std::ranges::find(options(), name, &Option::name);
  return option == options().end() ? nullptr : *option;
}

/// The page is made to be shared, so its notices name files without their directories.
std::string format_notices(const ReportReader& report) {
  std::vector<std::string> input_names{report.get_string("dem/name")};
  for (const auto& [name, value] : report.get_items("options")) {
    const Option* option = find_catalogue_option(name);
    if (option != nullptr && is_input_name(*option, value)) input_names.push_back(value);
  }
  std::string html;
  for (const auto& [index, notice] : report.get_items("notices")) {
    html += "<p class=\"notice\">" + escape_markup(remove_directories(notice, input_names)) + "</p>\n";
  }
  return html;
}

/// Keeps each of `items`, which are escaped, on one line where it fits.
std::string format_list_entry(const std::string& term, const std::vector<std::string>& items) {
  std::vector<std::string> spans;
  for (const std::string& item : items)
    spans.push_back("<span>" + escape_markup(item) + (&item == &items.back() ? "</span>" : ",</span>"));
  return "<div><dt>" + term + "</dt><dd>" + join(spans, " ") + "</dd></div>\n";
}

std::string format_job_entries(const FinishedMap& map, const ReportReader& report) {
  std::vector<std::string> files;
  for (const MappedProduct& mapped : map.products) files.push_back(mapped.file_name);
  std::vector<std::string> options;
  for (const auto& [name, value] : report.get_items("options")) {
    const Option* option = find_catalogue_option(name);
    options.push_back(name + " = " + (option != nullptr ? get_display_value(*option, value) : value));
  }
  return format_entry("Made by",
                      "Thalweg " + report.get_string("version") + " on " + report.get_string("device")) +
         format_list_entry("Products", files) + format_list_entry("Options", options);
}

/// Names the products that would add figures to this map.
std::string format_suggestions(const FinishedMap& map, const ReportReader& report) {
  std::vector<std::string> suggestions;
  const auto suggest = [&](bool is_relevant, const std::string& product_name, const std::string& figure) {
    if (is_relevant && map.find_product(product_name) == nullptr)
      suggestions.push_back("<code>" + product_name + "</code> (" + figure + ")");
  };
  const bool has_channels = report.get_number("head_count") > 0;
  suggest(report.has_value("water"), "water-gauges", "hydrographs");
  suggest(report.has_value("waves"), "wave-gauges", "waves through time");
  suggest(map.find_product("watersheds") != nullptr, "longest-paths", "lengths and slopes of catchments");
  suggest(has_channels && !report.has_value("concavity/tributary_count"), "profiles", "fitted concavity");
  suggest(has_channels, "hillslope-table", "R* against E*");
  suggest(has_channels, "streamline-distribution", "streamline density against length");
  if (suggestions.empty()) return "";
  return "<p class=\"muted\">Products that add figures: " + join(suggestions, ", ") + ".</p>\n";
}

/// Arranges the rendered parts by topic.
class PageLayout {
 public:
  PageLayout(const FinishedMap& map, const ReportParts& parts, MapImage overview)
      : map_(map), parts_(parts), overview_(std::move(overview)) {}

  /// Adds the lead map of `topic` beside the description list `summary`, if the map has a product of it.
  void add_topic(Topic topic, const std::string& title, const MapAnnotations& annotations,
                 const std::string& summary, const std::string& sections) {
    if (!has_topic(map_, topic)) return;
    const MappedProduct* lead = find_lead_raster(map_, topic);
    std::string sidebar = "<dl>" + summary + "</dl>";
    // Every page embeds the overview, because that identifies overview.png as Thalweg's output.
    if (html_.empty() && lead != nullptr && !has_topic(map_, Topic::terrain))
      sidebar += format_map_figure(overview_);
    if (!html_.empty()) html_ += "<h2>" + title + "</h2>\n";
    html_ += format_annotated_map(
        map_, lead != nullptr ? parts_.images[lead - map_.products.data()] : overview_, annotations, sidebar);
    std::string maps;
    for (std::size_t i = 0; i < map_.products.size(); ++i) {
      const MappedProduct& mapped = map_.products[i];
      if (get_topic(*mapped.product) == topic && mapped.layout.storage != Storage::vector && &mapped != lead)
        maps += format_map_figure(parts_.images[i]);
    }
    if (topic == Topic::terrain) {
      html_ += sections + format_section("Maps", maps);
    } else {
      html_ += (maps.empty() ? "" : "<div class=\"figures continued\">" + maps + "</div>\n") + sections;
    }
  }

  [[nodiscard]] const std::string& get_html() const { return html_; }

 private:
  const FinishedMap& map_;
  const ReportParts& parts_;
  MapImage overview_;
  std::string html_;
};

}  // namespace

LayerFigures::LayerFigures(const FinishedMap& map, const ReportReader& report)
    : storm(render_storm_figures(map, report)),
      waves(render_wave_figures(map, report)),
      path_section(render_path_section(map, overview_annotations)),
      relief_figure(render_relief_figure(map, report)),
      distribution_section(render_distribution_section(map)) {
  annotate_catchments(map, overview_annotations);
  const std::vector<MapMarker> basin_markers = locate_profile_basins(map, report);
  overview_annotations.markers.append_range(basin_markers);
  if (!basin_markers.empty()) overview_annotations.description += " Letters mark the basins of the profiles.";
}

std::string render_terrain_sections(const FinishedMap& map, const DrawnNetwork& network,
                                    const ReportReader& report, const LayerFigures& layer_figures) {
  return layer_figures.path_section + render_profile_section(report) +
         format_section("Slopes and hillslopes",
                        render_slope_figures(map, network, report) + layer_figures.relief_figure) +
         layer_figures.distribution_section;
}

MapImage render_product_image(const FinishedMap& map, const MappedProduct& raster, const Preview& relief) {
  const bool is_lead = &raster == find_lead_raster(map, get_topic(*raster.product));
  return render_map_image(is_lead ? get_overview_viewport(map) : get_figure_viewport(map), raster, relief);
}

std::string render_report_page(const FinishedMap& map, const DrawnNetwork& network,
                               const ReportReader& report, const ReportParts& parts) {
  PageLayout layout(map, parts, create_overview_image(network, report, parts.overview_png));
  const SimulationFigures& storm = parts.layer_figures.storm;
  const SimulationFigures& waves = parts.layer_figures.waves;
  layout.add_topic(Topic::storm, "Flood", storm.annotations, storm.summary, storm.sections);
  layout.add_topic(Topic::waves, "Waves", waves.annotations, waves.summary, waves.sections);
  layout.add_topic(Topic::terrain, "Terrain", parts.layer_figures.overview_annotations,
                   format_terrain_summary(report), parts.terrain_sections);
  layout.add_topic(Topic::light, "Light", {}, "", "");
  return fill_template(page_template, {{"name", escape_markup(get_display_name(map.dem.name()))},
                                       {"style", std::string(report_style)},
                                       {"grid", escape_markup(describe_grid(map))},
                                       {"notices", format_notices(report)},
                                       {"content", layout.get_html()},
                                       {"job", format_job_entries(map, report)},
                                       {"suggestions", format_suggestions(map, report)}});
}

}  // namespace thalweg
