#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "presentation/finished_map.hpp"

namespace thalweg {

/// The parts of a map's network that its overview and charts show.
struct DrawnNetwork {
  using Vertex = std::array<float, 2>;  ///< In grid coordinates.
  using Vertices = std::vector<Vertex>;

  struct Reach {
    double area = 0;  ///< Contributing area in m².
    double slope = 0;
    bool is_on_water = false;
  };
  struct River {
    Vertices vertices;
    double width = 0;  ///< In millimetres on the map.
  };

  /// Reads the map's network file. Every list is empty if the map has none.
  explicit DrawnNetwork(const FinishedMap& map);

  std::vector<Reach> reaches;          ///< The reaches of largest area, for charts.
  std::int64_t total_reach_count = 0;  ///< The number of reaches in the entire network.

  // The features that cartography.hpp selects at the overview's scale.
  std::vector<River> rivers;
  std::vector<Vertices> shores;   ///< The outer and inner rings of all water bodies.
  std::vector<Vertices> divides;  ///< The rings of the main catchments.
  std::vector<Vertices> cuts;
  Vertices cut_rings;
  Vertices heads;
  Vertices outlets;
};

}  // namespace thalweg
