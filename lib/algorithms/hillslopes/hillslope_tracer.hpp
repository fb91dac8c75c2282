#pragma once

#include <optional>
#include <vector>

#include "algorithms/hillslopes/watersheds.hpp"

namespace thalweg {

struct PathVertex {
  Vertex position;
  float level = 0;      ///< Metres.
  double distance = 0;  ///< Metres along the path from its source.
};

/// Follows a cell's streamline to the network, and keeps it inside the cell's watershed.
class HillslopeTracer {
 public:
  struct Trace {
    std::vector<PathVertex> vertices;  ///< Smoothed, without distances and without the channel cell.
    std::int32_t channel_index = 0;    ///< Where it meets the network.
  };

  HillslopeTracer(const Drainage& drainage, const DrainedNetwork& drained, const Watersheds& watersheds);

  /// `source` must have a positive label.
  [[nodiscard]] Trace trace_from(CellIndex source) const;

 private:
  struct Step {
    CellIndex cell = 0;
    Vertex position;  ///< Where the streamline enters `cell`.
  };

  /// The index in Network::cells of `cell`, if it is on the network.
  [[nodiscard]] std::optional<std::int32_t> find_channel_index(CellIndex cell) const;
  /// The steps to each receiver, with the streamline's own first.
  [[nodiscard]] std::vector<Step> list_next_steps(const Step& step) const;
  /// The steps from `source` to a channel cell with its label, or none if the search is abandoned.
  [[nodiscard]] std::vector<Step> search_steps(CellIndex source) const;

  const DrainedNetwork& drained_;
  const Watersheds& watersheds_;
  const Shape& shape_;
  HostView<const std::uint32_t> flows_;
  HostView<const std::uint8_t> receivers_;
  HostView<const float> levels_;
  HostView<const std::int32_t> targets_;
  HostView<const std::int32_t> labels_;
};

}  // namespace thalweg
