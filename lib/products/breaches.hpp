#pragma once

#include "algorithms/drainage/cuts.hpp"
#include "pipeline/stage.hpp"

namespace thalweg {

/// Drainage burns these lines, and storms also read their sizes.
extern const Option culverts_option;

/// `options`, followed by those that read_cut_settings() reads.
std::vector<const Option*> append_cut_options(std::vector<const Option*> options);
CutSettings read_cut_settings(StageContext& stage);
void report_cuts(StageContext& stage, const Cuts& cuts);

/// Returns the square metres that drain through each of Cuts::breaches, from the grid `area`.
SpillableVector<float> measure_cut_areas(const GridContext& context, const Grid<float>& area,
                                         const Cuts& cuts);

/// The flow through one cut.
struct CutFlow {
  float area = 0;            ///< Square metres.
  bool is_reversed = false;  ///< Whether it runs from the cut's outlet to its inlet.
};

/// For each of Cuts::breaches.
extern const Stage<SpillableVector<CutFlow>> cut_flow_stage;

/// Writes the layer `breaches`. It needs drainage_stage and cut_flow_stage.
void write_breach_layer(StageContext& stage, Output& output);

}  // namespace thalweg
