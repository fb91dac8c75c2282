#pragma once

#include "algorithms/channels/drainage_targets.hpp"

namespace thalweg {

/// Metres of each cell above its channel in the same cross-section, over which a flood is level.
///
/// A streamline runs down the valley as well as across it, so `hand` includes part of the channel's own drop.
/// This subtracts the drop from the nearest channel cell upstream, up to half of `hand`. More would mean a
/// bed that is steeper than its banks, as on a fan, where no section confines the water.
Grid<float> compute_section_heights(const Network& network, const DrainageTargets& targets,
                                    const Grid<float>& hand);

}  // namespace thalweg
