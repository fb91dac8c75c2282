#pragma once

#include "algorithms/fields/tubes.hpp"

namespace thalweg {

/// Erases from `seed_cells`, the cells that drain `min_area` square metres or more, those that only reach it
/// with flow that has split off another such cell. The arm of a river around a bar is then no tributary.
void erase_distributary_seeds(const FlowField& field, const Accumulation& accumulation, double min_area,
                              SpillableVector<CellIndex>& seed_cells);

}  // namespace thalweg
