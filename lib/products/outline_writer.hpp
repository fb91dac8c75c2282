#pragma once

#include "algorithms/hillslopes/outlines.hpp"
#include "io/vector/layer.hpp"

namespace thalweg {

/// Writes each batch of regions in order, while the other cores outline the next.
void write_outlines(const Outlines& outlines, const std::vector<std::int32_t>& labels,
                    const Progress& progress,
                    const std::function<void(std::size_t, const std::vector<Polygon>&)>& write);

}  // namespace thalweg
