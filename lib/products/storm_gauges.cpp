#include "products/storm_gauges.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "algorithms/water/gauges.hpp"

namespace thalweg {
namespace {

/// The report lists the sections of this many gauges, each as this many segments.
constexpr std::size_t max_reported_section_count = 200;
constexpr std::size_t max_reported_segment_count = 24;

const Option gauge_width{
    .name = "gauge-width",
    .title = "Width of a gauge",
    .unit = "m",
    .minimum = 0,
    .advanced = true,
    .help =
        "Measures all that leaves a square this wide around each gauge, which then does "
        "not snap. By default discharge is the flow through a section across the valley."};

const Option gauge_snap{
    .name = "gauge-snap",
    .title = "Snap distance of a gauge",
    .unit = "m",
    .minimum = 0,
    .advanced = true,
    .help =
        "How far a gauge on a dry bank may move to the bed of its stream. By default 5 m, "
        "but from 3 to 10 cells; 0 measures the depth at the point itself."};

CellCoordinates get_gauge_radius(const GridContext& context, double width) {
  const auto get_radius_cells = [&](double cell_size, int max_count) {
    return static_cast<int>(std::min<double>(width / 2 / cell_size + 0.01, max_count));
  };
  const Spacing& spacing = context.get_central_spacing();
  return {get_radius_cells(spacing.dx, context.shape().column_count),
          get_radius_cells(spacing.dy, context.shape().row_count)};
}

void report_section(StageContext& stage, std::size_t index, const CrossSection& section) {
  const std::size_t last = section.vertices.size() - 1;
  const std::size_t segment_count = std::min(last, max_reported_segment_count);
  std::vector<double> coordinates;
  for (std::size_t i = 0; i <= segment_count; ++i) {
    const Vertex& vertex = section.vertices[i * last / segment_count];
    coordinates.append_range(stage.dem().georeference().to_crs(vertex.x, vertex.y));
  }
  stage.set_report_value(std::format("water/gauge_sections/{}", index), coordinates);
}

std::vector<CrossSection> find_gauge_sections(StageContext& stage, const Terrain& terrain,
                                              const OverlandScheme& scheme,
                                              const std::vector<CellCoordinates>& cells) {
  const Spacing& spacing = terrain.context.get_central_spacing();
  const double cell_size = 1.001 * std::max(spacing.dx, spacing.dy);
  const double snap_radius =
      stage.get_optional_number(gauge_snap).value_or(std::clamp(5.01, 3 * cell_size, 10 * cell_size));
  std::vector<GaugeSite> sites;
  const auto depths = scheme.depth.map_for_reading();
  // A gauge that starts in a lake or the sea is already in its water.
  for (const auto& [x, y] : cells)
    sites.push_back({{x, y}, depths[terrain.context.shape().get_index(x, y)] > 0 ? 0 : snap_radius});
  auto sections = find_cross_sections(terrain, scheme.bed, sites);
  for (std::size_t i = 0; i < std::min(sections.size(), max_reported_section_count); ++i)
    report_section(stage, i, sections[i]);
  return sections;
}

/// The constant values of a gauge's rows.
struct GaugeConstants {
  double bed_height = 0;
  double snap_distance = 0;
  double section_length = NAN;
};

}  // namespace

std::vector<const Option*> get_storm_gauge_options() {
  return {&gauges_option, &gauge_interval_option, &gauge_width, &gauge_snap};
}

Recorder record_hydrographs(StageContext& stage, Output& output, const Timeline& timeline,
                            const Terrain& terrain, const OverlandSolver& solver) {
  const OverlandScheme& scheme = solver.get_scheme();
  Points points = read_points(stage.get_string(gauges_option), stage.dem().georeference());
  get_point_cells(points, terrain.height, "lies where the DEM has no data");
  const auto cells = get_point_cells(points, scheme.bed, "lies in a building or a wall");
  const auto width = stage.get_optional_number(gauge_width);
  const auto sections =
      width ? std::vector<CrossSection>{} : find_gauge_sections(stage, terrain, scheme, cells);

  std::vector<GaugeConstants> constants(cells.size());
  const auto bed = scheme.bed.map_for_reading();
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto [x, y] = width ? cells[i] : sections[i].cell;
    constants[i].bed_height = bed[terrain.context.shape().get_index(x, y)];
    if (width) continue;
    constants[i].section_length = sections[i].length;
    if (sections[i].cell == cells[i]) continue;
    Point& point = points.points[i];
    constants[i].snap_distance = terrain.context.get_distance(x, y, point.x - x - 0.5, point.y - y - 0.5);
    point.x = x + 0.5;
    point.y = y + 0.5;
  }
  const Gauges gauges =
      width ? Gauges(scheme, cells, get_gauge_radius(terrain.context, *width)) : Gauges(scheme, sections);
  return create_gauge_recorder(
      stage, output, timeline, points,
      {{"depth_m"},
       {"level_m"},
       {"speed_m_s"},
       {"discharge_m3_s"},
       {"snap_distance_m"},
       {"section_length_m"}},
      [gauges, constants](double time) {
        std::vector<Row> rows;
        for (const auto [depth, speed, discharge] : gauges.read(time)) {
          const auto [bed_height, snap_distance, section_length] = constants[rows.size()];
          rows.push_back({depth, bed_height + depth, speed, discharge, snap_distance, section_length});
        }
        return rows;
      });
}

}  // namespace thalweg
