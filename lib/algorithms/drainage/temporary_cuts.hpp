#pragma once

#include "algorithms/drainage/cuts.hpp"

namespace thalweg {

/// Lowers a grid in memory to some cuts, and restores it when destroyed. That saves the copy that
/// apply_cuts() makes, but every other user of the grid sees the cuts meanwhile.
class TemporaryCuts {
 public:
  TemporaryCuts(const GridContext& context, const Grid<float>& height, const Cuts& cuts);
  TemporaryCuts(const TemporaryCuts&) = delete;
  TemporaryCuts& operator=(const TemporaryCuts&) = delete;
  ~TemporaryCuts();

 private:
  GridContext context_;
  Grid<float> height_;
  Buffer<CellIndex> cells_;
  Buffer<float> original_heights_;
};

}  // namespace thalweg
