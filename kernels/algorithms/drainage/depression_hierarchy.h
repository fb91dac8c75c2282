// The types of depression_hierarchy.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// A node of the hierarchy, for searches toward the root. Node 0 is the root, with a `spill` of infinity.
typedef struct NodeLink {
  float spill;
  uint32_t parent;
  uint32_t ancestor;  // A skew-binary jump pointer, which makes a search logarithmic (Myers 1983).
} NodeLink;

// How one basin joins the hierarchy.
typedef struct BasinLink {
  uint32_t leaf;  // The first node that the basin's water reaches, or 0 for none.
  float sill;     // The height that water in `leaf` must exceed to enter the basin.
} BasinLink;

// Sums for one node, without its descendants. Areas count units of 1 / `area_scale` square metres, and
// volumes count that unit times a metre.
typedef struct NodeSums {
  int64_t catchment_area;
  int64_t flooded_area;
  int64_t volume;      // Between those flooded cells and the node's spill height.
  int64_t water_area;  // The part of `flooded_area` that is a water body or a hole.
  int64_t node;
} NodeSums;

// One work-item of sum_depressions scans a square block of NODE_BLOCK_SIZE cells a side.
enum { NODE_BLOCK_SIZE = 64 };

SHARED_TYPES_END
