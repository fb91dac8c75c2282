#pragma once

#include <cstdint>

#include "grid/patches.hpp"

namespace thalweg {

enum class WaterKind : std::uint8_t { lake, river, sea };

struct WaterBody {
  WaterKind kind = WaterKind::lake;
  float level = 0;  ///< Metres. For a river, the level at its lower end.
  double area = 0;  ///< Square metres.
};

/// Lakes, wide rivers and the sea. A body is eight-connected, and its id is its index plus 1.
struct WaterBodies {
  SpillableVector<WaterBody> bodies;
  SpillableVector<PatchRun> runs;  ///< In storage order. `patch` is the index in `bodies`.

  /// The id of the body at column x of row y, or 0 on land.
  [[nodiscard]] std::int32_t find_id(int x, int y) const;
};

}  // namespace thalweg
