#pragma once

#include "algorithms/channels/tracing.hpp"
#include "products/drainage.hpp"

namespace thalweg {

/// The cells where channels start: chosen automatically, by the option `channel-area`, or from the option
/// `heads`.
extern const Stage<TraceRequest> heads_stage;

}  // namespace thalweg
