// The structs of the overland-flow kernels, shared with the host.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// Each block of cells takes time steps of its own. All blocks are synchronised at the start of a cycle, and a
// step is an aligned, power-of-two number of the cycle's ticks.
enum { WATER_BLOCK_COLUMNS = 16, WATER_BLOCK_ROWS = 4, TICKS_PER_CYCLE = 1 << 16 };

// The rows of padding above and below the blocks. A front crosses at most 16 rows of cells in 32 steps.
enum { BLOCK_ROW_PADDING = 16 / WATER_BLOCK_ROWS };

// The planes of a buffer of faces, each of which is indexed like a grid. A cell stores its west and north
// faces. Discharge is in m^3/s and velocity in m/s, both positive to the east and to the south.
enum { EAST_DISCHARGE, SOUTH_DISCHARGE, EAST_VELOCITY, SOUTH_VELOCITY, FACE_PLANE_COUNT };

// A range of ticks.
typedef struct TickRange {
  int32_t start, end;
} TickRange;

// What every kernel of one step needs.
typedef struct StepFrame {
  int64_t plane_size;   // Elements from one plane of faces to the next.
  int32_t block_pitch;  // Blocks from one row of blocks to the next, including one of padding at each end.
  int32_t block_count;  // The number of blocks that contain data.
  int32_t tick;         // The start of the step.
  float tick_seconds;
  int32_t max_rate_bits;  // The bits of the rate at which a stable step is one tick.
  float min_rate;         // Of any block; see blocks.cl.
} StepFrame;

// Returns the ticks of a step that starts now at a rate whose bits are `rate_bits`, or 0 if one is too many.
// The difference of two floats' bits gives the exponent of their ratio exactly, so host and device agree.
static inline int32_t count_step_ticks(StepFrame frame, int32_t rate_bits) {
  if (rate_bits < 0 || rate_bits > frame.max_rate_bits) return 0;
  const int32_t exponent = (frame.max_rate_bits - rate_bits) >> 23;
  const int32_t aligned_ticks = frame.tick == 0 ? TICKS_PER_CYCLE : frame.tick & -frame.tick;
  return exponent < 30 && 1 << exponent < aligned_ticks ? 1 << exponent : aligned_ticks;
}

// A cell at the edge of the data.
typedef struct OpenEdgeCell {
  int32_t x, y;
  // For the west, east, north and south sides: the bed's outward slope; 0 for a free overfall; and NaN where
  // the side is closed or not on the edge.
  float outward_slope[4];
} OpenEdgeCell;

typedef struct HeldCell {
  int32_t x, y;
  int32_t level_index;
  int32_t held_sides;  // Bit i is set if the neighbour on side i, in the order above, is held too.
} HeldCell;

// A level of base + offset + rise_rate x (seconds since the cycle's start). Two floats keep 0.01 mm at 3000
// m.
typedef struct LevelRamp {
  float base, offset, rise_rate;
} LevelRamp;

// A cell that gains the sum of the discharges of its terminals: those of `terminal_order` in [first, last).
typedef struct SourceCell {
  int32_t x, y;
  int32_t first, last;
  float min_rate;  // For its block; see blocks.cl.
} SourceCell;

// Identical barrels. Lengths are in metres.
typedef struct CulvertBarrels {
  float width HOST_DEFAULT(1);
  float height HOST_DEFAULT(1);
  int32_t is_circular HOST_DEFAULT(0);  // If it is, `width` must equal `height`.
  int32_t count HOST_DEFAULT(1);
  float length HOST_DEFAULT(10);
  float manning HOST_DEFAULT(0.013F);
  float entrance_loss HOST_DEFAULT(0.5F);  // In velocity heads.
} CulvertBarrels;

// One end of a culvert: the terminals [first, last), which are cells.
typedef struct CulvertEnd {
  int32_t first, last;
  float invert;  // The height of the barrel's floor.
} CulvertEnd;

typedef struct CulvertLink {
  CulvertEnd inlet, outlet;
  CulvertBarrels barrels;
} CulvertLink;

// Discharge is in m^3/s, and positive from the inlet to the outlet.
typedef struct CulvertFlow {
  float discharge;
  float peak_discharge;  // The discharge of the greatest magnitude so far.
  float max_headwater;   // The greatest depth above the upstream invert, in metres.
  int32_t end_tick;      // When `discharge` is next updated.
} CulvertFlow;

SHARED_TYPES_END
