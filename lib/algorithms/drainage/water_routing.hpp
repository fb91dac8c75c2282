#pragma once

#include "algorithms/drainage/surface.hpp"

namespace thalweg {

/// Replaces the `directions` of each lake and river with links that merge along its middle and reach one
/// exit, or one SINK if it has no outflow. Where the water is not level, `filled` is lowered so
/// that it never rises along those links.
void route_across_water(const Surface& surface, const Grid<float>& filled,
                        const Grid<std::uint8_t>& directions);

}  // namespace thalweg
