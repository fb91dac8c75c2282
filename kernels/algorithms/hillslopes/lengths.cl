// Finds ridges, and the length of each streamline from its ridge to its channel.
#pragma once
#include "algorithms/channels/drainage_targets.cl"
#include "algorithms/hillslopes/lengths.h"
#include "execution/marks.cl"

// The position of a channel or shore cell, or the corner of an exit's block.
INLINE TargetPosition get_target_position(Shape shape, global const TargetPosition* target_positions,
                                          int target) {
  if (target > 0) return target_positions[target / 2];
  const int bits = get_exit_block_bits(shape), block = -1 - target,
            block_column_count = (shape.column_count >> bits) + 1;
  return (TargetPosition){block % block_column_count << bits, block / block_column_count << bits, 0};
}

// Marks the higher of two neighbours whose streamlines diverge. Their targets must be far apart relative to
// their lengths, which excludes the basin boundary that merely follows a streamline up from a confluence.
kernel void mark_ridges(Shape shape, global const Spacing* spacings, global const float* level,
                        global const int* targets, global const float* distances,
                        global const TargetPosition* target_positions, int first_shore_target,
                        global uchar* ridges) {
  const Spacing spacing = get_strip_spacing(shape, spacings);
  // First `ridges` gets the marks of the lower neighbours that have another target.
  EACH_CELL (shape) {
    const int target = targets[cell];
    uint mask = 0;
#pragma unroll
    for (int k = 0; k < 8; k += 2) {
      const CellIndex neighbour = get_neighbour_index(shape, cell, k);
      const int other_target = targets[neighbour];
      // Skip targets within two channel cells of each other in the network's list, which follows each
      // channel.
      const bool is_near = (other_target == target) | ((max(target, other_target) < first_shore_target) &
                                                       ((uint)(other_target - target + 4) <= 8));
      const bool is_higher = k > SOUTH ? level[neighbour] >= level[cell] : level[neighbour] > level[cell];
      mask |= (other_target != 0) & !is_near & !is_higher ? 1 << k : 0;
    }
    ridges[cell] = (target != 0) & (distances[cell] > 0) ? mask : 0;
  }
  group_barrier();
  const int y = shape.interior_rows.top + get_group_id(1), end = get_strip_end(shape);
  for (int x = get_strip_start(shape) + 8 * LOCAL_ID; x < end; x += 8 * LOCAL_SIZE) {
    const CellIndex first = get_cell_index(shape, x, y);
    const ulong marks = load_marks(ridges + first, end - x);
    if (marks == 0) continue;
    for (int i = 0; i < min(end - x, 8); ++i) ridges[first + i] = 0;
    EACH_MARK (i, k, marks) {
      const CellIndex cell = first + i, neighbour = get_neighbour_index(shape, cell, k);
      const int target = targets[cell], other_target = targets[neighbour];
      const TargetPosition a = get_target_position(shape, target_positions, target),
                           b = get_target_position(shape, target_positions, other_target);
      const float min_separation = sqrt(spacing.area) * (2 + 4 * ((target | other_target) < 0));
      const float length_fraction = 0.25f * (1 + 2 * (a.reach_id == b.reach_id));
      ridges[cell] |= get_ground_distance(spacing, a.x - b.x, a.y - b.y) >
                      min_separation + length_fraction * (distances[cell] + distances[neighbour]);
    }
  }
}

// Removes the lowest cell of every fully marked 2 x 2 block, and sets nodata to 255.
kernel void thin_lines(Shape shape, global const Flow* flows, global const float* level,
                       global const uchar* marks, global uchar* lines) {
  EACH_CELL (shape) {
    bool is_kept = marks[cell];
    for (int corner = 1; corner < 8 && is_kept; corner += 2) {
      bool lowest_of_block = true;
      for (int i = -1; i <= 1; ++i) {
        const CellIndex neighbour = get_neighbour_index(shape, cell, (corner + i) & 7);
        lowest_of_block &=
            marks[neighbour] &&
            (level[neighbour] != level[cell] ? level[neighbour] > level[cell] : neighbour > cell);
      }
      is_kept = !lowest_of_block;
    }
    lines[cell] = has_data(flows[cell]) ? is_kept : 255;
  }
}

// A donor's inflow: all of it, the part of known length, and the latter weighted by its length.
typedef struct {
  float inflow UNPACKED, known_inflow UNPACKED, length;
} UpslopeInflow;

typedef struct {
  Flow flow[BATCH];
  float area[BATCH];
  int ridge[BATCH];
  Spacing spacing[BATCH];
  float inflow[BATCH], known_inflow[BATCH], length[BATCH];
  float centre_length[BATCH];  // The length without the cell's own advance, or NaN if it is unknown.
  // The transients of the donors beyond the two upstream faces, or the cell's own where there is none.
  uint donor_mask[BATCH], donor[2][BATCH];
  UpslopeOutflow upstream[2][BATCH];
  // The other donors, and their UpslopeInflow.
  struct {
    UpslopeOutflow outflow[EDGE_BATCH];
    int direction[EDGE_BATCH];
    float inflow[EDGE_BATCH], known_inflow[EDGE_BATCH], length[EDGE_BATCH];
  } edges;
  UpslopeOutflow outflow[BATCH];
} UpslopeBatch;

// The inflow from a donor that is neighbour k of its receiver.
INLINE UpslopeInflow get_upslope_inflow(int k, const UpslopeOutflow* donor) {
  const float inflow = abs_float(donor->area) * get_face_fraction(donor->flow, get_opposite(k)),
              known_inflow = inflow * (1 - donor->edge_fraction);
  return (UpslopeInflow){inflow, known_inflow, donor->length * known_inflow};
}

INLINE void gather_upslope(UpslopeBatch* batch, long i, CellIndex cell, global const Spacing* spacing,
                           global const Flow* flows, global const uchar* ridges,
                           global const float* hillslope_area) {
  batch->flow[i] = flows[cell];
  batch->ridge[i] = ridges[cell];
  batch->area[i] = hillslope_area[cell];
  batch->spacing[i] = *spacing;
}

INLINE void locate_upslope_donors(UpslopeBatch* batch, long i, int transient_pitch, uint transient,
                                  uint donors) {
  batch->donor_mask[i] = donors;
  batch->donor[0][i] = transient + get_upstream_donor_offset(transient_pitch, batch->flow[i], donors, 0);
  batch->donor[1][i] = transient + get_upstream_donor_offset(transient_pitch, batch->flow[i], donors, 1);
  batch->inflow[i] = batch->known_inflow[i] = batch->length[i] = 0;
}

INLINE void fetch_upslope_donors(UpslopeBatch* batch, long i, global const UpslopeOutflow* transients) {
#pragma unroll
  for (int axis = 0; axis < 2; ++axis) batch->upstream[axis][i] = transients[batch->donor[axis][i]];
}

INLINE void solve_upslope_edge(UpslopeBatch* batch, long e) {
  const UpslopeInflow inflow = get_upslope_inflow(batch->edges.direction[e], batch->edges.outflow + e);
  batch->edges.inflow[e] = inflow.inflow;
  batch->edges.known_inflow[e] = inflow.known_inflow;
  batch->edges.length[e] = inflow.length;
}

INLINE void add_upslope_edge(UpslopeBatch* batch, long e, long i) {
  batch->inflow[i] += batch->edges.inflow[e];
  batch->known_inflow[i] += batch->edges.known_inflow[e];
  batch->length[i] += batch->edges.length[e];
}

// Adds the cell's own advance to the mean length of its inflows. A ridge cell restarts the length at 0.
INLINE void solve_upslope(UpslopeBatch* batch, long i) {
  float inflow = batch->inflow[i], known_inflow = batch->known_inflow[i], length = batch->length[i];
#pragma unroll
  for (int axis = 0; axis < 2; ++axis) {
    const int k = get_upstream_face(batch->flow[i], axis);
    const bool has_donor = batch->donor_mask[i] >> k & 1;
    const UpslopeInflow upstream = get_upslope_inflow(k, batch->upstream[axis] + i);
    inflow += has_donor ? upstream.inflow : 0;
    known_inflow += has_donor ? upstream.known_inflow : 0;
    length += has_donor ? upstream.length : 0;
  }
  const bool ridge = batch->ridge[i];
  const float edge_fraction = ridge                        ? 0
                              : as_int(batch->area[i]) < 0 ? 1
                              : inflow > 0                 ? 1 - known_inflow / inflow
                                                           : 0;
  const float advance = get_flow_advance(batch->flow[i], copy_spacing(batch->spacing + i));
  length = (!ridge & (known_inflow > 0) ? length / known_inflow : 0) + advance;
  UpslopeOutflow* outflow = batch->outflow + i;
  outflow->flow = batch->flow[i];
  outflow->area = batch->area[i];
  outflow->length = length;
  outflow->edge_fraction = edge_fraction;
  batch->centre_length[i] = has_data(batch->flow[i]) & (edge_fraction < 0.5f) ? length - advance : NAN;
}

// Adds the distance to the channel to the length from the ridge. The sum is NaN if most of the flow came from
// beyond the edge.
INLINE void finish_hillslope_lengths(FinishedRow row, global const int* targets,
                                     global const float* distances, global float* lengths) {
  prefetch_next_row(row, targets, sizeof(int));
  prefetch_next_row(row, distances, sizeof(float));
  prefetch_next_row(row, lengths, sizeof(float));
  INDEPENDENT
  EACH_ROW_CELL (row) {
    const float length = lengths[cell], distance = distances[cell];
    SET_IF_FINISHED(row, i, lengths[cell], (targets[cell] > 0) & (distance > 0) ? length + distance : NAN);
  }
}

// The area that each cell passes on. It is 0 on a channel or on water, because flow that spills out of one is
// not hillslope flow. Its sign bit is set where the cell takes inflow from beyond the edge.
kernel void compute_hillslope_areas(Shape shape, global const float* level, global const float* area,
                                    global const float* distances, global float* hillslope_area) {
  EACH_CELL (shape) {
    const float full_area = area[cell], outflow_area = distances[cell] > 0 ? full_area : 0;
    hillslope_area[cell] = has_edge_inflow(shape, level, cell) ? -outflow_area : outflow_area;
  }
}

#define SWEEP_NAME sweep_upslope
#define SWEEP_PARAMETERS                                                                            \
  global const Spacing *spacings, global const Flow *flows, global const uchar *ridges,             \
      global const float *hillslope_area, global const int *targets, global const float *distances, \
      global float *lengths
#define SWEEP_BATCH UpslopeBatch
#define SWEEP_TRANSIENT UpslopeOutflow
#define SWEEP_PREFETCH(cell) \
  PREFETCH(flows + cell), PREFETCH(ridges + cell), PREFETCH(hillslope_area + cell), PREFETCH(lengths + cell)
#define SWEEP_GATHER(batch, i, cell, transient, spacing) \
  gather_upslope(batch, i, cell, spacing, flows, ridges, hillslope_area)
#define SWEEP_LOCATE(batch, i, cell, transient, x, y, mask) \
  locate_upslope_donors(batch, i, transient_pitch, transient, mask)
#define SWEEP_FETCH(batch, i) fetch_upslope_donors(batch, i, transients)
#define SWEEP_EDGE_MASK(batch, i, mask) remove_upstream_donors((batch)->flow[i], mask)
#define SWEEP_GATHER_EDGE(batch, e, i, cell, transient, k) \
  (batch)->edges.outflow[e] = transients[transient], (batch)->edges.direction[e] = k
#define SWEEP_SOLVE_EDGE solve_upslope_edge
#define SWEEP_ADD_EDGE add_upslope_edge
#define SWEEP_SOLVE solve_upslope
#define SWEEP_STORE(batch, i, cell, transient) \
  transients[transient] = (batch)->outflow[i], lengths[cell] = (batch)->centre_length[i]
#define SWEEP_FINISH(row) finish_hillslope_lengths(row, targets, distances, lengths)
#include "execution/sweep.cl"

// Where upslope length minus downslope distance changes sign between two neighbours, marks the one in which
// it is nearer to 0. A difference above `max_jump` is the boundary between two hillslopes instead.
kernel void mark_midslopes(Shape shape, global const Spacing* spacings, global const float* lengths,
                           global const float* distances, global uchar* marks) {
  const Spacing spacing = get_strip_spacing(shape, spacings);
  EACH_CELL (shape) {
    const float imbalance = lengths[cell] - 2 * distances[cell], max_jump = 8 * sqrt(spacing.area);
    bool is_midslope = false;
#pragma unroll
    for (int k = 0; k < 8; k += 2) {
      const float neighbour_imbalance =
          lengths[get_neighbour_index(shape, cell, k)] - 2 * distances[get_neighbour_index(shape, cell, k)];
      const bool is_nearer = (abs_float(imbalance) < abs_float(neighbour_imbalance)) |
                             ((imbalance == -neighbour_imbalance) & (imbalance > 0));
      is_midslope |= ((imbalance > 0) != (neighbour_imbalance > 0)) & is_nearer &
                     (abs_float(imbalance - neighbour_imbalance) < max_jump);
    }
    marks[cell] = is_midslope;
  }
}

// The compass sector of the flow direction, from 0 to 15 clockwise from north, or 16 where there is no
// direction.
kernel void compute_aspect_sectors(Shape shape, global const Spacing* spacings, global const Flow* flows,
                                   float cos_up, float sin_up, global uchar* sectors) {
  const Spacing spacing = get_strip_spacing(shape, spacings);
  EACH_CELL (shape) {
    const float right = get_flow_step_x(flows[cell]) * spacing.dx,
                up = -get_flow_step_y(flows[cell]) * spacing.dy;
    const float east = right * cos_up + up * sin_up, north = up * cos_up - right * sin_up;
    const float a = abs_float(east), b = abs_float(north), tan_sixteenth = M_SQRT2_F - 1;
    const int from_axis = (a > tan_sixteenth * b) + (a > b) + (b < tan_sixteenth * a);
    const int from_north = north >= 0 ? from_axis : 7 - from_axis;
    sectors[cell] = a + b == 0 ? 16 : east >= 0 ? from_north : 15 - from_north;
  }
}
