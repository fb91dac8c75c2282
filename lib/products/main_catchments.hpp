#pragma once

#include <cstdint>
#include <vector>

#include "algorithms/channels/profiles.hpp"
#include "algorithms/hillslopes/outlines.hpp"
#include "pipeline/output.hpp"

namespace thalweg {

/// Groups a network's basins into its main catchments: one for each river and each tributary that drains at
/// least 2 % of the network's area. They do not overlap, so there are at most 50.
class MainCatchments {
 public:
  MainCatchments(const Network& network, const SpillableVector<ReachProfile>& profiles);

  /// The `parents` of an Outlines of the basins. The catchments' labels follow the last reach's id.
  [[nodiscard]] const std::vector<std::int32_t>& get_parent_labels() const { return parent_labels_; }

  /// Writes the layer `main_catchments`. `outlines` must have been built with get_parent_labels().
  void write_layer(const Outlines& outlines, const Progress& progress, Output& output) const;

 private:
  struct MainCatchment {
    std::int32_t reach_id = 0;       ///< Its last reach.
    std::int32_t downstream_id = 0;  ///< The `reach_id` of the catchment that it drains into, or 0.
    double own_area = 0;             ///< In m², without the main catchments upstream.
    double total_area = 0;
  };

  std::vector<MainCatchment> catchments_;
  std::vector<std::int32_t> parent_labels_;
};

}  // namespace thalweg
