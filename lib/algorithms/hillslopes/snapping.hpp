#pragma once

#include <optional>
#include <vector>

#include "algorithms/hillslopes/watersheds.hpp"
#include "grid/cell_set.hpp"

namespace thalweg {

/// Whether `area` is near enough to `expected_area` to be the same catchment.
bool matches_expected_area(double area, double expected_area);

/// A cell that a pour point could move to.
struct SnapCandidate {
  CellIndex cell = 0;
  double distance = 0;  ///< Metres from the point to the stream, or to the shore of a water body.
  double area = 0;      ///< Square metres that drain through `cell`.
  /// Equal along a channel, until it meets one of at least half its size. Negative off the network.
  std::int32_t stream = -1;
};

struct Snap {
  SnapCandidate chosen;
  std::optional<SnapCandidate> rival;  ///< The likeliest other stream that the point could stand for.
};

/// Moves pour points to streams, by the rules in docs/methods.md. Safe to call from several threads.
class PourPointSnapper {
 public:
  /// If `drained` has only a network, the areas of channels are estimated from the sweep. That suffices to
  /// rank streams, but not to match an expected area.
  PourPointSnapper(const DrainedNetwork& drained, const Accumulation& accumulation, const WaterBodies& water);

  /// Searches within `radius` metres, for a catchment of `expected_area` square metres if that is known. The
  /// result is empty if there is only sea or nodata that near.
  [[nodiscard]] std::optional<Snap> snap_point(Vertex point, double radius,
                                               std::optional<double> expected_area) const;

 private:
  struct ChannelEntry {
    double area = 0;
    std::int32_t stream = -1;
  };

  [[nodiscard]] SnapCandidate make_candidate(CellIndex cell, double distance) const;
  [[nodiscard]] std::int32_t find_water_id(CellIndex cell) const;
  /// The cell that carries all the flow of the water body at `cell`: a lake's exit, or a river's centreline.
  [[nodiscard]] CellIndex find_water_outlet(CellIndex cell) const;
  [[nodiscard]] CellIndex find_centreline(CellIndex cell) const;
  /// Metres across the water body at `cell`, in the narrowest of four directions.
  [[nodiscard]] double measure_water_width(CellIndex cell) const;

  const GridContext& context_;
  const WaterBodies& water_;
  CellSet channel_cells_;
  SpillableVector<ChannelEntry> channel_entries_;  ///< By index in `channel_cells_`.
  HostView<const float> area_;
  HostView<const std::uint8_t> directions_;
};

}  // namespace thalweg
