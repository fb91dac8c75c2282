#pragma once

#include <optional>

#include "algorithms/channels/drainage_targets.hpp"

namespace thalweg {

/// A network, and the land that drains to each of its cells.
struct DrainedNetwork {
  Network network;
  DrainageTargets targets;
  SpillableVector<Catchment> catchments;
  std::optional<RowRange> window_rows;  ///< If set, only cells in these rows have a target.
};

DrainedNetwork drain_to_network(const Drainage& drainage, Network network,
                                const Progress& progress = ignore_progress);

/// Metres from `point` to the centre of `cell`.
double get_distance_to_cell(const GridContext& context, Vertex point, CellIndex cell);

struct PourPoint {
  Vertex position;           ///< The centre of the cell that it was snapped to.
  double snap_distance = 0;  ///< Metres that snapping moved it.
  double area = 0;           ///< Square metres, nested watersheds included.
  bool has_edge_inflow = false;
  std::int32_t downstream = 0;     ///< The id of the next point downstream, or 0.
  std::int32_t label = 0;          ///< Its own id, or that of an earlier point in the same cell.
  std::int32_t channel_index = 0;  ///< Its cell's index in Network::cells.
};

/// A further cell of the network whose flow is led to a pour point, as a ditch leads it to a culvert.
struct MergedOutlet {
  CellIndex cell = 0;
  std::size_t point_index = 0;
};

struct Watersheds {
  std::vector<PourPoint> points;                 ///< Ids count from 1.
  Grid<std::int32_t> labels;                     ///< The first point downstream of each cell, or 0.
  SpillableVector<std::int32_t> channel_labels;  ///< The same for each of Network::cells.
  std::vector<std::int32_t> upstream_first;      ///< The labels in use, each before the one downstream of it.
  RowRange rows;  ///< Holds every positive label, and the next row of the grid below the last one.

  /// Calls `merge(downstream_label, label)` so that values indexed by label come to cover nested watersheds.
  template <class Merge>
  void merge_downstream(const Merge& merge) const {
    for (const std::int32_t label : upstream_first) {
      if (const std::int32_t downstream = points[label - 1].downstream) merge(downstream, label);
    }
  }
};

/// Returns a context whose kernels cover only Watersheds::rows, or more in a tiled job.
GridContext restrict_to_labelled_rows(const GridContext& context, const Watersheds& watersheds);

/// `cells` are the snapped `points`, and must all lie on the network. Each of `merged_outlets` must
/// drain less than its point.
Watersheds delineate_watersheds(const Drainage& drainage, const DrainedNetwork& drained,
                                const std::vector<Vertex>& points, const SpillableVector<CellIndex>& cells,
                                const std::vector<MergedOutlet>& merged_outlets = {});

}  // namespace thalweg
