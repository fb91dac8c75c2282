#include "algorithms/drainage/height_sample.hpp"

#include <algorithm>
#include <cmath>

#include "grid/neighbours.hpp"

namespace thalweg {

float HeightSample::get_quantile(double fraction) const {
  if (heights.empty()) return NAN;
  const auto quantile =
      heights.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(heights.size() - 1));
  std::nth_element(heights.begin(), quantile, heights.end());
  return *quantile;
}

double HeightSample::get_deviation(float level) const {
  double square_sum = 0;
  for (const double height : heights) square_sum += (height - level) * (height - level);
  return std::sqrt(square_sum / static_cast<double>(heights.size()));
}

HeightSample sample_heights(const LevelRegions& regions, const PatchRuns& runs) {
  const Shape& shape = regions.context.shape();
  HeightSample sample{regions.context.make_vector<float>()};
  double square_sum = 0;
  double pair_count = 0;
  for (const PatchRun& run : runs) {
    sample.heights.append(get_run_cells(shape, regions.height, run));
    for (int x = run.first; x < run.last; ++x) {
      // Opposite neighbours are two cells apart, where interpolation no longer correlates their noise.
      const CellIndex cell = shape.get_index(x, run.y);
      for (const CellIndex step : {CellIndex{1}, CellIndex{shape.pitch}}) {
        const double difference = regions.height[cell + step] - regions.height[cell - step];
        if (std::isnan(difference)) continue;
        square_sum += difference * difference;
        ++pair_count;
      }
    }
  }
  sample.local_noise = std::sqrt(square_sum / (2 * std::max(pair_count, 1.0)));
  return sample;
}

HeightSample sample_rim(const LevelRegions& regions, std::uint32_t index) {
  const Shape& shape = regions.context.shape();
  HeightSample sample{regions.context.make_vector<float>()};
  regions.for_each_cell(regions.regions[index], [&](int x, int y) {
    for (int k = 0; k < 8; k += 2) {
      const CellIndex neighbour = get_neighbour_index(shape, shape.get_index(x, y), k);
      if (regions.labels[neighbour] != index + 1 && !std::isnan(regions.height[neighbour]))
        sample.heights.push_back(regions.height[neighbour]);
    }
  });
  return sample;
}

}  // namespace thalweg
