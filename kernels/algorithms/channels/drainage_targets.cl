// Sweeps upstream to find each cell's drainage target: the channel bank, shore cell or exit at which its
// streamline ends. lib/algorithms/channels/drainage_targets.hpp describes how targets are encoded.
//
// Giving a cell the target of its larger outflow would bend every divide to the grid's axes. So a tube holds
// two targets, and the position of the divide between them; see TubeDivide.
#pragma once
#include "algorithms/channels/drainage_targets.h"
#include "algorithms/fields/fields.cl"
#include "execution/marks.cl"
#include "execution/sweep_schedule.cl"

// An exit is a cell where flow leaves the data or ends off the network. Its target is negative, and
// identifies its square block of cells, which is 2^get_exit_block_bits() cells a side so that the target fits
// in 32 bits.
INLINE int get_exit_block_bits(Shape shape) {
  return (long)shape.column_count * shape.row_count >> 34 ? 4 : 2;
}
INLINE int get_exit_target(Shape shape, int x, int y) {
  const int bits = get_exit_block_bits(shape);
  return -1 - ((y >> bits) * ((shape.column_count >> bits) + 1) + (x >> bits));
}

typedef struct {
  global const Flow* flows;
  global int* targets;
  global PackedDivide* divides;  // The transients.
  global float* distances;
  global const uchar* left_banks;  // ChannelCell::left_bank by the index of a target; 0 for a shore cell.
} TargetGrids;

typedef struct {
  Flow flow[BATCH];
  int receivers[BATCH], exit_target[BATCH];
  Spacing spacing[BATCH];
  // The receivers across the x and y faces, or the cell itself where it has none. Entry 0 of each pair is
  // then overwritten with the result.
  uint receiver[2][BATCH], receiver_transient[2][BATCH];
  Flow receiver_flow[2][BATCH];
  int target[2][BATCH];
  PackedDivide divide[2][BATCH];
  float distance[2][BATCH];
} TargetBatch;

// The outflow face on `axis`. A crest counts as a tube toward its two main faces, and a link as a tube with a
// single face.
INLINE int get_outflow_face(Flow flow, int axis) {
  return axis               ? get_main_y_face(flow)
         : uses_faces(flow) ? get_main_x_face(flow)
                            : get_flow_direction(flow) & 7;
}

INLINE void gather_target(TargetBatch* batch, long i, Flow flow, global const Spacing* spacing,
                          bool with_distances) {
  batch->flow[i] = flow;
  if (with_distances) batch->spacing[i] = *spacing;
}

INLINE void locate_receivers(TargetBatch* batch, long i, Shape shape, int transient_pitch, uint cell,
                             uint transient, int x, int y, uint receivers) {
  batch->receivers[i] = receivers;
  batch->exit_target[i] = get_exit_target(shape, x, y);
#pragma unroll
  for (int axis = 0; axis < 2; ++axis) {
    const int k = get_outflow_face(batch->flow[i], axis);
    const int mask = batch->receivers[i] >> k & 1 ? -1 : 0;
    const int columns = axis ? 0 : get_step_x(k) & mask,
              rows = (axis ? (k == SOUTH ? 1 : -1) : get_step_y(k)) & mask;
    batch->receiver[axis][i] = cell + rows * shape.pitch + columns;
    batch->receiver_transient[axis][i] = transient + rows * transient_pitch + columns;
  }
}

INLINE void fetch_receivers(TargetBatch* batch, long i, TargetGrids grids, bool with_distances) {
#pragma unroll
  for (int axis = 0; axis < 2; ++axis) {
    const uint receiver = batch->receiver[axis][i];
    batch->receiver_flow[axis][i] = grids.flows[receiver];
    batch->target[axis][i] = grids.targets[receiver];
    batch->divide[axis][i].bits = grids.divides[batch->receiver_transient[axis][i]].bits;
    if (with_distances) batch->distance[axis][i] = grids.distances[receiver];
  }
  // Channel and shore cells are ready together as a block starts, so this branch is predictable.
  if (batch->receivers[i] == 0 && batch->target[0][i] > 0)
    batch->divide[0][i].fields.other_target = grids.left_banks[batch->target[0][i] / 2];
}

// The targets across an outflow face: `first` from 0 to `cut` along it, in order of column or row, and
// `second` from there to 1. `distance` is the receiver's, in metres.
typedef struct {
  int first UNPACKED, second UNPACKED;
  float cut, distance;
} DownstreamFace;

// Projects the receiver's divide on the face that it shares with entry i.
INLINE DownstreamFace get_downstream_face(const TargetBatch* batch, long i, int axis) {
  const int k = get_outflow_face(batch->flow[i], axis), exit_target = batch->exit_target[i],
            other_target = batch->divide[axis][i].fields.other_target;
  const bool is_inside = (batch->receivers[i] >> k & 1) & (!axis | uses_faces(batch->flow[i]));
  const Flow flow = batch->receiver_flow[axis][i];
  const float divide = batch->divide[axis][i].fields.position, distance = batch->distance[axis][i];
  const int target =
      batch->target[axis][i] | (divide == ON_CHANNEL ? other_target >> get_opposite(k) & 1 : 0);

  // The receiver's coordinate s at the two ends of the shared face.
  const float p = get_x_fraction(flow), q = 1 - p;
  const float per_x = get_east_part(flow) ? -q : q, per_y = get_south_part(flow) ? p : -p;
  const float start =
      0.5f + per_x * (get_step_x(k) < 0 ? 0.5f : -0.5f) + per_y * (get_step_y(k) < 0 ? 0.5f : -0.5f);
  const float span = k & 1 ? 0 : k & 2 ? per_x : per_y, end = start + span;
  const float divide_position = abs_float(divide);
  const bool is_divided = divide_position < UNDIVIDED;
  const bool is_other_above = divide > 0;
  const int first = !is_inside                                                   ? exit_target
                    : is_divided & ((start > divide_position) == is_other_above) ? other_target
                                                                                 : target;
  const int second = !is_inside                                                 ? exit_target
                     : is_divided & ((end > divide_position) == is_other_above) ? other_target
                                                                                : target;
  return (DownstreamFace){first, second, first != second ? (divide_position - start) / span : 0,
                          is_inside ? distance : 0};
}

INLINE void solve_target(TargetBatch* batch, long i, bool with_distances) {
  const Flow flow = batch->flow[i];
  const bool has_faces = uses_faces(flow), east = get_main_x_face(flow) == EAST,
             south = get_main_y_face(flow) == SOUTH;
  // p and q are the fractions of the flow through the x and y faces.
  const float to_x = get_face_fraction(flow, get_main_x_face(flow));
  const float p = has_faces ? to_x / (to_x + get_face_fraction(flow, get_main_y_face(flow))) : 1, q = 1 - p;
  const DownstreamFace x_face = get_downstream_face(batch, i, 0), y_face = get_downstream_face(batch, i, 1);

  // The four targets in order of s, separated by the bounds s1, p and s3.
  const int target0 = south ? x_face.first : x_face.second, target1 = south ? x_face.second : x_face.first;
  const int target2 = east ? y_face.second : y_face.first, target3 = east ? y_face.first : y_face.second;
  const float s1 = p * (south ? x_face.cut : 1 - x_face.cut),
              s3 = p + q * (east ? 1 - y_face.cut : y_face.cut);
  const int centre_target = s1 > 0.5f ? target0 : p > 0.5f ? target1 : s3 > 0.5f ? target2 : target3;

  // The divide is the bound nearest to s = 0.5 at which the target changes.
  float min_offset = 0.5f;
  TubeDivide divide = {centre_target, UNDIVIDED};
#pragma unroll
  for (int bound = 0; bound < 3; ++bound) {
    const float s = bound == 0 ? s1 : bound == 1 ? p : s3;
    const int lower = bound == 0   ? target0
                      : bound == 1 ? target1
                                   : target2,
              upper = bound == 0   ? target1
                      : bound == 1 ? target2
                                   : target3;
    const int outer = s > 0.5f ? upper : lower;
    const bool is_nearer = (outer != centre_target) & (abs_float(s - 0.5f) < min_offset) & is_tube(flow);
    min_offset = is_nearer ? abs_float(s - 0.5f) : min_offset;
    divide.other_target = is_nearer ? outer : divide.other_target;
    divide.position = is_nearer ? (s > 0.5f ? s : -s) : divide.position;
  }

  // A channel or shore cell keeps its preset values.
  const int preset_target = batch->target[0][i];
  const int preset_other_target = batch->divide[0][i].fields.other_target;
  const bool is_preset = (preset_target > 0) & (batch->receivers[i] == 0);
  batch->target[0][i] = is_preset ? preset_target : centre_target;
  batch->divide[0][i].fields.other_target = is_preset ? preset_other_target : divide.other_target;
  batch->divide[0][i].fields.position = is_preset ? ON_CHANNEL : divide.position;

  if (!with_distances) return;

  // Distances to channels and to exits are not mixed. Weights p and q are exact on a plane.
  const bool reaches_channel = centre_target > 0;
  const float x_weight = ((target0 > 0) == reaches_channel) | ((target1 > 0) == reaches_channel) ? p : 0;
  const float y_weight = ((target2 > 0) == reaches_channel) | ((target3 > 0) == reaches_channel) ? q : 0;
  const float step = get_ground_distance(copy_spacing(batch->spacing + i),
                                         has_faces ? (east ? p : -p) : get_flow_step_x(flow),
                                         has_faces ? (south ? q : -q) : get_flow_step_y(flow));
  const float distance =
      step + (x_weight * x_face.distance + y_weight * y_face.distance) / (x_weight + y_weight);
  batch->distance[0][i] = is_preset ? 0 : distance;
}

INLINE void store_target(const TargetBatch* batch, long i, CellIndex cell, CellIndex transient,
                         TargetGrids grids, bool with_distances) {
  grids.targets[cell] = batch->target[0][i];
  grids.divides[transient].bits = batch->divide[0][i].bits;
  if (with_distances) grids.distances[cell] = batch->distance[0][i];
}

#define TARGET_PARAMETERS                                                                   \
  global const Spacing *spacings, global const Flow *flows, global const uchar *left_banks, \
      global int *targets, global float *distances
#define TARGET_GRIDS ((TargetGrids){flows, targets, transients, distances, left_banks})

// `distances` may be null.
#define SWEEP_NAME sweep_targets
#define SWEEP_PARAMETERS TARGET_PARAMETERS
#define SWEEP_BATCH TargetBatch
#define SWEEP_TRANSIENT PackedDivide
#define SWEEP_PREFETCH(cell) PREFETCH(flows + cell), PREFETCH(targets + cell)
#define SWEEP_GATHER(batch, i, cell, transient, spacing) gather_target(batch, i, flows[cell], spacing, false)
#define SWEEP_LOCATE(batch, i, cell, transient, x, y, mask) \
  locate_receivers(batch, i, shape, transient_pitch, cell, transient, x, y, mask)
#define SWEEP_FETCH(batch, i) fetch_receivers(batch, i, TARGET_GRIDS, false)
#define SWEEP_SOLVE(batch, i) solve_target(batch, i, false)
#define SWEEP_STORE(batch, i, cell, transient) store_target(batch, i, cell, transient, TARGET_GRIDS, false)
#include "execution/sweep.cl"

#define SWEEP_NAME sweep_target_distances
#define SWEEP_PARAMETERS TARGET_PARAMETERS
#define SWEEP_BATCH TargetBatch
#define SWEEP_TRANSIENT PackedDivide
#define SWEEP_PREFETCH(cell) PREFETCH(flows + cell), PREFETCH(targets + cell), PREFETCH(distances + cell)
#define SWEEP_GATHER(batch, i, cell, transient, spacing) gather_target(batch, i, flows[cell], spacing, true)
#define SWEEP_LOCATE(batch, i, cell, transient, x, y, mask) \
  locate_receivers(batch, i, shape, transient_pitch, cell, transient, x, y, mask)
#define SWEEP_FETCH(batch, i) fetch_receivers(batch, i, TARGET_GRIDS, true)
#define SWEEP_SOLVE(batch, i) solve_target(batch, i, true)
#define SWEEP_STORE(batch, i, cell, transient) store_target(batch, i, cell, transient, TARGET_GRIDS, true)
#include "execution/sweep.cl"

// Whether a cell is water or the floor of a closed basin. `water` is the id on lakes and rivers, and
// otherwise 0. It is null if there are none.
INLINE bool is_water_or_sink(global const Flow* flows, global const float* water, CellIndex cell) {
  return (water && water[cell] > 0) | (is_terminal(flows[cell]) & !is_outside(flows[cell]));
}

// The direction of a channel cell on the same lake or river as `cell`, or -1. It prefers a face to a corner,
// and then the greater target, which lies farther along a path.
INLINE int find_adjacent_path(Shape shape, global const float* water, global const int* targets,
                              CellIndex cell) {
  int direction = -1, max_target = 0;
  for (int first = 0; first < 2 && direction < 0 && water && water[cell] > 0; ++first) {
    for (int k = first; k < 8; k += 2) {
      const CellIndex neighbour = get_neighbour_index(shape, cell, k);
      if (targets[neighbour] <= max_target || water[neighbour] != water[cell]) continue;
      max_target = targets[neighbour];
      direction = k;
    }
  }
  return direction;
}

// Appends the water and sink cells that have no preset target, and lie beside land or beside a path that they
// do not drain to.
kernel void list_shore_cells(Shape shape, global const Flow* flows, global const uchar* receivers,
                             global const float* water, global const int* targets, global ShoreItem* items,
                             uint capacity, global uint* count) {
  DECLARE_ROW(shape);
  const CellIndex first = get_cell_index(shape, 0, y);
  // This loop is vectorised, so a row of land costs little.
  int candidate_count = 0;
  for (int x = 0; x < shape.column_count; ++x) candidate_count += is_water_or_sink(flows, water, first + x);
  for (int x = 0; x < shape.column_count && candidate_count > 0; ++x) {
    const CellIndex cell = first + x;
    if (!is_water_or_sink(flows, water, cell) || targets[cell] != 0) continue;
    bool has_land_neighbour = false;
    for (int k = 0; k < 8; ++k) {
      const CellIndex neighbour = get_neighbour_index(shape, cell, k);
      has_land_neighbour |= !is_outside(flows[neighbour]) & !is_water_or_sink(flows, water, neighbour);
    }
    const Flow flow = flows[cell];
    const int k = get_outflow_face(flow, uses_faces(flow) && get_x_fraction(flow) < 0.5f);
    const bool has_receiver = receivers[cell] >> k & 1;
    const bool drains_to_network = has_receiver && targets[get_neighbour_index(shape, cell, k)] != 0;
    const int path_direction = drains_to_network ? -1 : find_adjacent_path(shape, water, targets, cell);
    if (!has_land_neighbour && path_direction < 0) continue;
    const uint slot = atomic_inc(count);
    if (slot < capacity)
      items[slot] = (ShoreItem){x, y, path_direction >= 0 ? path_direction : has_receiver ? k : -1};
  }
}

// Whether a cell has a distance to drainage: it reaches a channel or a shore, or is itself inland water or a
// sink.
INLINE bool reaches_drainage(Flow flow, int target, float distance) {
  return has_data(flow) & (flow != encode_flow_direction(SEA)) & ((target > 0) | (distance == 0));
}

// Looks up each cell's target in `table`, whose entry 0 is for land that reaches no channel. Labels on the
// left bank are multiplied by `left_sign`.
kernel void label_by_target(Shape shape, global const Flow* flows, global const int* targets,
                            global const int* table, int left_sign, global int* labels) {
  EACH_CELL (shape) {
    const int target = targets[cell],
              label = table[target > 0 ? target / 2 : 0] * (target & 1 ? left_sign : 1);
    labels[cell] = has_data(flows[cell]) ? label : INT_MIN;
  }
}

kernel void compute_height_above_target(Shape shape, global const Flow* flows, global const int* targets,
                                        global const float* distances, global const float* level,
                                        global const float* target_levels, global float* hand) {
  EACH_CELL (shape) {
    const int target = targets[cell];
    const float distance = distances[cell],
                drop = max_float(level[cell] - target_levels[target > 0 ? target / 2 : 0], 0);
    hand[cell] = !reaches_drainage(flows[cell], target, distance) ? NAN : distance > 0 ? drop : 0;
  }
}

kernel void mask_target_distances(Shape shape, global const Flow* flows, global const int* targets,
                                  global const float* distances, global float* masked) {
  EACH_CELL (shape) {
    const float distance = distances[cell];
    masked[cell] = reaches_drainage(flows[cell], targets[cell], distance) ? distance : NAN;
  }
}

INLINE bool has_outside_face(Shape shape, global const Flow* flows, CellIndex cell) {
  return is_outside(flows[cell - 1]) | is_outside(flows[cell + 1]) | is_outside(flows[cell - shape.pitch]) |
         is_outside(flows[cell + shape.pitch]);
}

#define AREA_CACHE_SIZE (DEVICE_IS_CPU ? 256 : 8)

// Adds each cell's area, times `scale`, to the AreaSum of its target. Each work-item scans a block, and sums
// in a direct-mapped cache, which saves most atomic additions.
kernel void sum_target_areas(Shape shape, global const Spacing* spacings, global const Flow* flows,
                             global const float* level, global const int* targets, float scale,
                             global AreaSum* sums) {
  const int left = get_global_id(0) * AREA_BLOCK_SIZE,
            top = shape.interior_rows.top + get_global_id(1) * AREA_BLOCK_SIZE;
  if (left >= shape.column_count) return;
  uint cached_indices[AREA_CACHE_SIZE] = {0};
  ulong cached_areas[AREA_CACHE_SIZE] = {0};
  const int right = min(left + AREA_BLOCK_SIZE, shape.column_count);
  for (int y = top; y < min(top + AREA_BLOCK_SIZE, shape.interior_rows.bottom); ++y) {
    const CellIndex ahead = get_cell_index(shape, left, y + PREFETCH_ROW_COUNT + 1);
    prefetch_range(flows + ahead, sizeof(Flow) * AREA_BLOCK_SIZE);

    prefetch_range(targets + ahead, sizeof(int) * AREA_BLOCK_SIZE);
    for (int x = left, end; x < right; x = end) {
      // The cells from x to `end` share their spacing.
      end = min(min(((x >> shape.spacing_shift) + 1) << shape.spacing_shift, right), x + MATCH_COUNT);
      const ulong cell_area = (long)(get_spacing(shape, spacings, x, y).area * scale);
      const CellIndex first = get_cell_index(shape, x, y);
      DECLARE_MATCHES(counted, i, end - x, (targets[first + i] > 0) & has_data(flows[first + i]));
      DECLARE_MATCHES(edge_cells, i, end - x,
                      (targets[first + i] > 0) & has_outside_face(shape, flows, first + i));
      EACH_MATCH (i, edge_cells) {
        if (has_edge_inflow(shape, level, first + i))
          atomic_or(&sums[targets[first + i] / 2].has_edge_inflow, 1);
      }
      DECLARE_MATCHES(starts, i, end - x, (uint)(targets[first + i] ^ targets[first + i - 1]) > 1);
      EACH_RUN (start, run, starts) {
        if ((counted & run) == 0) continue;
        const uint index = (uint)targets[first + start] / 2, slot = index % AREA_CACHE_SIZE;
        if (cached_indices[slot] != index) {
          add_to_word_pair(sums[cached_indices[slot]].words, cached_areas[slot]);
          cached_indices[slot] = index;
          cached_areas[slot] = 0;
        }
        cached_areas[slot] += cell_area * popcount(counted & run);
      }
    }
  }
  for (int slot = 0; slot < AREA_CACHE_SIZE; ++slot)
    add_to_word_pair(sums[cached_indices[slot]].words, cached_areas[slot]);
}
