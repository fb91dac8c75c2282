#pragma once

#include "algorithms/channels/overfill.hpp"
#include "algorithms/channels/shores.hpp"

namespace thalweg {

/// The drainage target of each cell: the point at which its streamline first meets the network or a shore, or
/// ends.
struct DrainageTargets {
  /// 2 (i + 1) for the right bank of channel cell i, and one more for its left bank. The shore cells follow
  /// the channel cells in this numbering. Negative where the streamline ends elsewhere, and 0 outside.
  Grid<std::int32_t> target;
  Grid<float> distance;  ///< Metres along the streamline to the target; 0 on water.
  SpillableVector<ShoreCell> shores;

  /// Like Network::make_table(), followed by `get_shore_value(j)` for each shore cell j. The index of a
  /// target is half its value.
  template <class T, class GetChannelValue, class GetShoreValue>
  [[nodiscard]] Buffer<T> make_table(const GridContext& context, std::size_t channel_cell_count,
                                     const GetChannelValue& get_channel_value,
                                     const GetShoreValue& get_shore_value) const {
    return make_lookup_table<T>(context, channel_cell_count + shores.size(), [&](std::size_t i) -> T {
      return i < channel_cell_count ? get_channel_value(i) : get_shore_value(i - channel_cell_count);
    });
  }
};

/// Without `with_distances`, DrainageTargets::distance is empty.
DrainageTargets find_drainage_targets(const FlowField& field, const Network& network,
                                      const Progress& progress = ignore_progress, bool with_distances = true);

/// For each cell, the entry in `labels`, a Network::make_table(), for the channel cell that it drains to,
/// across water if need be. With `by_bank` it is negated on the left bank. It is 0 for land that reaches no
/// channel, and INT32_MIN for nodata.
Grid<std::int32_t> label_by_target(const FlowField& field, const DrainageTargets& targets,
                                   const Buffer<std::int32_t>& labels, bool by_bank = false);

/// The id of the basin of the reach that each cell drains to.
Grid<std::int32_t> draw_basins(const FlowField& field, const Network& network, const DrainageTargets& targets,
                               bool by_bank = false);

/// Metres along, and vertically down, the streamline to the channel or shore. Both are NaN where it meets
/// neither, and on the sea.
Grid<float> compute_channel_distance(const FlowField& field, const DrainageTargets& targets);
Grid<float> compute_height_above_channel(const Drainage& drainage, const Network& network,
                                         const DrainageTargets& targets, const Overfill& overfill = {});

/// The land that drains through a channel cell.
struct Catchment {
  double direct_area = 0;        ///< Square metres that meet the network in this cell.
  double area = 0;               ///< `direct_area` plus that of all channel cells upstream.
  bool has_edge_inflow = false;  ///< Whether water could enter it from beyond the edge of the data.
};

/// Returns a Catchment for each channel cell. Unlike the sweep's area, these areas never decrease downstream.
SpillableVector<Catchment> measure_catchments(const Drainage& drainage, const Network& network,
                                              const DrainageTargets& targets);

}  // namespace thalweg
