// The contribution of the horizon in one direction to each product. Angles are in radians.
#include "algorithms/rays/parallel_rays.cl"
#include "execution/strips.cl"

INLINE FloatVector measure_horizon_degrees(const RayPacket* packet, RayWindow window) {
  return atan(trace_horizon(packet, -INFINITY, false)) * (180 / M_PI_F);
}

// Returns the fraction of this azimuth's sector of the sky that the ground hides: sin H.
INLINE FloatVector measure_hidden_solid_angle(const RayPacket* packet, RayWindow window) {
  const FloatVector slope = trace_horizon(packet, 0, false);
  return slope / sqrt(1 + slope * slope);
}

// Returns the hidden fraction weighted by irradiance on the sloping ground (Dozier and Frew 1990).
INLINE FloatVector measure_hidden_radiance(const RayPacket* packet, RayWindow window) {
  const FloatVector ahead =
      get_ground_slope(packet, packet->geometry.columns_ahead, packet->geometry.rows_ahead);
  const FloatVector across =
      get_ground_slope(packet, packet->geometry.columns_across, packet->geometry.rows_across);
  const FloatVector slope = trace_horizon(packet, MAX_OF(ahead, 0), false);
  const FloatVector cosine_squared = 1 / (1 + slope * slope);
  const FloatVector open = cosine_squared - ahead * (M_PI_2_F - atan(slope) - slope * cosine_squared);
  return 1 - open / sqrt(1 + ahead * ahead + across * across);
}

// Returns 1 where the sun's centre is visible, and otherwise 0.
INLINE FloatVector measure_direct_sun(const RayPacket* packet, RayWindow window) {
  const FloatVector elevation = window.elevation +
                                window.elevation_per_column * (packet->x - window.west + LANE_INDICES) +
                                window.elevation_per_row * (packet->y - window.north);
  // The elevation is clamped below the zenith, where the tangent changes sign.
  const FloatVector slope = elevation < 0 ? INFINITY : tan(MIN_OF(elevation, 1.5707f));
  return trace_horizon(packet, slope, true) < INFINITY ? (FloatVector)1 : (FloatVector)0;
}

#define RAY_ROW_COUNT (DEVICE_IS_CPU ? CPU_RAY_ROW_COUNT : 1)

// Adds MEASURE, one of the functions above, to `sum`. `window.west` is a multiple of VECTOR_WIDTH, and so is
// `window.east` except at the raster's edge, where the extra lanes fall in the grid's padding.
kernel void add_measure(ReliefLayout relief, global const float* surface,
                        global const float* max_height_pyramid, global const BoundingPlane* planes,
                        RayGeometry geometry, global const RaySegment* segments, RayWindow window,
                        Shape shape, global float* sum) {
  const int x = window.west + get_global_id(0) * VECTOR_WIDTH,
            top = window.north + get_global_id(1) * RAY_ROW_COUNT;
  if (x >= window.east) return;
  IntVector horizon_steps = -1;
  for (int y = top; y < min(top + RAY_ROW_COUNT, window.south); ++y) {
    global const float* vertex = surface + get_vertex_index(relief, x, y);
    const RayPacket packet = {relief, geometry, segments, max_height_pyramid, planes,
                              vertex, x,        y,        &horizon_steps};
    global float* cells = sum + get_cell_index(shape, x, y);
    store(cells, load(cells) + MEASURE(&packet, window));
  }
}

kernel void finish_mean(Shape shape, global const float* height, float base, float scale, float count,
                        global float* sum) {
  EACH_CELL (shape) sum[cell] = height[cell] == height[cell] ? base + scale * sum[cell] / count : NAN;
}
