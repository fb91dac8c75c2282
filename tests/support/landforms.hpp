#pragma once

#include <string>

#include "support/terrains.hpp"

namespace thalweg::testing {

/// Returns the heights of a V-shaped valley of `size` x `size` cells that drains to the middle of the last
/// row.
CellFunction make_valley(int size);

/// Returns a terrain of at most `max_size` columns and rows. `seed` decides whether it has noise, quantised
/// heights, nodata holes, an irregular nodata boundary, a sea and rectangular cells.
Terrain make_random_terrain(unsigned seed, int max_size);

/// Returns the names and heights of surfaces that are worst cases for drainage algorithms.
std::vector<std::pair<std::string, CellFunction>> list_hard_terrains(int size);

}  // namespace thalweg::testing
