#pragma once

#include <vector>

#include "parameters.hpp"

namespace thalweg::sample {

/// A drainage tree on a square mesh whose nodes are displaced at random, so that it prefers no direction. The
/// nodes of the last row lie on the south edge, and are the outlets.
struct DrainageMesh {
  struct Node {
    Position position;
    int receiver = -1;  ///< -1 at an outlet.
    double area = 0;    ///< The contributing area in m².
  };

  int size;                 ///< Nodes along each side.
  double spacing;           ///< Metres.
  std::vector<Node> nodes;  ///< In rows from the north.
};

/// Returns a mesh, with about four nodes per valley spacing, that is near the steady state of stream power:
/// each node drains by steepest descent on the heights that the slope law gives the tree.
DrainageMesh evolve_drainage_mesh(const LandscapeParameters& parameters);

}  // namespace thalweg::sample
