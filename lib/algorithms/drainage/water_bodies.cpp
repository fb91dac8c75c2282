#include "algorithms/drainage/water_bodies.hpp"

#include <algorithm>

namespace thalweg {

std::int32_t WaterBodies::find_id(int x, int y) const {
  const auto run = std::ranges::upper_bound(
      runs, std::pair(y, x), {}, [](const PatchRun& other) { return std::pair(other.y, other.last); });
  return run != runs.end() && run->y == y && run->first <= x ? static_cast<std::int32_t>(run->patch) + 1 : 0;
}

}  // namespace thalweg
