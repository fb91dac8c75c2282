#pragma once

#include "algorithms/hillslopes/watersheds.hpp"
#include "io/table/table.hpp"
#include "pipeline/stage.hpp"

namespace thalweg {

/// The watersheds of the user's points or road crossings.
struct Catchments {
  DrainedNetwork drained;
  Watersheds watersheds;
  Table attributes;                ///< The input's, with a row for each pour point.
  std::vector<bool> is_ambiguous;  ///< Whether each point has a rival stream.
};

/// The stages and options that delineate_catchments() reads.
Dependencies get_catchment_dependencies();

bool has_crossings(const StageContext& stage);

/// Rejects points together with crossings.
void check_catchment_options(const StageContext& stage, Layout& layout);

Catchments delineate_catchments(StageContext& stage, const Progress& progress);

}  // namespace thalweg
