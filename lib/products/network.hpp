#pragma once

#include "algorithms/channels/profiles.hpp"
#include "products/hillslopes.hpp"

namespace thalweg {

/// A profile for each reach of channel_stage.
extern const Stage<SpillableVector<ReachProfile>> profile_stage;

}  // namespace thalweg
