#pragma once

#include <functional>

#include "algorithms/streamlines/lines.hpp"

namespace thalweg {

/// One direction in which each seed is traced.
struct LineDirection {
  TracingField field;
  LineSettings settings;
};

struct LineSeeds {
  std::size_t count = 0;
  std::function<LinePoint(std::size_t index)> get_seed;  ///< It may be called on another thread.
  bool skips_sea_and_nodata = false;
};

using LineConsumer = std::function<void(std::size_t seed_index, std::size_t direction_index, const Line&)>;

/// Traces any number of seeds in bounded memory, and calls `consume` in order of seed and then of direction.
/// `consume` and `progress` run on the calling thread, while the next lines are traced on others.
void stream_lines(std::vector<LineDirection> directions, const HostView<const float>& level,
                  const LineSeeds& seeds, const LineConsumer& consume, const Progress& progress);

}  // namespace thalweg
