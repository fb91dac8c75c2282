#pragma once

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <string>
#include <vector>

#include "support/terrains.hpp"

namespace thalweg::testing {

/// Heights from a file of raw float32 rows, extended to any size by mirroring.
class MirroredHeights {
 public:
  MirroredHeights(const std::string& path, int column_count)
      : heights_(std::filesystem::file_size(path) / sizeof(float)), column_count_(column_count) {
    std::ifstream(path, std::ios::binary)
        .read(reinterpret_cast<char*>(heights_.data()),
              static_cast<std::streamsize>(heights_.size() * sizeof(float)));
  }

  [[nodiscard]] int column_count() const { return column_count_; }
  [[nodiscard]] int row_count() const { return static_cast<int>(heights_.size()) / column_count_; }
  double operator()(int x, int y) const {
    return heights_[static_cast<std::size_t>(mirror_index(y, row_count())) * column_count_ +
                    mirror_index(x, column_count_)];
  }

 private:
  static int mirror_index(int index, int length) {
    return index / length % 2 == 0 ? index % length : length - 1 - index % length;
  }

  std::vector<float> heights_;
  int column_count_;
};

/// Parses the arguments SIZE [HEIGHTS COLUMNS], and returns fractal terrain or the mirrored heights. If SIZE
/// exceeds COLUMNS, it adds the tilt and noise of the benchmark DEM.
inline Terrain make_benchmark_terrain(const std::vector<std::string>& arguments) {
  const int size = arguments.empty() ? 1024 : std::stoi(arguments[0]);
  if (arguments.size() < 2)
    return make_terrain(size, size, [](int x, int y) { return 150 * sample_fractal_noise(1, x, y, 512); });
  const MirroredHeights heights(arguments[1], std::stoi(arguments.at(2)));
  return make_terrain(size, size, [&](int x, int y) {
    const double height = heights(x, y);
    // Uniform noise this wide has a standard deviation of 5 cm.
    return size > heights.column_count() ? height + 0.10 * x + 0.15 * y + 0.173 * sample_white_noise(1, x, y)
                                         : height;
  });
}

/// Returns the minimum wall-clock time of three calls of `job`.
template <class Job>
double measure_min_seconds(const Job& job) {
  double min_seconds = std::numeric_limits<double>::infinity();
  for (int repetition = 0; repetition < 3; ++repetition) {
    const auto start = std::chrono::steady_clock::now();
    job();
    min_seconds = std::min(min_seconds,
                           std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return min_seconds;
}

/// Calls `benchmark` with the command-line arguments, and returns the exit status.
inline int run_benchmark(void (*benchmark)(const std::vector<std::string>&), int argc, char** argv) {
  try {
    benchmark({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}

}  // namespace thalweg::testing
