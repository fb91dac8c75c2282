// Sweeps the lengths of streamlines: downstream for the longest that reaches a cell, and upstream for the
// distance to the outlet. docs/catchments.md describes the method.
//
// A step between two cell centres counts only with its component along the smoothed flow direction. So a
// length does not depend on which staircase of cells the flow takes.
#pragma OPENCL FP_CONTRACT OFF

#include "algorithms/fields/flow_lengths.h"
#include "algorithms/fields/tubes.cl"

// The weight of a cell's own step in the smoothed direction, which matches the smoothing of channel lines.
#define DIRECTION_WEIGHT 0.25f
// A streamline of length L drains a strip of about L times the cell's width. One that has spread over more
// than this many such strips is negligible.
#define MAX_SPREAD 4
// Flow that has gathered from this many strips takes the mean of its lengths, and from one more the greatest.
#define MAX_SHEET_CONCENTRATION 2
// A cell whose flow is at most this multiple of its own area counts as a source.
#define MAX_SOURCE_AMOUNT 1.01f
// A greater fall in PathLength::slope between two neighbours is a crease. On a plane it is at least 2.
#define MIN_CREASE_SLOPE_CHANGE 1

// Metres on perpendicular axes. A loop over float2 would not be vectorised.
typedef struct {
  float x, y;
} GroundStep;

INLINE GroundStep get_ground_step(Spacing spacing, float columns, float rows) {
  return (GroundStep){columns * spacing.dx + rows * spacing.dy * spacing.skew,
                      rows * spacing.dy * sqrt(1 - spacing.skew * spacing.skew)};
}

INLINE GroundStep get_neighbour_step(Spacing spacing, int k) {
  return get_ground_step(spacing, get_step_x(k), get_step_y(k));
}

INLINE GroundStep get_own_step(Spacing spacing, Flow flow) {
  return get_ground_step(spacing, get_flow_step_x(flow), get_flow_step_y(flow));
}

INLINE GroundStep scale_step(float factor, GroundStep step) {
  return (GroundStep){factor * step.x, factor * step.y};
}
INLINE GroundStep add_steps(GroundStep a, GroundStep b) { return (GroundStep){a.x + b.x, a.y + b.y}; }
INLINE GroundStep get_path_direction(PathLength path) { return (GroundStep){path.east, path.south}; }
INLINE float get_norm(GroundStep step) { return sqrt(step.x * step.x + step.y * step.y); }

// The component of `step` along `direction`, which is 0 if either is zero.
INLINE float project_step(GroundStep step, GroundStep direction) {
  return (step.x * direction.x + step.y * direction.y) / max_float(get_norm(direction), 1e-20f);
}

// The component of `step` across `direction`.
INLINE float get_lateral_offset(GroundStep step, GroundStep direction) {
  return (direction.x * step.y - direction.y * step.x) * (1 / get_norm(direction));
}

// From the centre of a cell without inflow to the divide at which its streamline starts. On an axis that the
// cell drains both ways, the shares locate the divide. On another, it is at most as far as the upstream face.
INLINE GroundStep get_source_offset(Spacing spacing, Flow flow) {
  const int east = get_east_part(flow), south = get_south_part(flow);
  const float x_fraction = get_x_fraction(flow), main_fraction = max_float(x_fraction, 1 - x_fraction);
  const float x_scale = east % SIDE_ONE != 0 ? 1 : x_fraction / main_fraction;
  const float y_scale = south % SIDE_ONE != 0 ? 1 : (1 - x_fraction) / main_fraction;
  return get_ground_step(spacing, x_scale * (0.5f - (float)east / SIDE_ONE),
                         y_scale * (0.5f - (float)south / SIDE_ONE));
}

// The length that the path through one face gives a tube's cell, on a streamline `offset` metres to the side
// of the cell's centre.
typedef struct {
  float length, slope, offset;
} LengthSample;

INLINE LengthSample select_sample(bool use_a, LengthSample a, LengthSample b) {
  return (LengthSample){use_a ? a.length : b.length, use_a ? a.slope : b.slope, use_a ? a.offset : b.offset};
}

// The sample of a neighbour beyond the data, `step` away. Paths end on the face between them, which carries
// `fraction` of the flow.
INLINE LengthSample sample_beyond_edge(GroundStep step, GroundStep direction, float fraction) {
  const float along = abs_float(project_step(step, direction));
  const float offset = get_lateral_offset(step, direction);
  return (LengthSample){along - get_norm(direction) / (2 * fraction), -offset / along, offset};
}

// Sets the slope of a tube's `path` from the samples of its two faces. Interpolation would round off a crease
// between them, such as the streamline through a corner of the data. So there the path takes the lower of the
// two tangents.
INLINE PathLength restore_crease(PathLength path, LengthSample a, LengthSample b, float advance) {
  const float span = b.offset - a.offset;
  path.slope = a.offset * b.offset < 0 ? (b.length - a.length) / span : NAN;
  const float from_a = a.length - a.slope * a.offset, from_b = b.length - b.slope * b.offset;
  const float tangent_length = min_float(from_a, from_b);
  const bool is_crease = (span > 0 ? a.slope - b.slope : b.slope - a.slope) > MIN_CREASE_SLOPE_CHANGE;
  // A larger correction would belong to a jump.
  const bool uses_tangent = !is_nan(path.slope) & is_crease & (tangent_length >= path.length - advance / 64) &
                            (tangent_length <= path.length + 2 * advance);
  const float tangent_slope = from_a < from_b ? a.slope : b.slope;
  return (PathLength){uses_tangent ? tangent_length : path.length, path.east, path.south,
                      uses_tangent ? tangent_slope : path.slope};
}

typedef struct {
  TubeBatch tubes;
  uint cell[BATCH];

  // Masks of neighbours: the donors, and those among them whose length is measured to this cell's centre.
  int donors[BATCH], measured_donors[BATCH];
  // The donors, by direction. Entry 0 of the last four is then overwritten with the result.
  Flow donor_flow[8][BATCH];
  float inflow[8][BATCH], length[8][BATCH], east[8][BATCH], south[8][BATCH], slope[8][BATCH];
  // The streamlines that enter from beyond the data: their weighted lengths, and their samples by axis.
  float edge_weight[BATCH], edge_length_sum[BATCH];
  float edge_length[2][BATCH], edge_slope[2][BATCH], edge_offset[2][BATCH];
} LongestPathBatch;

INLINE Spacing get_path_spacing(const LongestPathBatch* batch, long i) {
  return copy_spacing(batch->tubes.spacing + i);
}

INLINE void locate_path_donors(LongestPathBatch* batch, long i, int transient_pitch, uint cell,
                               uint transient, uint donors, float scale) {
  locate_tube_donors(&batch->tubes, i, transient_pitch, transient, donors, scale, false);
  batch->cell[i] = cell;
  batch->donors[i] = donors;
  batch->measured_donors[i] = 0;
  batch->edge_weight[i] = batch->edge_length_sum[i] = batch->edge_offset[0][i] = batch->edge_offset[1][i] = 0;
}

// The streamlines that enter from beyond the data start on the cell's face.
INLINE void fetch_entering_paths(LongestPathBatch* batch, long i, Shape shape, global const Flow* flows) {
  uint outside_mask = 0;
#pragma unroll
  for (int k = 0; k < 8; k += 2)
    outside_mask |= is_outside(flows[get_neighbour_index(shape, batch->cell[i], get_opposite(k))]) << k;
  const Flow flow = batch->tubes.flow[i];
  if (outside_mask == 0 || !is_tube(flow)) return;
  const Spacing spacing = get_path_spacing(batch, i);
  EACH_NEIGHBOUR (k, get_outflow_mask(flow) & outside_mask) {
    const float fraction = get_face_fraction(flow, k);
    const LengthSample sample = sample_beyond_edge(get_neighbour_step(spacing, get_opposite(k)),
                                                   get_own_step(spacing, flow), fraction);
    batch->edge_weight[i] += fraction;
    batch->edge_length_sum[i] += fraction * sample.length;
    batch->edge_length[k >> 1 & 1][i] = sample.length;
    batch->edge_slope[k >> 1 & 1][i] = sample.slope;
    batch->edge_offset[k >> 1 & 1][i] = sample.offset;
  }
}

INLINE void gather_donor_path(LongestPathBatch* batch, long e, long i, CellIndex donor, int k,
                              TubeSources sources, global const LongestPath* transient) {
  gather_tube_edge(&batch->tubes, e, i, k, &transient->faces);
  const PathLength path = transient->path;
  const Flow flow = batch->donor_flow[k][i] = sources.flows[donor];
  batch->length[k][i] = path.length;
  batch->east[k][i] = path.east;
  batch->south[k][i] = path.south;
  batch->slope[k][i] = path.slope;
  // The streamlines of a summit start at its divide, and need not pass its centre.
  if (!is_crest(flow) || round_amount(get_cell_amount(&transient->faces)) >
                             MAX_SOURCE_AMOUNT * batch->tubes.spacing[i].area * sources.scale)
    return;
  const Spacing spacing = get_path_spacing(batch, i);
  batch->length[k][i] = get_norm(add_steps(get_neighbour_step(spacing, k), get_source_offset(spacing, flow)));
  batch->measured_donors[i] |= 1 << k;
}

// Every donor is an edge of the sweep, but the tube has already fetched those beyond its upstream faces.
INLINE void add_donor_inflow(LongestPathBatch* batch, long e, long i) {
  const int k = batch->tubes.edges.direction[e];
  batch->inflow[k][i] = batch->tubes.edges.front_inflow[e] + batch->tubes.edges.side_inflow[e];
  if (batch->tubes.donors[i] >> k & 1) add_tube_edge(&batch->tubes, e, i, false);
}

// The smoothed flow direction of entry i. `own_weight` is the weight of `own_step` in it.
INLINE GroundStep smooth_direction(const LongestPathBatch* batch, long i, GroundStep own_step,
                                   float own_weight) {
  float total_inflow = 0;
  GroundStep sum = {0, 0};
#pragma unroll
  for (int k = 0; k < 8; ++k) {
    const bool is_donor = batch->donors[i] & 1 << k;
    const float inflow = batch->inflow[k][i];
    const GroundStep term = scale_step(inflow, (GroundStep){batch->east[k][i], batch->south[k][i]});
    total_inflow += is_donor ? inflow : 0;
    sum = add_steps(sum, (GroundStep){is_donor ? term.x : 0, is_donor ? term.y : 0});
  }
  return add_steps(scale_step(total_inflow > 0 ? own_weight : 1, own_step),
                   scale_step((1 - own_weight) / max_float(total_inflow, 1), sum));
}

// Combines the paths of the donors of entry i, without branches. `scale` is that of TubeSources.
INLINE void solve_longest_path(LongestPathBatch* batch, long i, float scale) {
  const Flow flow = batch->tubes.flow[i];
  const Spacing spacing = get_path_spacing(batch, i);
  const int donors = batch->donors[i];
  const float amount = round_amount(get_tube_amount(&batch->tubes, i)), cell_amount = spacing.area * scale;
  const GroundStep own_step = get_own_step(spacing, flow);
  const float advance = is_terminal(flow) ? sqrt(spacing.area) : get_flow_advance(flow, spacing);
  // The length of a strip of the cell's width, for each unit of flow.
  const float strip_length = advance / cell_amount;
  // Near its source a path has no direction to remember.
  const GroundStep direction =
      smooth_direction(batch, i, own_step, clamp_float(2 * cell_amount / amount, DIRECTION_WEIGHT, 1));

  float max_inflow = 0;
#pragma unroll
  for (int k = 0; k < 8; ++k) {
    const float inflow = batch->inflow[k][i];
    max_inflow = max_float(donors & 1 << k ? inflow : 0, max_inflow);
  }
  // By axis. Donors set them only if the cell is a tube with no other inflow than sheet flow through its
  // faces.
  LengthSample samples[2] = {{batch->edge_length[0][i], batch->edge_slope[0][i], batch->edge_offset[0][i]},
                             {batch->edge_length[1][i], batch->edge_slope[1][i], batch->edge_offset[1][i]}};
  const int outflows = is_tube(flow) ? get_outflow_mask(flow) : 0;
  const bool is_sheet = (donors & ~(outflows << 4 | outflows >> 4)) == 0;
  float max_length = 0, length_sum = batch->edge_length_sum[i], weight_sum = batch->edge_weight[i];
#pragma unroll
  for (int k = 0; k < 8; ++k) {
    const bool is_donor = donors & 1 << k;
    const GroundStep step = get_neighbour_step(spacing, k);
    const GroundStep donor_direction = {batch->east[k][i], batch->south[k][i]};
    const float step_length = max_float(-project_step(step, add_steps(direction, donor_direction)), 0);
    const float length = batch->length[k][i] + (batch->measured_donors[i] & 1 << k ? 0 : step_length);
    const float inflow = batch->inflow[k][i];
    const float fraction = k & 1 ? 1 : get_face_fraction(batch->donor_flow[k][i], get_opposite(k));
    // Weighting by the face's fraction is exact on a plane. A negligible inflow gets less.
    const float weight = min_float(MAX_SPREAD * inflow * strip_length / length, fraction);
    length_sum += is_donor ? weight * length : 0;
    weight_sum += is_donor ? weight : 0;
    max_length =
        max_float(is_donor & ((inflow == max_inflow) | (weight == fraction)) ? length : 0, max_length);
    const LengthSample sample = {length, batch->slope[k][i], get_lateral_offset(step, own_step)};
    if (k % 2 == 0)
      samples[k / 2 % 2] =
          select_sample(is_donor & is_sheet & (weight == fraction), sample, samples[k / 2 % 2]);
  }

  PathLength path = {weight_sum > 0 ? length_sum / weight_sum : 0, direction.x, direction.y, NAN};
  path = restore_crease(path, samples[0], samples[1], advance);
  const float source_length = get_norm(get_source_offset(spacing, flow));
  const bool is_source = (weight_sum == 0) & uses_faces(flow);
  float length = max_float(path.length, is_source ? source_length : is_terminal(flow) ? 0 : advance / 2);
  const float concentration = amount * strip_length / (length + advance / 2);
  length += clamp_float(concentration - MAX_SHEET_CONCENTRATION, 0, 1) * max_float(max_length - length, 0);
  batch->length[0][i] = min_float(length, MAX_SPREAD * max_float(amount, cell_amount) * strip_length);
  batch->east[0][i] = path.east;
  batch->south[0][i] = path.south;
  batch->slope[0][i] = path.slope;
}

INLINE void fetch_longest_path(LongestPathBatch* batch, long i, Shape shape, global const Flow* flows,
                               global const LongestPath* transients) {
#pragma unroll
  for (int axis = 0; axis < 2; ++axis)
    fetch_tube_face(&batch->tubes, i, axis, &transients[batch->tubes.upstream[axis][i]].faces);
  fetch_entering_paths(batch, i, shape, flows);
}

INLINE void store_longest_path(const LongestPathBatch* batch, long i, global LongestPath* transient) {
  store_tube(&batch->tubes, i, &transient->faces);
  transient->path =
      (PathLength){batch->length[0][i], batch->east[0][i], batch->south[0][i], batch->slope[0][i]};
}

// Writes `length`, an expression of `transient`, to the cells of `row` in `lengths`.
#define FINISH_PATH_LENGTHS(row, length) \
  EACH_ROW_CELL (row) SET_IF_FINISHED(row, i, lengths[cell], has_data(flows[cell]) ? length : NAN)

#define SWEEP_NAME sweep_longest_paths
#define SWEEP_PARAMETERS \
  global const Spacing *spacings, global const Flow *flows, float scale, global float *lengths
#define SWEEP_BATCH LongestPathBatch
#define SWEEP_TRANSIENT LongestPath
#define SWEEP_PREFETCH(cell) PREFETCH(flows + cell)
#define SWEEP_GATHER(batch, i, cell, transient, spacing) \
  gather_tube_cell(&(batch)->tubes, i, cell, spacing, (TubeSources){flows, 0, scale}, true)
#define SWEEP_LOCATE(batch, i, cell, transient, x, y, mask) \
  locate_path_donors(batch, i, transient_pitch, cell, transient, mask, scale)
#define SWEEP_FETCH(batch, i) fetch_longest_path(batch, i, shape, flows, transients)
#define SWEEP_EDGE_MASK(batch, i, mask) (mask)
#define SWEEP_GATHER_EDGE(batch, e, i, donor, transient, k) \
  gather_donor_path(batch, e, i, donor, k, (TubeSources){flows, 0, scale}, transients + (transient))
#define SWEEP_SOLVE_EDGE(batch, e) solve_tube_edge(&(batch)->tubes, e, true)
#define SWEEP_ADD_EDGE add_donor_inflow
#define SWEEP_SOLVE(batch, i)                                                      \
  add_upstream_inflows(&(batch)->tubes, i), solve_tube(&(batch)->tubes, i, false), \
      solve_longest_path(batch, i, scale)
#define SWEEP_STORE(batch, i, cell, transient) store_longest_path(batch, i, transients + transient)
#define SWEEP_FINISH(row) FINISH_PATH_LENGTHS(row, transients[transient].path.length)
#include "execution/sweep.cl"

// Combines the paths of the receivers around `own_path`, whose rows are `pitch` apart. A crest follows its
// main face on each axis, so that it does not mix the two sides of a ridge unless they take equal shares.
INLINE PathLength extend_outlet_path(Spacing spacing, uint receivers, Flow flow,
                                     global const PathLength* own_path, int pitch) {
  uint outflows = get_outflow_mask(flow);
  EACH_NEIGHBOUR (k, is_crest(flow) ? outflows : 0) {
    if (get_face_fraction(flow, k) < get_face_fraction(flow, get_opposite(k))) outflows &= ~(1 << k);
  }
  if (outflows == 0) return (PathLength){0, 0, 0, NAN};
  float fraction_sum = 0;
  EACH_NEIGHBOUR (k, outflows) fraction_sum += get_face_fraction(flow, k);

  float fractions[8];
  GroundStep own_step = {0, 0}, direction = {0, 0};
  EACH_NEIGHBOUR (k, outflows) {
    fractions[k] = get_face_fraction(flow, k) / fraction_sum;
    own_step = add_steps(own_step, scale_step(fractions[k], get_neighbour_step(spacing, k)));
  }
  EACH_NEIGHBOUR (k, outflows) {
    const GroundStep next_direction =
        receivers >> k & 1 ? get_path_direction(own_path[get_step_y(k) * pitch + get_step_x(k)]) : own_step;
    direction = add_steps(direction, scale_step(fractions[k], next_direction));
  }
  direction = add_steps(scale_step(DIRECTION_WEIGHT, own_step), scale_step(1 - DIRECTION_WEIGHT, direction));

  PathLength path = {0, direction.x, direction.y, NAN};
  LengthSample samples[2] = {{0, NAN, 0}, {0, NAN, 0}};
  EACH_NEIGHBOUR (k, outflows) {
    const GroundStep step = get_neighbour_step(spacing, k);
    LengthSample sample;
    if (receivers >> k & 1) {
      const PathLength next = own_path[get_step_y(k) * pitch + get_step_x(k)];
      const float step_length = project_step(step, add_steps(direction, get_path_direction(next)));
      sample = (LengthSample){next.length + max_float(step_length, 0), next.slope,
                              get_lateral_offset(step, own_step)};
    } else {
      sample = sample_beyond_edge(step, own_step, fractions[k]);
    }
    path.length += fractions[k] * sample.length;
    if (is_tube(flow)) samples[k >> 1 & 1] = sample;
  }
  path = restore_crease(path, samples[0], samples[1], get_norm(own_step));
  path.length = max_float(path.length, get_norm(own_step) / 2);
  return path;
}

typedef struct {
  PathLength paths[BATCH];
} OutletPathBatch;

#define SWEEP_NAME sweep_outlet_paths
#define SWEEP_PARAMETERS global const Spacing *spacings, global const Flow *flows, global float *lengths
#define SWEEP_BATCH OutletPathBatch
#define SWEEP_TRANSIENT PathLength
#define SWEEP_PREFETCH(cell) PREFETCH(flows + cell)
#define SWEEP_GATHER(batch, i, cell, transient, spacing)                                            \
  (batch)->paths[i] = extend_outlet_path(load_spacing(spacing, 0), predecessors[cell], flows[cell], \
                                         transients + transient, transient_pitch)
#define SWEEP_SOLVE(batch, i) (void)0
#define SWEEP_STORE(batch, i, cell, transient) transients[transient] = (batch)->paths[i]
#define SWEEP_FINISH(row) FINISH_PATH_LENGTHS(row, transients[transient].length)
#include "execution/sweep.cl"
