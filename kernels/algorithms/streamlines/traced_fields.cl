// Traced fields: particles start in every cell, and add to the sums of each cell that they enter.
//
// Each queue seed is a bundle of neighbouring particles: those of one work-item on a CPU, or of one
// work-group on a GPU. They soon enter the same channel, so they have similar lifetimes and add to the same
// few cells.
#include "algorithms/streamlines/link_skips.cl"
#include "algorithms/streamlines/sums.cl"
#include "algorithms/streamlines/trace_parameters.h"
#include "execution/strips.cl"

// A work-item interleaves several packets to hide latency, since each step depends on the previous one.
#define PARTICLES_PER_ITEM (PACKET_COUNT * PACKET_SIZE)
#ifdef QUEUE_WORK_GROUP
#define BUNDLE_SIZE (QUEUE_WORK_GROUP * PARTICLES_PER_ITEM)
#define FIRST_IN_BUNDLE (get_local_id(0) * PARTICLES_PER_ITEM)
#else
#define BUNDLE_SIZE PARTICLES_PER_ITEM
#define FIRST_IN_BUNDLE 0
#endif
#define QUEUE_BURST 1

// The number of cells that a bundle crosses in one call of step_particle().
#define CELLS_PER_QUEUE_STEP 32

#define ADVANCE_BITS(step_code) ((step_code) >> STEP_CODE_BITS << STEP_CODE_BITS)

// Packs all that a step reads into 8 bytes: the flow in x; and in y, get_flow_advance() with the jitter code
// or the link skip's distance in its lowest bits.
kernel void encode_steps(Shape shape, global const Spacing* spacings, global const Flow* flows,
                         global const float* height, float height_sign, global uint2* steps) {
  EACH_CELL (shape) {
    const Flow flow = flows[cell];
    const Spacing spacing = get_strip_spacing(shape, spacings);
    if (is_terminal(flow)) continue;
    const float advance = get_flow_advance(flow, spacing);
    const uint2 extra = is_link(flow)
                            ? encode_link_skip(shape, spacings, flows, x, y, advance)
                            : (uint2)(0, encode_jitter(shape, cell, flow, spacing, height, height_sign));
    steps[cell] = (uint2)(flow, ADVANCE_BITS(as_uint(advance) + (1 << STEP_CODE_BITS) / 2)) | extra;
  }
}

// With weights, the two sums hold the upper and the lower bits of a wide amount. Without weights, they hold
// the amount, and the amount times the length travelled.
#define LOWER_BITS 22

typedef union {
  UintPacket packets[PACKET_COUNT];
  uint elements[PARTICLES_PER_ITEM];
} UintArray;

typedef union {
  FloatPacket packets[PACKET_COUNT];
  float elements[PARTICLES_PER_ITEM];
} FloatArray;

typedef struct {
  UintArray cell;  // 0 once the particle has terminated.
  UintArray counter, first;
  FloatArray u, v, length, second;
} Particle;

typedef struct {
  Shape shape;
  TraceParameters parameters;
  global const Spacing* spacings;
  global const Flow* flows;
  global const uint2* steps;  // Zero in terminal cells.
  global const float* weights;
  global ulong* sums;
  SumTable table;
#ifdef QUEUE_WORK_GROUP
  local uint *shared_batch, *active_count;
#endif
} Scene;

INLINE uint extract_even_bits(uint bits) {
  bits = (bits & 0x111) | (bits & 0x444) >> 1;
  return (bits & 3) | (bits >> 2 & 12) | (bits >> 4 & 16);
}

INLINE ulong get_amount(TraceParameters parameters, Spacing spacing, Flow flow, global const float* weights,
                        CellIndex cell) {
  const float amount = spacing.area * (weights ? weights[cell] : 1) * parameters.amount_scale;
  return has_data(flow) & (amount > 0) ? (ulong)(amount + 0.5f) : 0;
}

INLINE bool has_active_particle(const Particle* particle) {
  UintPacket cells = 0;
  for (int p = 0; p < PACKET_COUNT; ++p) cells |= particle->cell.packets[p];
  return is_any_set(cells != 0);
}

// Returns whether any particle of the bundle is active. A work-group also flushes its table.
INLINE bool synchronize_bundle(Scene* scene, const Particle* particle) {
  const bool is_active = has_active_particle(particle);
#ifdef QUEUE_WORK_GROUP
  if (get_local_id(0) == 0) *scene->active_count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (is_active) atomic_inc(scene->active_count);
  flush_table(scene->table, scene->sums);
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint active_count = *scene->active_count;
  barrier(CLK_LOCAL_MEM_FENCE);
  return active_count > 0;
#else
  return is_active;
#endif
}

// Cells are seeded block by block, and in Morton order within a block. A cell's seeds form a centred lattice
// with no two in one row or column.
INLINE bool start_particle(Scene* scene, ulong bundle, Particle* particle) {
  const Shape shape = scene->shape;
  const TraceParameters parameters = scene->parameters;
  const uint seeds_per_cell = parameters.seeds_per_cell,
             block_column_count = ((shape.column_count - 1) >> SEED_BLOCK_BITS) + 1;
  // A block holds an integer number of bundles.
  const uint bundles_per_block = (seeds_per_cell << 2 * SEED_BLOCK_BITS) / BUNDLE_SIZE,
             block = bundle / bundles_per_block;
  const uint first_in_block =
      (uint)(bundle - (ulong)block * bundles_per_block) * BUNDLE_SIZE + FIRST_IN_BUNDLE;

  for (int i = 0; i < PARTICLES_PER_ITEM; ++i) {
    const uint index_in_block = (first_in_block + i) / seeds_per_cell,
               seed = (first_in_block + i) % seeds_per_cell;
    const int x = (block % block_column_count << SEED_BLOCK_BITS) + extract_even_bits(index_in_block);
    const int y = (block / block_column_count << SEED_BLOCK_BITS) + extract_even_bits(index_in_block >> 1);
    const bool inside = (x < shape.column_count) & (y < shape.row_count);
    const CellIndex cell = inside ? get_cell_index(shape, x, y) : 0;
    const Flow flow = scene->flows[cell];
    const Spacing spacing = get_spacing(shape, scene->spacings, inside ? x : 0, inside ? y : 0);
    const ulong amount = get_amount(parameters, spacing, flow, scene->weights, cell);
    particle->cell.elements[i] = amount > 0 ? cell : 0;
    particle->counter.elements[i] =
        hash_uint(hash_uint(hash_uint(parameters.random_seed) + (uint)cell) + seed);
    particle->first.elements[i] = scene->weights ? amount >> LOWER_BITS : amount;
    particle->second.elements[i] =
        scene->weights ? (float)(amount % (1 << LOWER_BITS)) : amount * parameters.length_scale;
    particle->u.elements[i] = (seed + 0.5f) / seeds_per_cell;
    particle->v.elements[i] =
        ((seed * parameters.lattice_step + parameters.lattice_offset) % seeds_per_cell + 0.5f) /
        seeds_per_cell;
    // A step across a link or crest adds a full advance, but a seed travels only half of it.
    particle->length.elements[i] = is_tube(flow) ? 0 : -get_flow_advance(flow, spacing) / 2;
  }
  return true;
}

// The indices of the sums that a packet adds to, and its addends for the second sum.
typedef struct {
  UintPacket index, second;
} Addends;

INLINE Addends move_packet(const Scene* scene, Particle* particle, int p, IntPacket flow,
                           IntPacket step_code) {
  const TraceParameters parameters = scene->parameters;
  const IntPacket link = (flow & NOT_FACES) == NOT_FACES;
  // Like the sweep, a link mixes its flow evenly across the face.
  const FloatPacket random = get_random_fraction(particle->counter.packets[p] += 0x9e3779b9U);
  CellCrossing crossing = cross_cell(flow, particle->u.packets[p], particle->v.packets[p], random);
  if (HAS_JITTER) crossing = apply_jitter(crossing, link ? 0 : step_code, parameters.jitter, random);
  particle->u.packets[p] = crossing.u - to_floats(crossing.columns);
  particle->v.packets[p] = crossing.v - to_floats(crossing.rows);

  // A particle that would reach max_length within a link skip takes single steps instead.
  const FloatPacket before = particle->length.packets[p], advance = bits_as_floats(ADVANCE_BITS(step_code));
  const FloatPacket length_after_skip =
      before + to_floats(step_code & SKIP_DISTANCE_MASK) * (1.0f / SKIP_ONE) * advance;
  const IntPacket skips =
      link & ((step_code & SKIP_DISTANCE_MASK) != 0) & (length_after_skip < parameters.max_length);
  const FloatPacket length = particle->length.packets[p] =
      skips ? length_after_skip : before + crossing.advances * advance;
  const IntPacket columns = skips ? SKIP_COLUMNS(flow) : crossing.columns,
                  rows = skips ? SKIP_ROWS(flow) : crossing.rows;

  const UintPacket cell = particle->cell.packets[p],
                   next = cell + bits_as_uints(rows * scene->shape.pitch + columns);
  particle->cell.packets[p] = (step_code != 0) & (length < parameters.max_length) ? next : 0;
  const FloatPacket second = particle->second.packets[p];
  return (Addends){
      skips ? parameters.first_skip_index + cell : particle->cell.packets[p],
      bits_as_uints(to_ints(scene->weights ? second : min_packet(second * length + 0.5f, 2e9f)))};
}

INLINE void enter_next_cells(Scene* scene, Particle* particle) {
  UintArray flows, step_codes, indices, second_addends;
#pragma unroll 8
  for (int i = 0; i < PARTICLES_PER_ITEM; ++i) {
    const uint2 step = scene->steps[particle->cell.elements[i]];
    flows.elements[i] = step.x;
    step_codes.elements[i] = step.y;
  }
  for (int p = 0; p < PACKET_COUNT; ++p) {
    const Addends added =
        move_packet(scene, particle, p, bits_as_ints(flows.packets[p]), bits_as_ints(step_codes.packets[p]));
    indices.packets[p] = added.index;
    second_addends.packets[p] = added.second;
  }
#pragma unroll 8
  for (int i = 0; i < PARTICLES_PER_ITEM; ++i) {
    add_to_cell(scene->table, scene->sums, indices.elements[i], particle->first.elements[i],
                second_addends.elements[i]);
  }
}

INLINE bool step_particle(Scene* scene, Particle* particle) {
  for (int i = 0; i < CELLS_PER_QUEUE_STEP && has_active_particle(particle); ++i)
    enter_next_cells(scene, particle);
  return synchronize_bundle(scene, particle);
}

INLINE void finish_particle(Scene* scene, Particle* particle) {}

#include "execution/queue.cl"

kernel void count_particles(QUEUE_PARAMETERS, Shape shape, TraceParameters parameters,
                            global const Spacing* spacings, global const Flow* flows,
                            global const uint2* restrict steps, global const float* weights,
                            global ulong2* tables, global ulong2* sum_pairs) {
  global ulong* sums = (global ulong*)sum_pairs;
#ifdef QUEUE_WORK_GROUP
  local uint cells[TABLE_SIZE], first[TABLE_SIZE], second[TABLE_SIZE], shared_batch, active_count;
  Scene scene = {shape,         parameters,   spacings, flows, steps, weights, sums, {cells, first, second},
                 &shared_batch, &active_count};
  clear_table(scene.table);
#else
  Scene scene = {shape, parameters, spacings, flows,
                 steps, weights,    sums,     tables + get_global_id(0) * TABLE_SIZE};
#endif
  run_worker(QUEUE_ARGUMENTS, &scene);
}

// Adds each link skip's sums to the cells that it enters. Its lengths were counted at its end, so the
// distance that remains from each cell is subtracted. The iterations are independent: they read only the sums
// of skips, and add atomically to those of cells.
kernel void distribute_link_skips(Shape shape, TraceParameters parameters, global const Spacing* spacings,
                                  global const Flow* flows, global const uint2* steps,
                                  global ulong2* sum_pairs) {
  global ulong* sums = (global ulong*)sum_pairs;
  EACH_CELL (shape) {
    const ulong first = sums[2 * (parameters.first_skip_index + cell)],
                second = sums[2 * (parameters.first_skip_index + cell) + 1];
    if ((first | second) == 0) continue;
    const int2 step = as_int2(steps[cell]);
    const float skip_distance =
        (float)(step.y & SKIP_DISTANCE_MASK) / SKIP_ONE * as_float(ADVANCE_BITS(step.y));
    const float per_metre = first * parameters.length_scale;
    for (LinkCursor cursor = {x, y, 0};
         cursor.x - x != SKIP_COLUMNS(step.x) || cursor.y - y != SKIP_ROWS(step.x);) {
      cursor = follow_link(shape, spacings, flows, cursor);
      const ulong remaining = per_metre * max_float(skip_distance - cursor.distance, 0);
      add_to_grid(sums, get_cell_index(shape, cursor.x, cursor.y), first, second - min(second, remaining));
    }
  }
}

// Converts the sums to area in m^2 and mean length in metres. As in the sweep, the mean is for the cell's
// centre.
kernel void convert_sums_to_fields(Shape shape, TraceParameters parameters, global const Spacing* spacings,
                                   global const Flow* flows, global const ulong2* sums, global float* area,
                                   global float* mean_length) {
  EACH_CELL (shape) {
    const Flow flow = flows[cell];
    const Spacing spacing = get_strip_spacing(shape, spacings);
    const float inflow = sums[cell].x, travelled = sums[cell].y / parameters.length_scale;
    const float cell_amount = get_amount(parameters, spacing, flow, 0, cell) * parameters.seeds_per_cell;
    const float advance = get_flow_advance(flow, spacing);
    area[cell] =
        has_data(flow) ? inflow / (parameters.amount_scale * parameters.seeds_per_cell) + spacing.area : NAN;
    mean_length[cell] =
        has_data(flow) ? (travelled + (inflow / 2 + cell_amount / 8) * advance) / (inflow + cell_amount / 2)
                       : NAN;
  }
}

// Adds the weights of one sign to `area`.
kernel void add_weighted_sums(Shape shape, TraceParameters parameters, global const Spacing* spacings,
                              global const Flow* flows, global const ulong2* sums,
                              global const float* weights, global float* area) {
  EACH_CELL (shape) {
    const float cell_amount =
        get_amount(parameters, get_strip_spacing(shape, spacings), flows[cell], weights, cell);
    const float inflow = (float)sums[cell].x * (1 << LOWER_BITS) + (float)sums[cell].y;
    area[cell] += has_data(flows[cell])
                      ? (inflow / parameters.seeds_per_cell + cell_amount) / parameters.amount_scale
                      : NAN;
  }
}
