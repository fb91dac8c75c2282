#pragma once

#include <functional>
#include <span>

#include "grid/terrain.hpp"

namespace thalweg {

/// How visit_tiles_until_stable() traverses a tiled DEM.
struct TilePasses {
  /// Tiles start at multiples of this many rows, which must divide the job's tile height. If it is less than
  /// that height, each tile is centred on its first active strip, so that a river that winds along the border
  /// between two tiles of one pass lies inside one tile of the next.
  int strip_row_count = 0;
  bool starts_upward = false;
};

/// Visits the tiles that have active rows, in passes that alternate down and up the DEM, until none is left.
/// `visit` updates the state that `is_active` reads. One process visits a tile at a time, so that the next
/// tile sees the result; a cluster gets all the tiles of a pass in one call. A job in memory has one tile.
void visit_tiles_until_stable(const GridContext& context, const TilePasses& passes,
                              const std::function<bool(RowRange)>& is_active,
                              const std::function<void(std::span<const RowRange>)>& visit);

/// The same passes over the fixed tiles of split_into_tiles(), which the callbacks identify by index.
void visit_tiles_until_stable(const GridContext& context, const std::function<bool(std::size_t)>& is_active,
                              const std::function<void(std::span<const std::size_t>)>& visit);

}  // namespace thalweg
