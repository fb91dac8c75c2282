// Terrains and measurements for the tests of storms and waves.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "algorithms/water/solver.hpp"
#include "support/terrains.hpp"
#include "support/test_selection.hpp"

namespace thalweg::testing {

constexpr double mm_per_h = 1e-3 / 3600;

/// A closed-form test, whose parameter is the height by which its bed is raised.
class RaisedBedTest : public ::testing::TestWithParam<double> {
 protected:
  static Terrain make_raised_terrain(int column_count, int row_count, float cell_size,
                                     const CellFunction& bed) {
    return make_terrain(
        column_count, row_count, [&](int x, int y) { return GetParam() + bed(x, y); },
        make_rectangular_spacing(cell_size, cell_size));
  }
};

inline void record_property(const char* name, double value) {
  ::testing::Test::RecordProperty(name, std::to_string(value));
}

inline float get_level_at(const Solver& solver, int x, int y) {
  return solver.get_level().read_element(solver.get_level().shape().get_index(x, y));
}

/// Returns the minimum and maximum of the values that are not NaN.
inline std::pair<float, float> find_range(const Grid<float>& grid) {
  auto values = HostGrid(grid).values;
  std::erase_if(values, [](float value) { return std::isnan(value); });
  const auto [min_value, max_value] = std::ranges::minmax(values);
  return {min_value, max_value};
}

/// Returns a multiple of 1/1024 m, which a float represents exactly at 3000 m too.
inline double get_rough_bed_height(int x, int y) {
  return std::round(1024 * (8 * sample_white_noise(1, x, y) - 6)) / 1024;
}

/// Returns a terrain with cliffs, pits, nodata, and cell sizes that vary by row and by block of columns.
inline Terrain make_irregular_terrain(int column_count, int row_count) {
  Shape shape(column_count, row_count);
  shape.spacing_shift = 4;
  std::vector<Spacing> spacings;
  for (int y = 0; y < row_count; ++y) {
    for (int block = 0; block < shape.spacing_block_count(); ++block) {
      spacings.push_back(make_rectangular_spacing(static_cast<float>(1 + 0.004 * y + 0.001 * block), 1.5F));
    }
  }
  const GridContext context(get_test_device(), shape, spacings);
  return {context, make_grid(context, [](int x, int y) {
            return sample_white_noise(2, x, y) < 0.05
                       ? NAN
                       : 3000 + 4 * sample_fractal_noise(3, x, y, 16) + (x / 5 + y / 7) % 2 * 6;
          })};
}

}  // namespace thalweg::testing
