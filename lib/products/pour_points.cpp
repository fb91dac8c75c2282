#include "products/pour_points.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "io/table/number_column.hpp"
#include "io/table/units.hpp"
#include "pipeline/stage_context.hpp"
#include "platform/parallel.hpp"
#include "platform/strings.hpp"
#include "products/area_format.hpp"
#include "products/drainage.hpp"
#include "products/global_grid.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

const Option points{.name = "points",
                    .title = "Pour points",
                    .kind = OptionKind::points,
                    .required = true,
                    .help = "The outlets, nested or not, from any vector format or a table.",
                    .alternative = "crossings"};

const Option snap{.name = "snap",
                  .title = "Snap distance",
                  .unit = "m",
                  .minimum = 0,
                  .help =
                      "How far a point may move to reach a stream or a shore. By default 20 m or 3 cells, "
                      "whichever is longer, and twice that for a point with an expected area."};

const Option expected_area_field{
    .name = "expected-area-field",
    .title = "Field with known catchment areas",
    .kind = OptionKind::text,
    .help =
        "A field of the points with each catchment's known area, which guides snapping. It is in km2, unless "
        "its name ends in m2, ha, acres or mi2."};

/// Further doubtful points are counted, and listed in the output and the report.
constexpr std::size_t max_snap_notice_count = 250;
constexpr double square_metres_per_km2 = 1e6;

/// Square metres for each point. Catalogues mark an unknown area as empty, 0 or negative.
std::vector<std::optional<double>> read_expected_areas(const StageContext& stage, const Points& input) {
  std::vector<std::optional<double>> areas(input.points.size());
  if (!stage.has_option(expected_area_field)) return areas;
  const std::string name = stage.get_string(expected_area_field);
  const std::string path = stage.get_string(points);
  const auto exact_field = std::ranges::find(input.fields, name, &Field::name);
  const auto column = exact_field != input.fields.end()
                          ? std::optional<std::size_t>(exact_field - input.fields.begin())
                          : find_field(input.fields, {name});
  if (!column) {
    std::vector<std::string> names;
    for (const Field& field : input.fields) names.push_back(field.name);
    throw Error(std::format("{} has no field \"{}\"", path, name),
                names.empty()
                    ? "leave out " + Message::option(expected_area_field.name)
                    : "set " + Message::option(expected_area_field.name) + " to one of " + join(names, ", "));
  }
  Table table{.fields = {input.fields[*column]}};
  for (const Point& point : input.points) {
    const Value& value = point.attributes[*column];
    table.rows.push_back({is_missing_text(value.to_string()) ? Value(0) : value});
  }
  const double unit =
      parse_trailing_unit(table.fields.front().name, Quantity::area).value_or(square_metres_per_km2);
  std::ranges::transform(read_number_column(table, 0, path), areas.begin(),
                         [&](double area) { return area > 0 ? std::optional(area * unit) : std::nullopt; });
  return areas;
}

void report_doubtful_snaps(StageContext& stage, const PourPoints& pour_points,
                           const std::vector<std::optional<double>>& expected_areas) {
  std::vector<double> ambiguous_numbers;
  std::size_t doubtful_count = 0;
  for (std::size_t i = 0; i < pour_points.snaps.size(); ++i) {
    const auto& [chosen, rival] = pour_points.snaps[i];
    const auto& expected_area = expected_areas[i];
    std::string doubt;
    if (rival) {
      ambiguous_numbers.push_back(static_cast<double>(i + 1));
      doubt = std::format("another of {} is {:.0f} m away", format_area(rival->area), rival->distance);
    } else if (expected_area && !matches_expected_area(chosen.area, *expected_area)) {
      doubt = format_area(*expected_area) + " was expected";
    }
    if (doubt.empty() || ++doubtful_count > max_snap_notice_count) continue;
    stage.log_notice(std::format("{} was snapped to a stream of {}, {:.0f} m away, but {}",
                                 pour_points.input.points[i].name, format_area(chosen.area), chosen.distance,
                                 doubt));
  }
  stage.set_report_value("watersheds/ambiguous_points", ambiguous_numbers);
  if (ambiguous_numbers.empty() || pour_points.snaps.size() == 1) return;
  const Message remedy =
      stage.has_option(expected_area_field)
          ? Message("move them")
          : "move them, or give their areas with " + Message::option(expected_area_field.name);
  stage.log_notice(std::format("points with a rival stream nearby (snap_ambiguous): {} of {}; ",
                               ambiguous_numbers.size(), pour_points.snaps.size()) +
                   remedy);
}

}  // namespace

bool has_pour_points(const StageContext& stage) { return stage.has_option(points); }

bool has_expected_areas(const StageContext& stage) { return stage.has_option(expected_area_field); }

std::vector<const Option*> get_pour_point_options() { return {&points, &snap, &expected_area_field}; }

PourPoints read_pour_points(StageContext& stage, const DrainedNetwork& drained) {
  PourPoints pour_points{read_drainage_points(stage, points)};
  const auto expected_areas = read_expected_areas(stage, pour_points.input);
  const PourPointSnapper snapper(drained, stage.get(accumulation_stage), stage.get(drainage_stage).water);
  const double default_radius =
      std::max(20.0, 3.0 * std::sqrt(drained.network.context.get_central_spacing().area));
  const auto radius = stage.get_optional_number(snap);
  const auto& input_points = pour_points.input.points;
  std::vector<std::optional<Snap>> snaps(input_points.size());
  parallel_for_each(std::ssize(snaps), [&](std::size_t i) {
    snaps[i] = snapper.snap_point({input_points[i].x, input_points[i].y},
                                  radius.value_or(expected_areas[i] ? 2 * default_radius : default_radius),
                                  expected_areas[i]);
  });
  for (const auto& [point, result] : std::views::zip(input_points, snaps)) {
    if (!result)
      throw Error(point.name + " lies in the sea or outside the DEM's data",
                  "move it or raise " + Message::option(snap.name));
    pour_points.snaps.push_back(*result);
  }
  report_doubtful_snaps(stage, pour_points, expected_areas);
  return pour_points;
}

}  // namespace thalweg
