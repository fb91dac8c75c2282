#include "products/storm_inflows.hpp"

#include "products/feature_columns.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// Returns each point's constant discharge from its own attribute, in m³/s.
std::vector<double> read_discharge_field(const Points& points, const std::string& path) {
  Table table{.fields = points.fields};
  for (const Point& point : points.points) table.rows.push_back(point.attributes);
  std::vector<QuantityColumn> columns;
  for (const Field& field : table.fields) columns.push_back({columns.size(), field.name});
  const auto column = find_quantity_column(columns, Quantity::discharge, path);
  if (!column) {
    throw Error(points.points.front().name + " has no discharge",
                "give it a field \"discharge\" in m³/s, or use " + Message::option(hydrograph.name));
  }
  return read_quantity_column(table, *column, Quantity::discharge, path);
}

/// Returns the discharge through time of each point, in m³/s.
std::vector<TimeSeries> read_discharges(StageContext& stage, const Timeline& timeline, const Points& points) {
  std::vector<TimeSeries> discharges;
  if (const auto number = stage.get_optional_number(hydrograph)) {
    discharges.assign(points.points.size(), TimeSeries(*number));
  } else if (const TimeTable* table = timeline.find_table(hydrograph)) {
    std::vector<NamedRow> rows;
    for (const Point& point : points.points) rows.push_back({point.name, point.attributes});
    for (const QuantityColumn& column :
         select_feature_columns(hydrograph, *table, Quantity::discharge, points.fields, rows)) {
      discharges.push_back(timeline.create_series(stage, hydrograph,
                                                  table->read_values(column, Quantity::discharge),
                                                  TimeSeries::Interpolation::interpolate));
    }
  } else if (stage.has_option(hydrograph)) {
    throw Error(Message::option(hydrograph.name) + " must be a number or a table, and " +
                stage.get_string(hydrograph) + " is a raster");
  } else {
    for (const double discharge : read_discharge_field(points, stage.get_string(inflow)))
      discharges.emplace_back(discharge);
  }
  return discharges;
}

}  // namespace

const Option inflow{
    .name = "inflow",
    .title = "Inflow points",
    .kind = OptionKind::points,
    .help = "Where streams enter. Each brings the --hydrograph, or else its field \"discharge\"."};

const Option hydrograph{.name = "hydrograph",
                        .title = "Inflow discharge",
                        .kind = OptionKind::number_or_file,
                        .unit = "m³/s",
                        .minimum = 0,
                        .maximum = 1e7,
                        .help =
                            "A number, or a table of times and discharges: one column for all the points, or "
                            "one named after each."};

std::vector<Inflow> read_inflows(StageContext& stage, const Timeline& timeline, const Terrain& terrain,
                                 const Grid<float>& open_ground) {
  if (!stage.has_option(inflow)) return {};
  const Points points = read_points(stage.get_string(inflow), stage.dem().georeference());
  get_point_cells(points, terrain.height, "lies where the DEM has no data");
  const auto sites = get_point_cells(points, open_ground, "lies in a building or a wall");
  auto discharges = read_discharges(stage, timeline, points);
  std::vector<Inflow> inflows;
  inflows.reserve(sites.size());
  for (std::size_t i = 0; i < sites.size(); ++i) inflows.push_back({sites[i], std::move(discharges[i])});
  return inflows;
}

}  // namespace thalweg
