#include "products/boundary_file.hpp"

#include <algorithm>
#include <format>
#include <map>

#include "algorithms/water/boundary_cells.hpp"
#include "algorithms/water/initial_water.hpp"
#include "io/table/measure_field.hpp"
#include "platform/strings.hpp"
#include "products/feature_columns.hpp"
#include "thalweg/error.hpp"
#include "thalweg/redaction.hpp"

namespace thalweg {
namespace {

/// Metres. Levels outside this range are markers of missing values.
constexpr double min_boundary_level = -999;
constexpr double max_boundary_level = 9000;

std::optional<Boundary::Kind> parse_boundary_kind(const std::string& text) {
  using enum Boundary::Kind;
  static const std::map<std::string, Boundary::Kind> kinds{
      {"wall", wall},         {"walls", wall},  {"closed", wall}, {"reflective", wall},   {"open", open},
      {"outflow", open},      {"outlet", open}, {"free", open},   {"normal depth", open}, {"level", level},
      {"water level", level}, {"stage", level}, {"tide", level}};
  const auto entry = kinds.find(to_lower_case(trim(text)));
  return entry == kinds.end() ? std::nullopt : std::optional(entry->second);
}

void check_boundary_level(double level, const std::string& subject) {
  if (level > min_boundary_level && level < max_boundary_level) return;
  throw Error(std::format("{} has a level of {} m", subject, format_number(level)),
              "check its unit, and remove markers of missing values");
}

Boundary::Kind read_boundary_kind(const std::vector<Field>& fields, const NamedRow& feature, bool has_level) {
  const auto field = find_field(fields, {"type", "kind", "boundary", "condition", "bc", "bc_type"});
  const std::string text = field ? trim(feature.attributes[*field].to_string()) : "";
  if (const auto kind = parse_boundary_kind(text)) return *kind;
  if (text.empty() && has_level) return Boundary::Kind::level;
  throw Error(feature.name + (text.empty() ? " has no type" : std::format(" has the type \"{:.60}\"", text)),
              "give it a field \"type\" that is wall, open or level");
}

/// Returns the option `boundary-level` for each of `features`.
std::vector<TimeSeries> read_level_series(StageContext& stage, const Timeline& timeline,
                                          const std::vector<Field>& fields,
                                          const std::vector<NamedRow>& features) {
  if (features.empty()) return {};
  if (!stage.has_option(boundary_level)) {
    throw Error(features.front().name + " has no level",
                "give it a field \"level\" in metres, or set " + Message::option(boundary_level.name));
  }
  if (const auto number = stage.get_optional_number(boundary_level))
    return std::vector(features.size(), TimeSeries(*number));
  const std::string file_name = get_display_name(stage.get_string(boundary_level));
  const TimeTable* table = timeline.find_table(boundary_level);
  if (table == nullptr)
    throw Error(Message::option(boundary_level.name) + " must be a number or a table, and " + file_name +
                " is a raster");
  std::vector<double> times = table->get_times();
  for (double& time : times) time -= timeline.get_start_time(table->get_origin());
  const double duration = stage.get_number(duration_option);
  if (times.size() > 1 && (times.front() >= duration || times.back() <= 0)) {
    throw Error(std::format("{} runs from {} s to {} s after the start, outside the run", file_name,
                            format_number(times.front()), format_number(times.back())),
                "check its times, " + Message::option(start_option.name) + " and " +
                    Message::option(duration_option.name));
  }
  if (table->assumes_seconds() && times.size() > 1)
    stage.log_notice(std::format("{} states no unit of time, so seconds are assumed", file_name));
  if (times.size() > 1 && times.back() < duration)
    stage.log_notice(std::format("{} ends at {} s, and its last level holds from then on", file_name,
                                 format_number(times.back())));
  // A TimeSeries is 0 before its first sample, so the first level is repeated.
  times.insert(times.begin(), std::min(times.front(), 0.0) - 1);
  std::vector<TimeSeries> series;
  for (const QuantityColumn& column :
       select_feature_columns(boundary_level, *table, Quantity::length, fields, features)) {
    auto levels = table->read_values(column, Quantity::length);
    for (const double level : levels) check_boundary_level(level, file_name);
    levels.insert(levels.begin(), levels.front());
    series.emplace_back(times, std::move(levels), TimeSeries::Interpolation::interpolate);
  }
  return series;
}

/// Adds one feature, as the last of `file.regions`.
void append_boundary(Boundary::Kind kind, const BoundaryCells& cells, bool is_polygon, BoundaryFile& file) {
  Boundary boundary{.kind = kind, .cells = cells.edge};
  boundary.cells.append_range(cells.enclosed);
  if (kind == Boundary::Kind::wall) {
    file.wall_cells.append_range(cells.inland);
  } else if (kind == Boundary::Kind::level && (!is_polygon || cells.enclosed.empty())) {
    boundary.cells.append_range(cells.inland);
  } else if (!is_polygon && !cells.inland.empty()) {
    file.regions.push_back({Boundary::Kind::level, cells.inland, TimeSeries(sink_level)});
  }
  file.regions.push_back(std::move(boundary));
}

}  // namespace

const Option boundary_option{.name = "boundary",
                             .title = "Boundaries",
                             .kind = OptionKind::lines,
                             .help =
                                 "Lines or polygons whose field \"type\" is wall, open or level. A level is "
                                 "the field \"level\", or else the --boundary-level."};

const Option boundary_level{.name = "boundary-level",
                            .title = "Level at the boundaries",
                            .kind = OptionKind::number_or_file,
                            .unit = "m",
                            .minimum = min_boundary_level,
                            .maximum = max_boundary_level,
                            .help =
                                "A number, or a table of times and levels in the DEM's datum: one column for "
                                "all the boundaries, or one named after each."};

void check_boundary_options(const StageContext& stage) {
  if (stage.has_option(boundary_level) && !stage.has_option(boundary_option)) {
    throw Error(Message::option(boundary_level.name) + " needs " + Message::option(boundary_option.name) +
                ", the lines or polygons where it is held");
  }
}

BoundaryFile read_boundary_file(StageContext& stage, const Timeline& timeline, const Terrain& terrain) {
  if (!stage.has_option(boundary_option)) return {};
  const std::string path = stage.get_string(boundary_option);
  const LineFeatures features = read_outlines_with_attributes(path, stage.dem().georeference(),
                                                              get_boundary_margin(terrain.context.shape()));
  const Table& table = features.attributes;
  const auto level_field = find_measure_field(table, "(water)?level|stage|wse", true, path);
  BoundaryFile file;
  std::vector<NamedRow> series_features;
  std::vector<std::size_t> series_indices;
  for (std::size_t i = 0; i < features.lines.size();) {
    const std::size_t row = features.row_indices[i];
    const bool is_polygon = features.is_ring[i];
    std::vector<std::vector<Vertex>> lines;
    for (; i < features.lines.size() && features.row_indices[i] == row; ++i) {
      lines.emplace_back();
      for (const GridPoint& point : features.lines[i]) lines.back().push_back({point.x, point.y});
      if (is_polygon) lines.back().push_back(lines.back().front());
    }
    const NamedRow feature = name_feature(table, row, "boundary", path);
    const auto level = level_field ? read_measure(table, row, *level_field, feature.name) : std::nullopt;
    const Boundary::Kind kind =
        read_boundary_kind(table.fields, feature, level || stage.has_option(boundary_level));
    const BoundaryCells cells = find_boundary_cells(terrain, lines, is_polygon);
    if (cells.edge.empty() && cells.inland.empty() && cells.enclosed.empty())
      throw Error(feature.name + " selects no cell of the DEM",
                  "draw it along the edge of the data, or across the data");
    append_boundary(kind, cells, is_polygon, file);
    if (kind != Boundary::Kind::level) continue;
    if (level) {
      const double metres =
          convert_to_metres(*level, stage.dem(), feature.name, table.fields[level_field->index].name);
      check_boundary_level(metres, feature.name);
      file.regions.back().level = TimeSeries(metres);
    } else {
      series_features.push_back(feature);
      series_indices.push_back(file.regions.size() - 1);
    }
  }
  if (series_features.empty() && stage.has_option(boundary_level)) {
    throw Error(Message::option(boundary_level.name) + " applies to no feature of " + get_display_name(path),
                "give one the type level, and leave its field \"level\" empty");
  }
  auto series = read_level_series(stage, timeline, table.fields, series_features);
  for (std::size_t i = 0; i < series.size(); ++i)
    file.regions[series_indices[i]].level = std::move(series[i]);
  std::ranges::stable_sort(file.regions, {}, &Boundary::kind);
  return file;
}

}  // namespace thalweg
