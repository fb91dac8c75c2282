// The passes over cells for ponding and for the list of depressions. `height` is the ground without cuts.

// Without fused multiply-adds, every device rounds alike.
#pragma OPENCL FP_CONTRACT OFF

#include "algorithms/drainage/depression_hierarchy.cl"
#include "algorithms/drainage/ponding.h"
#include "execution/strips.cl"

kernel void find_max_runoff(Shape shape, global const float* runoff, global float* maxima) {
  DECLARE_ROW(shape);
  global const float* row = runoff + get_cell_index(shape, 0, y);
  float maximum = 0;
  for (int x = 0; x < shape.column_count; ++x) maximum = max_float(row[x], maximum);
  maxima[get_global_id(0)] = maximum;
}

// Sums `scale` times area, and times `pattern` if there is one, over the cells that receive runoff. Each sum
// is the `volume` of an entry whose `node` is the cell's leaf plus 1. A work-item scans a block of cells.
kernel void sum_runoff(Shape shape, global const Spacing* spacings, float scale, int has_pattern,
                       global const float* pattern, global const float* height, global const uchar* cover,
                       global const uint* basins, global const BasinLink* links, global NodeSums* sums,
                       uint capacity, global uint* count) {
  const int left = get_global_id(0) * NODE_BLOCK_SIZE,
            top = shape.interior_rows.top + get_global_id(1) * NODE_BLOCK_SIZE;
  if (left >= shape.column_count) return;
  NodeSums cache[1 << NODE_CACHE_BITS];
  for (int i = 0; i < 1 << NODE_CACHE_BITS; ++i) cache[i].node = 0;
  for (int y = top; y < min(top + NODE_BLOCK_SIZE, shape.interior_rows.bottom); ++y) {
    for (int x = left; x < min(left + NODE_BLOCK_SIZE, shape.column_count); ++x) {
      const CellIndex cell = get_cell_index(shape, x, y);
      if (is_nan(height[cell]) || cover[cell] == COVER_HOLE || cover[cell] == COVER_SEA) continue;
      const float amount =
          get_spacing(shape, spacings, x, y).area * scale * (has_pattern ? pattern[cell] : 1);
      get_cached_sums(cache, links[basins[cell]].leaf + 1, sums, capacity, count)->volume +=
          (int)(amount + 0.5f);
    }
  }
  for (int i = 0; i < 1 << NODE_CACHE_BITS; ++i) append_node_sums(cache + i, sums, capacity, count);
}

INLINE bool is_in_shore_range(ShoreRange range, float height) {
  return (height >= range.bottom) & (height < range.top);
}

// Lists the cells that are in their basin's entry of `ranges`.
kernel void list_shore_samples(Shape shape, global const Spacing* spacings, float area_scale,
                               global const float* height, global const uint* basins,
                               global const ShoreRange* ranges, global ShoreSample* samples, uint capacity,
                               global uint* count) {
  DECLARE_ROW(shape);
  const CellIndex start = get_cell_index(shape, 0, y);
  uint sample_count = 0;
  for (int x = 0; x < shape.column_count; ++x)
    sample_count += is_in_shore_range(ranges[basins[start + x]], height[start + x]);
  uint slot = atomic_add(count, sample_count);
  const uint end = min(slot + sample_count, capacity);
  for (int x = 0; slot < end && x < shape.column_count; ++x) {
    const ShoreRange range = ranges[basins[start + x]];
    if (!is_in_shore_range(range, height[start + x])) continue;
    const int area = (int)(get_spacing(shape, spacings, x, y).area * area_scale + 0.5f);
    samples[slot++] = (ShoreSample){height[start + x], area, range.pond};
  }
}

// `levels` is indexed by basin.
kernel void compute_pond_depth(Shape shape, global const float* height, global const uchar* cover,
                               global const uint* basins, global const PondLevel* levels,
                               global float* depth) {
  EACH_CELL (shape) {
    global const PondLevel* level = levels + basins[cell];
    const float water = (level->base - height[cell]) + level->offset;
    depth[cell] = is_nan(height[cell]) | (cover[cell] == COVER_HOLE) ? NAN : water > 0 ? water : 0;
  }
}

// Gives each cell the entry of `node_ids` for the smallest depression that floods it. Cells outside the data
// get nodata.
kernel void label_depressions(Shape shape, global const float* height, global const float* filled,
                              global const uint* basins, global const BasinLink* links,
                              global const NodeLink* nodes, global const int* node_ids, global int* labels) {
  EACH_CELL (shape) {
    const float ground = height[cell];
    const uint node = ground < filled[cell] ? find_flooding_node(nodes, links[basins[cell]].leaf, ground) : 0;
    labels[cell] = is_nan(ground) ? INT_MIN : node_ids[node];
  }
}

kernel void mask_label_holes(Shape shape, global const uchar* cover, global const int* labels,
                             global int* masked) {
  EACH_CELL (shape) {
    masked[cell] = cover[cell] == COVER_HOLE ? INT_MIN : labels[cell];
  }
}
