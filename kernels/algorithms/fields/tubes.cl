// Sweeps stream tubes downstream: the limit of infinitely many streamlines, at one visit for each cell.
// docs/methods.md derives the method.
//
// A face carries an amount, the centroid of that amount along the face, and its mean length travelled.
#pragma once
#include "algorithms/drainage/flow.cl"
#include "algorithms/fields/amounts.cl"
#include "algorithms/fields/tubes.h"
#include "execution/sweep_schedule.cl"

// The flow that leaves a cell along one axis. Its code is the centroid out of CENTROID_ONE, or CREST_CODE
// plus the part, out of SIDE_ONE, that a crest sends east or south.
typedef struct {
  uint high UNPACKED;          // Amount::high.
  uint low_and_code UNPACKED;  // Amount::low, followed by FACE_BITS bits of code.
} Face;

#define FACE_BITS 14
#define CENTROID_ONE 16254
#define CREST_CODE (CENTROID_ONE + 1)

INLINE Face unpack_face(const PackedFace* face) { return (Face){face->halves[0], face->halves[1]}; }
INLINE int get_face_code(Face face) { return face.low_and_code & ((1 << FACE_BITS) - 1); }
INLINE Amount get_face_amount(Face face) { return (Amount){face.high, face.low_and_code >> FACE_BITS}; }
// `amount` must be normalised.
INLINE void pack_face(PackedFace* face, Amount amount, uint code) {
  face->halves[0] = amount.high;
  face->halves[1] = (uint)amount.low << FACE_BITS | code;
}
INLINE Face get_face(global const CellFaces* faces, int k) {
  global const PackedFace* face = faces->by_axis + (k >> 1 & 1);
  return (Face){face->halves[0], face->halves[1]};
}
INLINE Amount get_cell_amount(global const CellFaces* faces) {
  return normalize_amount(
      add_amounts(get_face_amount(get_face(faces, EAST)), get_face_amount(get_face(faces, SOUTH))));
}

// The amount that goes to neighbour k, one of the cell's outflows. A crest's two parts sum to its amount.
INLINE Amount get_outflow(Face face, int k) {
  const bool is_backward = k & 4;
  const int forward_part = get_face_code(face) - CREST_CODE;
  const int part = forward_part < 0 ? SIDE_ONE : is_backward ? SIDE_ONE - forward_part : forward_part;
  return scale_amount(get_face_amount(face), part, is_backward);
}

INLINE float decode_centroid(int code) { return code < CREST_CODE ? code * (1.0f / CENTROID_ONE) : 0.5f; }

// The inputs that give the amount that each cell adds.
typedef struct {
  global const Flow* flows;
  global const float* weights;  // Null for plain area.
  float scale;  // Fixed-point units per square metre of weight 1. Only weights with its sign count.
} TubeSources;

// An amount with its first moment along a face, and with its sum of lengths travelled.
typedef struct {
  float amount, moment, length;
} Flux;

INLINE Flux select_flux(bool use_a, Flux a, Flux b) {
  return (Flux){use_a ? a.amount : b.amount, use_a ? a.moment : b.moment, use_a ? a.length : b.length};
}

// The fraction of a face's amount that lies in [0, cut], and that part's first moment. The density is linear,
// or a triangle against the nearer end where the centroid lies outside the middle third.
INLINE Flux integrate_density(float centroid, float cut) {
  const float width = clamp_float(3 * min_float(centroid, 1 - centroid), 1e-6f, 1);
  const float start = centroid > 0.5f ? 1 - width : 0, tilt = clamp_float(6 * centroid - 3, -1, 1);
  const float t = clamp_float((cut - start) / width, 0, 1);
  const float fraction = t + tilt * t * (t - 1);
  return (Flux){fraction, start * fraction + width * t * t * (0.5f + tilt * (t * (2.0f / 3) - 0.5f)), 0};
}

INLINE int encode_centroid(Flux flux, bool mirrored) {
  const float centroid = flux.amount > 0 ? clamp_float(flux.moment / flux.amount, 0, 1) : 0.5f;
  const int packed = (int)(centroid * CENTROID_ONE + 0.5f);
  return mirrored ? CENTROID_ONE - packed : packed;
}

// The working values of a batch of cells. Each cell is mirrored so that flow runs along its main axis from 0
// to 1, while it drifts across that axis by `drift` toward 1. Flow enters through the two upstream faces, and
// leaves through the front face or the side face. "Along" and "across" are coordinates in that mirrored cell.
typedef struct {
  Flow flow[BATCH];
  uint donors[BATCH];  // Without those beyond the two upstream faces.
  int amount_high[BATCH], amount_low[BATCH];
  float source_amount[BATCH];
  Spacing spacing[BATCH];
  // On the x and y axes: the transient beyond the upstream face, and -1 if that is a donor's, else 0.
  uint upstream[2][BATCH];
  int donor_mask[2][BATCH];
  // The faces on those axes: upstream as fetched, and downstream once solved.
  PackedFace faces[2][BATCH];
  float face_length[2][BATCH];
  // The other inflows, mostly through corners, by the face that they will leave through. The first of each
  // line is their amount, and the others are sums weighted by amount.
  float front_inflow[BATCH], front_across[BATCH], front_remaining[BATCH], front_length[BATCH];
  float side_inflow[BATCH], side_along[BATCH], side_length[BATCH];
  float mean_length[BATCH];
  // Each of those other inflows: the receiver's flow, the donor's direction from it, and the donor's face and
  // length, from which solve_tube_edge() computes its terms of the sums above.
  struct {
    Flow flow[EDGE_BATCH];
    int direction[EDGE_BATCH];
    PackedFace face[EDGE_BATCH];
    float length[EDGE_BATCH];
    int amount_high[EDGE_BATCH], amount_low[EDGE_BATCH];
    float front_inflow[EDGE_BATCH], front_across[EDGE_BATCH], front_remaining[EDGE_BATCH];
    float side_inflow[EDGE_BATCH], side_along[EDGE_BATCH];
  } edges;
} TubeBatch;

INLINE bool runs_along_x(Flow flow) {
  return uses_faces(flow) ? 2 * (flow & NOT_FACES) >= X_FRACTION_ONE : !(get_flow_direction(flow) & 2);
}

// A cell without faces passes all its flow to one neighbour, so only its amount matters. Rivers are mostly
// such links, and their latency sets a GPU's time. A branch would stop a CPU from vectorising.
INLINE bool skips_geometry(Flow flow, bool with_lengths) {
  return !DEVICE_IS_CPU && !with_lengths && !uses_faces(flow);
}

INLINE Amount get_tube_amount(const TubeBatch* batch, long i) {
  return (Amount){batch->amount_high[i], batch->amount_low[i]};
}
INLINE void set_tube_amount(TubeBatch* batch, long i, Amount amount) {
  batch->amount_high[i] = amount.high;
  batch->amount_low[i] = amount.low;
}

INLINE void gather_tube_cell(TubeBatch* batch, long i, CellIndex cell, global const Spacing* spacing,
                             TubeSources sources, bool with_spacing) {
  batch->flow[i] = sources.flows[cell];
  batch->source_amount[i] = sources.weights ? spacing->area * sources.weights[cell] : spacing->area;
  if (with_spacing) batch->spacing[i] = *spacing;
}

// Finds the donors beyond the two upstream faces, and starts the sums of entry i.
INLINE void locate_tube_donors(TubeBatch* batch, long i, int transient_pitch, uint transient, uint donors,
                               float scale, bool with_lengths) {
  const Flow flow = batch->flow[i];
#pragma unroll
  for (int axis = 0; axis < 2; ++axis) {
    const int offset = get_upstream_donor_offset(transient_pitch, flow, donors, axis);
    batch->donor_mask[axis][i] = offset != 0 ? -1 : 0;
    batch->upstream[axis][i] = transient + offset;
  }
  batch->donors[i] = remove_upstream_donors(flow, donors);

  const float source = batch->source_amount[i] * scale;
  const Amount amount = truncate_amount(has_data(flow) & (source > 0) ? source : 0);
  set_tube_amount(batch, i, amount);
  batch->source_amount[i] = round_amount(amount);
  batch->front_inflow[i] = batch->front_across[i] = batch->front_remaining[i] = batch->side_inflow[i] =
      batch->side_along[i] = 0;
  if (with_lengths) batch->front_length[i] = batch->side_length[i] = 0;
}

// Copies the upstream face on `axis`. Without a donor, `faces` are the cell's own and unset, which saves a
// branch.
INLINE void fetch_tube_face(TubeBatch* batch, long i, int axis, global const CellFaces* faces) {
  batch->faces[axis][i].bits = faces->by_axis[axis].bits;
}

INLINE Amount get_upstream_inflow(const TubeBatch* batch, long i, int axis) {
  const Amount inflow =
      get_outflow(unpack_face(&batch->faces[axis][i]), get_opposite(get_upstream_face(batch->flow[i], axis)));
  return (Amount){inflow.high & batch->donor_mask[axis][i], inflow.low & batch->donor_mask[axis][i]};
}

// Completes the amount of entry i.
INLINE void add_upstream_inflows(TubeBatch* batch, long i) {
  const Amount inflow = add_amounts(get_upstream_inflow(batch, i, 0), get_upstream_inflow(batch, i, 1));
  set_tube_amount(batch, i, normalize_amount(add_amounts(get_tube_amount(batch, i), inflow)));
}

INLINE void gather_tube_edge(TubeBatch* batch, long e, long i, int k, global const CellFaces* donor_faces) {
  batch->edges.flow[e] = batch->flow[i];
  batch->edges.direction[e] = k;
  batch->edges.face[e].bits = donor_faces->by_axis[k >> 1 & 1].bits;
}

INLINE void solve_tube_edge(TubeBatch* batch, long e, bool with_lengths) {
  const Flow flow = batch->edges.flow[e];
  const bool west = get_east_part(flow) == 0, north = get_south_part(flow) == 0;
  const int k = batch->edges.direction[e];
  const Face face = unpack_face(&batch->edges.face[e]);
  const Amount amount = get_outflow(face, get_opposite(k));
  batch->edges.amount_high[e] = amount.high;
  batch->edges.amount_low[e] = amount.low;
  if (skips_geometry(flow, with_lengths)) return;
  const float inflow = round_amount(amount);
  const float entry_x = get_step_x(k) == 0 ? decode_centroid(get_face_code(face)) : get_step_x(k) > 0;
  const float entry_y = get_step_y(k) == 0 ? decode_centroid(get_face_code(face)) : get_step_y(k) > 0;
  const float mirrored_x = west ? 1 - entry_x : entry_x, mirrored_y = north ? 1 - entry_y : entry_y;
  const bool along_x = runs_along_x(flow);
  const float along = along_x ? mirrored_x : mirrored_y, across = along_x ? mirrored_y : mirrored_x;
  // An inflow that enters on the downstream side leaves through it at once, unless flow is parallel to an
  // axis.
  const int fraction = flow & NOT_FACES;
  const bool leaves_by_side = (across == 1) & (fraction != 0) & (fraction != X_FRACTION_ONE);
  const float front_inflow = leaves_by_side ? 0 : inflow, side_inflow = inflow - front_inflow;
  batch->edges.front_inflow[e] = front_inflow;
  batch->edges.front_across[e] = front_inflow * across;
  batch->edges.front_remaining[e] = front_inflow * (1 - along);
  batch->edges.side_inflow[e] = side_inflow;
  batch->edges.side_along[e] = side_inflow * along;
}

INLINE void add_tube_edge(TubeBatch* batch, long e, long i, bool with_lengths) {
  batch->amount_high[i] += batch->edges.amount_high[e];
  batch->amount_low[i] += batch->edges.amount_low[e];
  batch->front_inflow[i] += batch->edges.front_inflow[e];
  batch->front_across[i] += batch->edges.front_across[e];
  batch->front_remaining[i] += batch->edges.front_remaining[e];
  batch->side_inflow[i] += batch->edges.side_inflow[e];
  batch->side_along[i] += batch->edges.side_along[e];
  if (!with_lengths) return;
  batch->front_length[i] += batch->edges.front_inflow[e] * batch->edges.length[e];
  batch->side_length[i] += batch->edges.side_inflow[e] * batch->edges.length[e];
}

// The inflow through the upstream face on `axis`. `moment` holds its centroid, and `length` its mean length.
INLINE Flux get_upstream_flux(const TubeBatch* batch, long i, int axis, bool is_mirrored) {
  const float centroid =
      decode_centroid(get_face_code(unpack_face(&batch->faces[axis][i])) & batch->donor_mask[axis][i]);
  const float length = batch->face_length[axis][i];
  return (Flux){round_amount(get_upstream_inflow(batch, i, axis)), is_mirrored ? 1 - centroid : centroid,
                batch->donor_mask[axis][i] ? length : 0};
}

// Divides the inflows and the cell's own amount between the front and side faces, with the centroid and mean
// length of each. It has no branches, so that a CPU solves a batch in vector registers.
INLINE void solve_tube(TubeBatch* batch, long i, bool with_lengths) {
  const Flow flow = batch->flow[i];
  const bool along_x = runs_along_x(flow), west = get_east_part(flow) == 0, north = get_south_part(flow) == 0;
  if (skips_geometry(flow, with_lengths)) {
    const Amount amount = get_tube_amount(batch, i), none = {0, 0};
    pack_face(&batch->faces[0][i], select_amount(along_x, amount, none), CENTROID_ONE / 2);
    pack_face(&batch->faces[1][i], select_amount(along_x, none, amount), CENTROID_ONE / 2);
    return;
  }
  const int fraction = flow & NOT_FACES, main_fraction = !uses_faces(flow) ? X_FRACTION_ONE
                                                         : along_x         ? fraction
                                                                           : X_FRACTION_ONE - fraction;
  const float drift = (float)(X_FRACTION_ONE - main_fraction) / main_fraction;
  const float advance = get_flow_advance(flow, copy_spacing(batch->spacing + i));
  const float chord = advance * (1 + drift), source = batch->source_amount[i];

  // `back` faces the front, and `flank` faces the side.
  const Flux in_x = get_upstream_flux(batch, i, 0, north), in_y = get_upstream_flux(batch, i, 1, west);
  const Flux back = select_flux(along_x, in_x, in_y), flank = select_flux(along_x, in_y, in_x);

  // The streamline through the far corner separates the two outflows. Only the back face straddles it.
  const Flux below = integrate_density(back.moment, 1 - drift);
  const float above = drift > 0 ? 1 - below.amount : 0;
  const float above_moment =
      drift > 0 ? clamp_float((above - back.moment + below.moment) / drift, 0, above) : 0;
  const float remaining = batch->front_remaining[i] + flank.amount * (1 - flank.moment);
  const float front_length = batch->front_length[i] + flank.amount * flank.length;
  const Flux front = {
      batch->front_inflow[i] + flank.amount + back.amount * (1 - above) + source * (1 - drift / 2),
      batch->front_across[i] + drift * remaining + back.amount * (below.moment + drift * below.amount) +
          source * (0.5f - drift * drift * (1.0f / 6)),
      front_length + chord * remaining + back.amount * (1 - above) * (back.length + chord) +
          source * chord * (0.5f - drift * (1.0f / 3))};
  const Flux side = {batch->side_inflow[i] + back.amount * above + source * drift / 2,
                     batch->side_along[i] + back.amount * above_moment + source * drift * (1.0f / 3),
                     batch->side_length[i] + back.amount * (above * back.length + above_moment * chord) +
                         source * chord * drift * (1.0f / 6)};

  const bool tube = is_tube(flow), crest = is_crest(flow);
  const Flux out_x = select_flux(along_x, front, side), out_y = select_flux(along_x, side, front);
  const float inflow = batch->front_inflow[i] + batch->side_inflow[i] + flank.amount + back.amount,
              total = inflow + source;
  const float side_outflow =
      tube ? side.amount : total * (X_FRACTION_ONE - main_fraction) * (1.0f / X_FRACTION_ONE);
  const uint x_code = tube    ? encode_centroid(out_x, north)
                      : crest ? CREST_CODE + get_east_part(flow)
                              : CENTROID_ONE / 2;
  const uint y_code = tube    ? encode_centroid(out_y, west)
                      : crest ? CREST_CODE + get_south_part(flow)
                              : CENTROID_ONE / 2;
  // The exact amount is split between the two faces: the side's part is rounded, and the front takes the
  // remainder.
  const Amount amount = get_tube_amount(batch, i);
  const Amount front_amount = subtract_amounts(amount, truncate_amount(max_float(side_outflow, 0))),
               side_amount = subtract_amounts(amount, front_amount);
  pack_face(&batch->faces[0][i], select_amount(along_x, front_amount, side_amount), x_code);
  pack_face(&batch->faces[1][i], select_amount(along_x, side_amount, front_amount), y_code);
  if (!with_lengths) return;

  const float travelled = front_length + batch->side_length[i] + back.amount * back.length;
  const float centre_amount = inflow + source / 2,
              pooled_length = total > 0 ? (travelled + centre_amount * advance) / total : 0;
  batch->face_length[0][i] = tube & (out_x.amount > 0) ? out_x.length / out_x.amount : pooled_length;
  batch->face_length[1][i] = tube & (out_y.amount > 0) ? out_y.length / out_y.amount : pooled_length;
  batch->mean_length[i] =
      has_data(flow) ? (travelled + (inflow / 2 + source / 8) * advance) / centre_amount : NAN;
}

INLINE void store_tube(const TubeBatch* batch, long i, global CellFaces* faces) {
  faces->by_axis[0].bits = batch->faces[0][i].bits;
  faces->by_axis[1].bits = batch->faces[1][i].bits;
}
