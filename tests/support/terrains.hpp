#pragma once

#include <functional>

#include "grid/terrain.hpp"

namespace thalweg::testing {

/// Returns the device whose index is in THALWEG_TEST_DEVICE, or else the first device.
const Device& get_test_device();

/// A copy of a grid's cells in host memory, in row-major order without padding.
template <class T>
struct HostGrid {
  int column_count;
  int row_count;
  std::vector<T> values;

  explicit HostGrid(const Grid<T>& grid)
      : column_count(grid.shape().column_count), row_count(grid.shape().row_count) {
    const auto view = grid.map_for_reading();
    for (int y = 0; y < row_count; ++y) {
      const auto row = view.subspan(grid.shape().get_index(0, y), column_count);
      values.append_range(row);
    }
  }
  const T& operator()(int x, int y) const {
    return values.at(static_cast<std::size_t>(y) * column_count + x);
  }
};

using CellFunction = std::function<double(int x, int y)>;

/// Returns a grid of `value(x, y)`, with NaN in its padding.
Grid<float> make_grid(const GridContext& context, const CellFunction& value);

Terrain make_terrain(int column_count, int row_count, const CellFunction& height, const Spacing& spacing = {},
                     const Device& device = get_test_device(),
                     std::shared_ptr<const Tiling> tiling = nullptr);

/// Returns a uniform pseudorandom value in [0, 1), which is the same on every platform.
double sample_white_noise(unsigned seed, int x, int y);

/// Returns value noise in [0, 1), summed over octaves with wavelengths from `wavelength` cells down to 2.
double sample_fractal_noise(unsigned seed, int x, int y, double wavelength);

/// Returns the value below which `fraction` of `values` lie.
double get_quantile(std::vector<double> values, double fraction);

}  // namespace thalweg::testing
