#pragma once

#include "algorithms/channels/drainage_targets.hpp"

namespace thalweg {

/// 1 on the divides between diverging streamlines, and 0 elsewhere, including nodata and the padding.
Grid<std::uint8_t> mark_ridges(const Drainage& drainage, const Network& network,
                               const DrainageTargets& targets);

/// Metres from divide to channel or shore along the streamline through each cell. NaN on channels and water,
/// and where the streamline leaves the data before it meets either.
Grid<float> compute_hillslope_length(const Drainage& drainage, const Accumulation& accumulation,
                                     const DrainageTargets& targets, const Grid<std::uint8_t>& ridges,
                                     const Progress& progress = ignore_progress);

/// 1 where the length from the divide equals the distance to the channel.
Grid<std::uint8_t> mark_midslopes(const GridContext& context, const DrainageTargets& targets,
                                  const Grid<float>& lengths);

/// Thins `marks` to lines one cell wide, with 255 for nodata.
Grid<std::uint8_t> thin_lines(const Drainage& drainage, const Grid<std::uint8_t>& marks);

}  // namespace thalweg
