#pragma once

#include "algorithms/channels/network.hpp"
#include "products/channel_heads.hpp"

namespace thalweg {

extern const Stage<Network> channel_stage;

/// Returns whether `option` only changes how channels are split into reaches, and `product` does not depend
/// on that. channel_stage is shared, so it reads the option for such a product too.
bool is_unaffected_by_segmentation(const Product& product, const Option& option);

}  // namespace thalweg
