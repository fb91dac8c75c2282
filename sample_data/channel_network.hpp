#pragma once

#include <vector>

#include "drainage_mesh.hpp"

namespace thalweg::sample {

struct ChannelVertex {
  Position position;
  int downstream;  ///< The index of the next vertex, or -1 at an outlet.
  double area;     ///< The contributing area in m².
  double chi = 0;
  double height = 0;  ///< Metres above base level.
};

/// Smooth channels. Each vertex comes after the one downstream of it.
using ChannelNetwork = std::vector<ChannelVertex>;

/// Draws smooth channels along the paths of `mesh`, with their heads `valley_spacing` from larger channels.
ChannelNetwork extract_channels(const DrainageMesh& mesh, const LandscapeParameters& parameters);

/// Accumulates `inflow_areas`, one per vertex in m², and removes the vertices that drain less than
/// `min_area`.
void assign_areas(ChannelNetwork& network, const std::vector<double>& inflow_areas, double min_area);

/// Integrates chi upstream from the outlets, and sets the heights from it.
void assign_heights(ChannelNetwork& network, const SlopeLaw& slope_law);

std::vector<Position> find_heads(const ChannelNetwork& network);

/// Returns the positions where channels pass through `height`.
std::vector<Position> find_height_crossings(const ChannelNetwork& network, double height);

}  // namespace thalweg::sample
