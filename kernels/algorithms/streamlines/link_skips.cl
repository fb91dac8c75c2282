// On lidar, most steps are along runs of links, in valleys and across filled depressions, where every
// particle follows the same path. So a particle skips along a run, and adds only to one pair of sums for that
// skip. Those sums are distributed to the skipped cells afterwards.
//
// A skip ends on a link, where a particle's position in the cell has no effect.
#pragma once
#include "algorithms/streamlines/jitter.cl"

// A skip's column and row offsets take six bits each at the top of the link's flow. Its distance replaces the
// jitter code, in units of the link's own advance / SKIP_ONE.
#define MAX_SKIP_CELLS 31
#define SKIP_ONE 16
#define SKIP_DISTANCE_MASK ((1 << STEP_CODE_BITS) - 1)
#define SKIP_COLUMNS(flow) ((flow) >> 26)
#define SKIP_ROWS(flow) ((flow) << 6 >> 26)

typedef struct {
  int x, y;
  float distance;  // Metres.
} LinkCursor;

INLINE LinkCursor follow_link(Shape shape, global const Spacing* spacings, global const Flow* flows,
                              LinkCursor cursor) {
  const Flow flow = flows[get_cell_index(shape, cursor.x, cursor.y)];
  return (LinkCursor){
      cursor.x + get_step_x(get_flow_direction(flow)), cursor.y + get_step_y(get_flow_direction(flow)),
      cursor.distance + get_flow_advance(flow, get_spacing(shape, spacings, cursor.x, cursor.y))};
}

// Returns the bits to add to the flow and to the step code of the link at (x, y). Both are 0 at the end of a
// run.
INLINE uint2 encode_link_skip(Shape shape, global const Spacing* spacings, global const Flow* flows, int x,
                              int y, float advance) {
  LinkCursor cursor = {x, y, 0};
  for (int i = 0; i < MAX_SKIP_CELLS; ++i) {
    const LinkCursor next = follow_link(shape, spacings, flows, cursor);
    if (!is_link(flows[get_cell_index(shape, next.x, next.y)]) ||
        next.distance / advance * SKIP_ONE > SKIP_DISTANCE_MASK)
      break;
    cursor = next;
  }
  return (uint2)((uint)(cursor.x - x) << 26 | (cursor.y - y & 63) << 20,
                 (uint)(cursor.distance / advance * SKIP_ONE + 0.5f));
}
