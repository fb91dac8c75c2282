#pragma once

#include "grid/grid_context.hpp"

namespace thalweg {

/// Returns the heads of the network of greatest total weight that is connected to the outlets, in no fixed
/// order. Each head has a fixed cost, and a channel with enough weight upstream always reaches its outlet.
///
/// The network follows `directions`. `weights` are from -1 to 1 per unit length, and `candidates` lists the
/// cells where they are positive. `evidence` positions each head on its path, and is NaN on water. All
/// lengths scale with `smoothing`, in metres.
SpillableVector<CellIndex> select_heads(const GridContext& context, const Grid<std::uint8_t>& directions,
                                        const SpillableVector<CellIndex>& candidates,
                                        const Grid<float>& weights, const Grid<float>& evidence,
                                        double smoothing);

}  // namespace thalweg
