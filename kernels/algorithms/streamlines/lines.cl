// Streamlines as paths. A first pass counts each line's steps, and records those that fit in a fixed
// capacity. For longer lines, a second pass writes them at an exact offset in a buffer of bounded size.
//
// line_state.h gives the encoding of a step. Positions are relative to the cell and not to the previous step,
// so rounding errors do not accumulate.
#define PACKET_SIZE 1
#include "algorithms/streamlines/interpolated_crossing.cl"
#include "algorithms/streamlines/line_state.h"

typedef struct {
  LineState line;
  uint index;
} Particle;

typedef struct {
  Shape shape;
  global const Spacing* spacings;
  global const Flow* flows;
  global const uchar* stop_cells;  // May be null.
  float max_length;
  int uphill;
  global LineState* lines;      // The current state of each line.
  global const ulong* offsets;  // Null if no steps are recorded.
  uint max_recorded_steps;      // For each line.
  global ushort* steps;
} Scene;

INLINE bool start_particle(Scene* scene, ulong index, Particle* particle) {
  LineState line = scene->lines[index];
  const Flow flow = scene->flows[get_cell_index(scene->shape, line.end.x, line.end.y)];
  if (line.step_count == 0) line.starts_on_land = has_data(flow) && flow != encode_flow_direction(SEA);
  *particle = (Particle){line, index};
  return true;
}

// Moves in a straight line to (u, v) in the same cell. Returns false if the line reaches max_length first.
INLINE bool move_to(Scene* scene, Particle* particle, float u, float v) {
  LineState* line = &particle->line;
  SubcellPosition* end = &line->end;
  const Spacing spacing = get_spacing(scene->shape, scene->spacings, end->x, end->y);
  const float distance = get_ground_distance(spacing, u - end->u, v - end->v);
  const float remaining = scene->max_length - line->length - line->length_compensation;
  if (distance > remaining) {
    const float fraction = remaining > 0 ? remaining / distance : 0;
    end->u += fraction * (u - end->u);
    end->v += fraction * (v - end->v);
    line->length = scene->max_length;
    line->termination = TERMINATION_MAX_LENGTH;
    return false;
  }
  const float added = distance + line->length_compensation, sum = line->length + added;
  line->length_compensation = added - (sum - line->length);
  line->length = sum;
  end->u = u;
  end->v = v;
  return true;
}

INLINE bool step_particle(Scene* scene, Particle* particle) {
  LineState* line = &particle->line;
  SubcellPosition* end = &line->end;
  const CellIndex cell = get_cell_index(scene->shape, end->x, end->y);
  const Flow flow = scene->flows[cell];
  const bool is_terminal_cell = is_terminal(flow);
  if (is_terminal_cell && get_flow_direction(flow) >= SEA) {
    line->termination = scene->uphill ? TERMINATION_EDGE : TERMINATION_OUTLET;
    return false;
  }
  if (end->y < scene->shape.stored_rows.top || end->y >= scene->shape.stored_rows.bottom) {
    line->termination = TERMINATION_TILE_BORDER;
    return false;
  }
  const bool is_stop_cell = scene->stop_cells && scene->stop_cells[cell];
  if (is_terminal_cell || is_stop_cell) {
    line->termination = is_stop_cell    ? TERMINATION_STOP_CELL
                        : scene->uphill ? TERMINATION_SUMMIT
                                        : TERMINATION_SINK;
    move_to(scene, particle, 0.5f, 0.5f);
    return false;
  }

  const CellCrossing crossing = cross_cell_interpolated(scene->shape, scene->flows, cell, end->u, end->v);
  if (!move_to(scene, particle, crossing.u, crossing.v)) return false;
  if (line->step_count < scene->max_recorded_steps) {
    // A lookup table of neighbour numbers, with a hexadecimal digit for each cell of the 3 x 3 block.
    const uint entered = 0x123004765UL >> 4 * (3 * crossing.rows + crossing.columns + 4) & 7;
    const uint position = (crossing.columns == 0 ? crossing.u : crossing.v) * STEP_POSITION_SCALE + 0.5f;
    const ushort encoded_step = entered | position << STEP_NEIGHBOUR_BITS;
    scene->steps[scene->offsets[particle->index] + line->step_count] = encoded_step;
  }
  *end = (SubcellPosition){end->x + crossing.columns, end->y + crossing.rows, crossing.u - crossing.columns,
                           crossing.v - crossing.rows};
  ++line->step_count;
  return true;
}

INLINE void finish_particle(Scene* scene, Particle* particle) {
  scene->lines[particle->index] = particle->line;
}

#include "execution/queue.cl"

kernel void trace_lines(QUEUE_PARAMETERS, Shape shape, global const Spacing* spacings,
                        global const Flow* flows, global const uchar* stop_cells, float max_length,
                        int uphill, global LineState* lines, global const ulong* offsets,
                        uint max_recorded_steps, global ushort* steps) {
  Scene scene = {shape,  spacings, flows,   stop_cells,         max_length,
                 uphill, lines,    offsets, max_recorded_steps, steps};
  run_worker(QUEUE_ARGUMENTS, &scene);
}
