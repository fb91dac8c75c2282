#include "support/terrains.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "platform/parallel.hpp"

namespace thalweg::testing {

const Device& get_test_device() {
  const char* index = std::getenv("THALWEG_TEST_DEVICE");
  // The device is never destroyed, because drivers may unload before static destructors run.
  static const auto* device =
      new Device(index != nullptr ? devices().at(std::stoul(index)) : describe_builtin_device());
  return *device;
}

Grid<float> make_grid(const GridContext& context, const CellFunction& value) {
  const Shape& shape = context.shape();
  auto grid = context.make_grid(std::numeric_limits<float>::quiet_NaN());
  const auto cells = grid.map_for_update();
  parallel_for_each(shape.row_count, [&](std::int64_t row) {
    const auto y = static_cast<int>(row);
    for (int x = 0; x < shape.column_count; ++x)
      cells[shape.get_index(x, y)] = static_cast<float>(value(x, y));
  });
  return grid;
}

Terrain make_terrain(int column_count, int row_count, const CellFunction& height, const Spacing& spacing,
                     const Device& device, std::shared_ptr<const Tiling> tiling) {
  const auto context =
      GridContext(device, Shape(column_count, row_count), spacing).with_tiling(std::move(tiling));
  return {context, make_grid(context, height)};
}

double sample_white_noise(unsigned seed, int x, int y) {
  // The SplitMix64 finaliser.
  std::uint64_t bits = (std::uint64_t{static_cast<unsigned>(x)} << 32 | static_cast<unsigned>(y)) +
                       (seed + std::uint64_t{1}) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return std::ldexp(static_cast<double>((bits ^ bits >> 31) >> 11), -53);
}

double sample_fractal_noise(unsigned seed, int x, int y, double wavelength) {
  const auto smoothstep = [](double t) { return t * t * (3 - 2 * t); };
  double sum = 0;
  for (int octave = 0; std::ldexp(wavelength, -octave) >= 2; ++octave) {
    const double u = std::ldexp(x / wavelength, octave);
    const double v = std::ldexp(y / wavelength, octave);
    const auto i = static_cast<int>(std::floor(u));
    const auto j = static_cast<int>(std::floor(v));
    const auto interpolate_row = [&](int lattice_row) {
      return std::lerp(sample_white_noise(seed * 32 + octave, i, lattice_row),
                       sample_white_noise(seed * 32 + octave, i + 1, lattice_row), smoothstep(u - i));
    };
    sum += std::ldexp(std::lerp(interpolate_row(j), interpolate_row(j + 1), smoothstep(v - j)), -octave - 1);
  }
  return sum;
}

double get_quantile(std::vector<double> values, double fraction) {
  const auto rank = static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), values.begin() + rank, values.end());
  return values.at(rank);
}

}  // namespace thalweg::testing
