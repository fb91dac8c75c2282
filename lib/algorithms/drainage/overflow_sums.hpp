#pragma once

#include "algorithms/drainage/depression_hierarchy.hpp"

namespace thalweg {

/// The area or the volume that reaches each node of a hierarchy, as overflow is added to leaves. It is a
/// Fenwick tree over the leaves in depth-first order, where the leaves of a node are consecutive.
class OverflowSums {
 public:
  /// `direct_inflows` is what reaches each node, its descendants included, before anything overflows.
  OverflowSums(const GridContext& context, const SpillableVector<NestedDepression>& nodes,
               SpillableVector<double> direct_inflows);

  [[nodiscard]] double get_inflow(std::uint32_t node) const;
  /// Adds `amount` to the receiver of `node`, if it has one.
  void add_overflow(std::uint32_t node, double amount);
  /// Adds all the inflow of `node` to its receiver.
  void pass_on_inflow(std::uint32_t node) { add_overflow(node, get_inflow(node)); }

 private:
  struct LeafRange {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  const SpillableVector<NestedDepression>& nodes_;
  SpillableVector<double> direct_inflows_;
  SpillableVector<LeafRange> ranges_;
  SpillableVector<double> partial_sums_;
};

/// The `catchment_area` of each of `nodes`.
SpillableVector<double> get_catchment_areas(const GridContext& context,
                                            const SpillableVector<NestedDepression>& nodes);

}  // namespace thalweg
