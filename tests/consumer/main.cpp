// Uses Thalweg as another program would: through its public headers, with no GDAL.
#include <cmath>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thalweg/job.hpp>
#include <vector>

namespace {

constexpr int row_count = 40;
constexpr int column_count = 31;
constexpr int middle_column = column_count / 2;
constexpr double cell_size = 2;

void check_condition(bool condition, const std::string& expectation) {
  if (!condition) throw std::runtime_error("expected " + expectation);
}

/// Returns a plane that descends to the south, folded into a valley along the middle column.
std::vector<float> create_heights(float side_rise_per_cell) {
  std::vector<float> heights;
  for (int y = 0; y < row_count; ++y) {
    for (int x = 0; x < column_count; ++x)
      heights.push_back(static_cast<float>(100 - y) +
                        side_rise_per_cell * static_cast<float>(std::abs(x - middle_column)));
  }
  return heights;
}

/// On a plane, a cell drains itself and the cells above it in its column.
void check_weighted_area() {
  const std::vector<float> heights = create_heights(0);
  const std::vector<int> weights(heights.size(), 3);
  thalweg::Settings settings;
  settings.set_array("weights", {thalweg::create_array_view(weights, row_count, column_count)});
  thalweg::Job job({.cells = thalweg::create_array_view(heights, row_count, column_count),
                    .cell_size = {{cell_size, cell_size}}},
                   settings);
  const thalweg::RasterArray area = job.compute_array("area");
  check_condition(area.row_count == row_count && area.column_count == column_count, "the DEM's shape");
  for (int y = 0; y < row_count; ++y) {
    const double expected = 3 * (y + 1) * cell_size * cell_size;
    const float actual = area.get_cells<float>()[y * column_count + middle_column];
    check_condition(std::abs(actual / expected - 1) < 1e-4,
                    "an area of " + std::to_string(expected) + ", not " + std::to_string(actual));
  }
}

void check_valley_network() {
  const std::vector<float> heights = create_heights(2);
  thalweg::Job job({.cells = thalweg::create_array_view(heights, row_count, column_count),
                    .geotransform = {{500000, cell_size, 0, 4000000, 0, -cell_size}},
                    .crs = "EPSG:32610"},
                   thalweg::Settings().set("channel-area", "500"));
  const thalweg::FeatureTable reaches = job.compute_features("network").at(0);
  check_condition(reaches.name == "reaches" && reaches.geometries.size() == 1, "one reach in one valley");
  check_condition(reaches.crs.find("UTM zone 10N") != std::string::npos, "the DEM's CRS");
}

}  // namespace

int main(int argument_count, char** arguments) {
  if (argument_count != 1 && argument_count != 3) {
    std::cerr << "usage: consumer [DEM OUTPUT_DIRECTORY]\n";
    return 2;
  }
  try {
    check_weighted_area();
    check_valley_network();
    if (argument_count == 1) return 0;
    thalweg::Job job(arguments[1]);
    for (const std::string& path : job.map(arguments[2])) std::cout << path << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
