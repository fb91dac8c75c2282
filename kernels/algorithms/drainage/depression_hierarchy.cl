// Measures nested depressions, in integers so that the sums do not depend on the order of cells.
#pragma once
#include "algorithms/drainage/depression_hierarchy.h"
#include "algorithms/drainage/depressions.h"
#include "algorithms/drainage/surface.h"
#include "common/neighbours.cl"
#include "execution/marks.cl"
#include "execution/prefetch.cl"

#define NODE_CACHE_BITS (DEVICE_IS_CPU ? 7 : 3)
// Metres. Keeps the volume of 2^33 cells within 64 bits.
#define MAX_SUMMED_DEPTH 16000.0f

// The first of `node` and its ancestors that spills above `level`.
INLINE uint find_flooding_node(global const NodeLink* nodes, uint node, float level) {
  while (node != 0 && nodes[node].spill <= level)
    node = nodes[nodes[node].ancestor].spill <= level ? nodes[node].ancestor : nodes[node].parent;
  return node;
}

INLINE void append_node_sums(const NodeSums* entry, global NodeSums* sums, uint capacity,
                             global uint* count) {
  if (entry->node == 0) return;
  const uint slot = atomic_inc(count);
  if (slot < capacity) sums[slot] = *entry;
}

// The entry of `node` in a direct-mapped cache. An entry that it evicts is appended to `sums`.
INLINE NodeSums* get_cached_sums(NodeSums* cache, uint node, global NodeSums* sums, uint capacity,
                                 global uint* count) {
  NodeSums* entry = cache + (node * 0x9e3779b1 >> (32 - NODE_CACHE_BITS));
  if (entry->node == node) return entry;
  append_node_sums(entry, sums, capacity, count);
  *entry = (NodeSums){0, 0, 0, 0, node};
  return entry;
}

// Adds each cell to the catchment of its leaf, and to the pond of the smallest depression that floods it.
// `area_scale` converts square metres to the units of NodeSums. A node can be listed many times.
kernel void sum_depressions(Shape shape, global const Spacing* spacings, float area_scale,
                            global const float* height, global const uchar* cover, global const Lake* lakes,
                            global const uint* basins, global const BasinLink* links,
                            global const NodeLink* nodes, global NodeSums* sums, uint capacity,
                            global uint* count) {
  const int left = get_global_id(0) * NODE_BLOCK_SIZE,
            top = shape.interior_rows.top + get_global_id(1) * NODE_BLOCK_SIZE;
  if (left >= shape.column_count) return;
  NodeSums cache[1 << NODE_CACHE_BITS];
  for (int i = 0; i < 1 << NODE_CACHE_BITS; ++i) cache[i].node = 0;
  const int right = min(left + NODE_BLOCK_SIZE, shape.column_count),
            bottom = min(top + NODE_BLOCK_SIZE, shape.interior_rows.bottom);
  for (int y = top; y < bottom; ++y) {
    const CellIndex row = get_cell_index(shape, 0, y), ahead = row + PREFETCH_ROW_COUNT * shape.pitch + left;
    prefetch_range(basins + ahead, sizeof(uint) * NODE_BLOCK_SIZE);
    prefetch_range(height + ahead, sizeof(float) * NODE_BLOCK_SIZE);

    for (int x = left, end; x < right; x = end) {
      // The cells from x to `end` share their spacing.
      end = min(min(((x >> shape.spacing_shift) + 1) << shape.spacing_shift, right), x + MATCH_COUNT);
      const int area = (int)(get_spacing(shape, spacings, x, y).area * area_scale + 0.5f);
      const CellIndex first = row + x;
      DECLARE_MATCHES(starts, i, end - x, basins[first + i] != basins[first + i - 1]);
      DECLARE_MATCHES(counted, i, end - x, cover[first + i] != COVER_HOLE);
      EACH_RUN (start, run, starts) {
        const uint basin = basins[first + start];
        const BasinLink link = links[basin];
        if (link.leaf == 0) continue;
        get_cached_sums(cache, link.leaf, sums, capacity, count)->catchment_area +=
            (long)area * popcount(counted & run);
        const float level = lakes[basin].level;
        DECLARE_MATCHES(flooded, i, end - x, height[first + i] < level);
        EACH_MATCH (i, flooded & run) {
          const CellIndex cell = first + i;
          const uint node = find_flooding_node(nodes, link.leaf, max_float(height[cell], link.sill));
          if (node == 0) continue;
          NodeSums* entry = get_cached_sums(cache, node, sums, capacity, count);
          entry->flooded_area += area;
          entry->volume += (int)(min_float(nodes[node].spill - height[cell], MAX_SUMMED_DEPTH) * area + 0.5f);
          entry->water_area += cover[cell] == COVER_LAND ? 0 : area;
        }
      }
    }
  }
  for (int i = 0; i < 1 << NODE_CACHE_BITS; ++i) append_node_sums(cache + i, sums, capacity, count);
}
