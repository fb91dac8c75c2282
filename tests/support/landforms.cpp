#include "support/landforms.hpp"

#include <algorithm>
#include <cmath>

namespace thalweg::testing {
namespace {

/// Returns the height of a spiral channel that descends from the centre to a corner, between walls one cell
/// thick.
double get_spiral_height(int size, int x, int y) {
  const int ring = std::min({x, y, size - 1 - x, size - 1 - y});
  const bool is_dam = ring % 2 == 1 && x == ring && y == ring + 1;
  const bool is_gate = ring % 2 == 0 && x == ring && y == ring + (ring == 0 ? 1 : 2);
  const double cell_count = static_cast<double>(size) * size;
  if (ring % 2 == 0 ? !is_gate : is_dam) return cell_count;
  const int side = size - 1 - 2 * ring;
  const int u = x - ring;
  const int v = y - ring;
  const double outer_path_length = (cell_count - (side + 1.0) * (side + 1)) / 2;
  if (is_gate) return ring == 0 ? 0.5 : outer_path_length + 1;
  return outer_path_length + 1 + (u >= v ? u + v : 4 * side - u - v);
}

}  // namespace

CellFunction make_valley(int size) {
  return [size](int x, int y) { return 0.1 * (size - 1 - y) + std::abs(x - size / 2); };
}

Terrain make_random_terrain(unsigned seed, int max_size) {
  const auto get_random = [seed](int index) { return sample_white_noise(seed, -1, index); };
  const double noise_amplitude = get_random(0) < 0.4 ? 4 * get_random(1) : 0;
  const double height_step = get_random(2) < 0.5 ? 2 * get_random(3) + 0.05 : 0;
  const double hole_fraction = get_random(4) < 0.3 ? 0.1 * get_random(5) : 0;
  const double mask_threshold = get_random(6) < 0.3 ? 0.4 : 0;
  const double min_height = get_random(7) < 0.2 ? 0 : -100;
  const auto height = [=](int x, int y) -> double {
    if (sample_white_noise(seed + 1000, x, y) < hole_fraction ||
        sample_fractal_noise(seed + 2000, x, y, 16) < mask_threshold)
      return NAN;
    const double z = 20 * sample_fractal_noise(seed, x, y, max_size / 3.0) - 8 +
                     noise_amplitude * sample_white_noise(seed, x, y);
    return std::max(min_height, height_step > 0 ? std::round(z / height_step) * height_step : z);
  };
  return make_terrain(1 + static_cast<int>(get_random(8) * max_size),
                      1 + static_cast<int>(get_random(9) * max_size), height,
                      get_random(10) < 0.3 ? make_rectangular_spacing(2, 3) : Spacing{});
}

std::vector<std::pair<std::string, CellFunction>> list_hard_terrains(int size) {
  return {
      {"white noise", [](int x, int y) { return 100 + 10 * sample_white_noise(7, x, y); }},
      {"one flat", [](int, int) { return 100; }},
      {"spiral", [size](int x, int y) { return get_spiral_height(size, x, y); }},
      {"level spiral",
       [size](int x, int y) { return get_spiral_height(size, x, y) < 1.0 * size * size ? 100 : 200; }},
      {"checkerboard", [](int x, int y) { return 100 + (x + y) % 2; }},
      {"nested bowls",
       [size](int x, int y) {
         double z = 100;
         for (int wavelength = 16; wavelength <= size; wavelength *= 4) {
           z += std::hypot(x % wavelength - wavelength / 2, y % wavelength - wavelength / 2) * 0.1;
         }
         return z;
       }},
  };
}

}  // namespace thalweg::testing
