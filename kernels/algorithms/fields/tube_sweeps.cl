// The sweeps of stream tubes for area, for weights and for mean lengths.
#pragma once
#include "algorithms/fields/tubes.cl"

// Converts fixed-point amounts to square metres, and finds the direction of each cell's greater outflow.
// Returns the amount that ends in the row or leaves the data from it.
INLINE ulong finish_areas(FinishedRow row, global const Flow* flows, global const uchar* receivers,
                          global const CellFaces* faces, float inverse_scale, global float* area,
                          global uchar* directions) {
  prefetch_next_row(row, area, sizeof(float));
  prefetch_next_row(row, directions, 1);
  prefetch_next_row(row, flows, sizeof(Flow));
  prefetch_next_row(row, receivers, 1);
  int outlet_count = 0;
  INDEPENDENT
  EACH_ROW_CELL (row) {
    const Flow flow = flows[cell];
    const int x_face = get_main_x_face(flow), y_face = get_main_y_face(flow);
    const Amount to_x = get_outflow(get_face(faces + transient, EAST), x_face),
                 to_y = get_outflow(get_face(faces + transient, SOUTH), y_face);
    const Amount excess = get_amount_difference(to_x, to_y);
    const bool along_x = excess.high | excess.low ? excess.high >= 0 : runs_along_x(flow);
    const float amount = round_amount_to_nearest(get_cell_amount(faces + transient));
    SET_IF_FINISHED(row, i, area[cell], is_outside(flow) ? 0 : amount * inverse_scale);
    SET_IF_FINISHED(row, i, directions[cell],
                    !uses_faces(flow) ? get_flow_direction(flow)
                    : along_x         ? x_face
                                      : y_face);
    outlet_count += !is_outside(flow) & (is_terminal(flow) | (receivers[cell] != get_outflow_mask(flow)));
  }
  ulong drained = 0;
  if (outlet_count == 0) return drained;
  EACH_ROW_CELL (row) {
    if (!is_row_cell_finished(row, i) || is_outside(flows[cell])) continue;
    if (is_terminal(flows[cell])) drained += widen_amount(get_cell_amount(faces + transient));
    EACH_NEIGHBOUR (k, get_outflow_mask(flows[cell]) & ~receivers[cell])
      drained += widen_amount(get_outflow(get_face(faces + transient, k), k));
  }
  return drained;
}

// A sweep with a negative `scale` writes `negatives`. One with a positive `scale` subtracts them, unless they
// are null, and writes `net`.
INLINE void finish_weights(FinishedRow row, global const Flow* flows, global const CellFaces* faces,
                           float scale, global long* negatives, global float* net) {
  EACH_ROW_CELL (row) {
    if (!is_row_cell_finished(row, i)) continue;
    const long amount = is_outside(flows[cell]) ? 0 : widen_amount(get_cell_amount(faces + transient));
    if (scale < 0) {
      negatives[cell] = amount;
    } else {
      net[cell] = (float)(amount - (negatives ? negatives[cell] : 0)) * (1 / scale);
    }
  }
}

// Either `weights` is null, or `directions` is.
#define SWEEP_NAME sweep_amounts
#define SWEEP_PARAMETERS                                                                              \
  global const Spacing *spacings, global const Flow *flows, global const float *weights, float scale, \
      global long *negatives, global float *sums, global uchar *directions
#define SWEEP_BATCH TubeBatch
#define SWEEP_TRANSIENT CellFaces
#define SWEEP_PREFETCH(cell) PREFETCH(flows + cell)
#define SWEEP_GATHER(batch, i, cell, transient, spacing) \
  gather_tube_cell(batch, i, cell, spacing, (TubeSources){flows, weights, scale}, false)
#define SWEEP_LOCATE(batch, i, cell, transient, x, y, mask) \
  locate_tube_donors(batch, i, transient_pitch, transient, mask, scale, false)
#define SWEEP_FETCH(batch, i)                                         \
  fetch_tube_face(batch, i, 0, transients + (batch)->upstream[0][i]), \
      fetch_tube_face(batch, i, 1, transients + (batch)->upstream[1][i])
#define SWEEP_EDGE_MASK(batch, i, mask) (batch)->donors[i]
#define SWEEP_GATHER_EDGE(batch, e, i, cell, transient, k) \
  gather_tube_edge(batch, e, i, k, transients + (transient))
#define SWEEP_SOLVE_EDGE(batch, e) solve_tube_edge(batch, e, false)
#define SWEEP_ADD_EDGE(batch, e, i) add_tube_edge(batch, e, i, false)
#define SWEEP_SOLVE(batch, i) add_upstream_inflows(batch, i), solve_tube(batch, i, false)
#define SWEEP_STORE(batch, i, cell, transient) store_tube(batch, i, transients + transient)
#define SWEEP_FINISH(row)                                                  \
  weights ? finish_weights(row, flows, transients, scale, negatives, sums) \
          : (void)(total += finish_areas(row, flows, successors, transients, 1 / scale, sums, directions))
#include "execution/sweep.cl"

INLINE void fetch_measured_faces(TubeBatch* batch, long i, global const MeasuredFaces* transients) {
#pragma unroll
  for (int axis = 0; axis < 2; ++axis) {
    global const MeasuredFaces* donor = transients + batch->upstream[axis][i];
    fetch_tube_face(batch, i, axis, &donor->faces);
    batch->face_length[axis][i] = donor->lengths[axis];
  }
}

INLINE void gather_measured_edge(TubeBatch* batch, long e, long i, int k, global const MeasuredFaces* donor) {
  gather_tube_edge(batch, e, i, k, &donor->faces);
  batch->edges.length[e] = donor->lengths[k >> 1 & 1];
}

INLINE void store_measured_faces(const TubeBatch* batch, long i, global MeasuredFaces* transient) {
  store_tube(batch, i, &transient->faces);
  transient->lengths[0] = batch->face_length[0][i];
  transient->lengths[1] = batch->face_length[1][i];
}

#define SWEEP_NAME sweep_lengths
#define SWEEP_PARAMETERS \
  global const Spacing *spacings, global const Flow *flows, float scale, global float *mean_lengths
#define SWEEP_BATCH TubeBatch
#define SWEEP_TRANSIENT MeasuredFaces
#define SWEEP_PREFETCH(cell) PREFETCH(flows + cell), PREFETCH(mean_lengths + cell)
#define SWEEP_GATHER(batch, i, cell, transient, spacing) \
  gather_tube_cell(batch, i, cell, spacing, (TubeSources){flows, 0, scale}, true)
#define SWEEP_LOCATE(batch, i, cell, transient, x, y, mask) \
  locate_tube_donors(batch, i, transient_pitch, transient, mask, scale, true)
#define SWEEP_FETCH(batch, i) fetch_measured_faces(batch, i, transients)
#define SWEEP_EDGE_MASK(batch, i, mask) (batch)->donors[i]
#define SWEEP_GATHER_EDGE(batch, e, i, cell, transient, k) \
  gather_measured_edge(batch, e, i, k, transients + (transient))
#define SWEEP_SOLVE_EDGE(batch, e) solve_tube_edge(batch, e, true)
#define SWEEP_ADD_EDGE(batch, e, i) add_tube_edge(batch, e, i, true)
#define SWEEP_SOLVE(batch, i) add_upstream_inflows(batch, i), solve_tube(batch, i, true)
#define SWEEP_STORE(batch, i, cell, transient) \
  store_measured_faces(batch, i, transients + transient), mean_lengths[cell] = (batch)->mean_length[i]
#include "execution/sweep.cl"

// Sums the RowAreas of each row.
kernel void sum_row_areas(Shape shape, global const Spacing* spacings, global const Flow* flows, float scale,
                          global RowAreas* rows) {
  DECLARE_ROW(shape);
  const int run_length = 1 << shape.spacing_shift;
  RowAreas areas = {0, 0};
  for (long x = 0; x < shape.column_count; x += run_length) {
    global const Flow* run = flows + get_cell_index(shape, x, y);
    const int count = min(run_length, shape.column_count - (int)x);
    int data_count = 0, sea_count = 0;
    for (int i = 0; i < count; ++i) {
      data_count += has_data(run[i]);
      sea_count += run[i] == encode_flow_direction(SEA);
    }
    const long cell_amount = get_spacing(shape, spacings, x, y).area * scale;
    areas.total += data_count * cell_amount;
    areas.sea += sea_count * cell_amount;
  }
  rows[y - shape.interior_rows.top] = areas;
}

// Computes the WeightSums of each row.
kernel void sum_row_weights(Shape shape, global const Spacing* spacings, global const Flow* flows,
                            global const float* weights, global WeightSums* rows) {
  DECLARE_ROW(shape);
  float2 sums = 0;
  for (int x = 0; x < shape.column_count; ++x) {
    const CellIndex cell = get_cell_index(shape, x, y);
    const float amount = has_data(flows[cell]) ? weights[cell] * get_spacing(shape, spacings, x, y).area : 0;
    sums += (float2)(max_float(amount, 0), max_float(-amount, 0));
  }
  rows[y - shape.interior_rows.top] = (WeightSums){sums.x, sums.y};
}
