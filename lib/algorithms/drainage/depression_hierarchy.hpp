#pragma once

#include <array>
#include <cstdint>

#include "algorithms/drainage/depression_hierarchy.h"
#include "algorithms/drainage/depressions.hpp"

namespace thalweg {

/// A depression filled to its spill height: a leaf around one pit, or two children that spill into each
/// other and the water above them. Indices refer to the hierarchy, where 0 means none. Areas are square
/// metres on the ground, and all measures include the children.
struct NestedDepression {
  std::uint32_t parent = 0;
  std::array<std::uint32_t, 2> children{};  ///< The deeper one is first.
  /// The leaf that its overflow reaches first, or 0 if that is the outside or a kept depression.
  std::uint32_t receiver = 0;
  std::uint32_t basin = 0;    ///< The basin of its deepest pit, an index in SpillTree::pits.
  std::uint32_t pass = 0;     ///< Where it spills, an index in SpillTree::passes.
  float spill = 0;            ///< Metres.
  double catchment_area = 0;  ///< What drains to it without passing through another node of the hierarchy.
  double flooded_area = 0;
  double water_area = 0;  ///< The part of `flooded_area` that is a water body or a hole.
  double volume = 0;      ///< Cubic metres.
};

/// Nested depressions (Barnes, Callaghan and Wickert 2020).
struct DepressionHierarchy {
  /// In the order in which they spill, after a placeholder at index 0. So children precede their parent, and
  /// a node with no parent follows its receiver.
  SpillableVector<NestedDepression> nodes;
  SpillableVector<BasinLink> basin_links;  ///< Indexed by basin. Empty if `nodes` has only the placeholder.
  float area_scale = 0;  ///< Converts square metres to the integer units in which cells were summed.
};

/// Measures the overflowing depressions that are deeper than `min_depth` metres. Each shallower one counts as
/// part of the catchment that it spills into, and of any pond that covers it.
DepressionHierarchy measure_depressions(const Surface& surface, const Depressions& depressions,
                                        double min_depth);

/// The tree of `hierarchy`, as kernels search it.
SpillableVector<NodeLink> link_nodes(const GridContext& context,
                                     const SpillableVector<NestedDepression>& hierarchy);

}  // namespace thalweg
