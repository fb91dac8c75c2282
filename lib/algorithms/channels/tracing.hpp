#pragma once

#include <vector>

#include "algorithms/fields/tubes.hpp"

namespace thalweg {

/// A cell of the channel network.
struct ChannelLink {
  CellIndex cell = 0;
  std::int32_t next = -1;      ///< The index of the link downstream, or -1 at an outlet.
  std::uint8_t direction = 0;  ///< The neighbour that it drains to, or SINK.
};

struct TraceRequest {
  /// Cells from which a channel starts, unless it is a stub or runs beside another.
  SpillableVector<CellIndex> seed_cells;
  double min_length = 0;  ///< Metres; shorter first-order channels are stubs.
  /// Metres. A short branch whose head lies this near to a longer channel is in the same valley, and is also
  /// a stub.
  double clearance = 0;
  SpillableVector<CellIndex> pinned_cells;  ///< Cells that are always on the network, even as stubs.
};

/// Links the channels cell to cell, one cell wide, without gaps, crossings or parallel duplicates.
///
/// The longest path is added first, with its corners and hairpins cut. Each shorter one runs until it touches
/// the network. The result holds these paths one after another, each from its head downstream.
///
/// Paths cross lakes and wide rivers, but only a river's centreline and a pinned cell's path start on water.
/// A seed on water, or within `min_length` upstream of it, moves to the first land cell below that water
/// body.
SpillableVector<ChannelLink> trace_channels(const Drainage& drainage, const Accumulation& accumulation,
                                            const TraceRequest& request);

}  // namespace thalweg
