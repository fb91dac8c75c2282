#include "algorithms/rays/parallel_rays.hpp"

#include <algorithm>
#include <cmath>

#include "execution/cells.hpp"
#include "grid/angles.hpp"

namespace thalweg {
namespace {

constexpr auto program_file = "algorithms/rays/light.cl";

/// The minimum size of a zone in cells. Its width is a multiple of this width.
constexpr int min_zone_width = 64;
constexpr int min_zone_height = 4;

/// A direction, in columns and rows per metre on the ground.
struct Heading {
  double columns;
  double rows;
};

Heading get_heading(const Spacing& spacing, double azimuth) {
  const double across = std::sin(azimuth * degree) / std::sqrt(1 - spacing.skew * spacing.skew);
  return {across / spacing.dx, (-std::cos(azimuth * degree) - spacing.skew * across) / spacing.dy};
}

RayGeometry make_ray_geometry(const Shape& shape, const Spacing& spacing, double azimuth,
                              const RayParameters& parameters) {
  const Heading ahead = get_heading(spacing, azimuth);
  const Heading across = get_heading(spacing, azimuth + 90);
  const int east = ahead.columns < 0 ? -1 : 1;
  const int south = ahead.rows < 0 ? -1 : 1;
  const bool by_columns = std::abs(ahead.columns) > std::abs(ahead.rows);
  const double step_length = 1 / std::abs(by_columns ? ahead.columns : ahead.rows);
  const double slant = std::abs(by_columns ? ahead.rows : ahead.columns) * step_length;
  const double max_step_count = by_columns ? shape.column_count - 1 : shape.row_count - 1;
  // A ray along an axis or a diagonal must not drift off it because cell sizes are rounded.
  const bool aligned = std::abs(slant - std::round(slant)) < 1e-5;
  return {.octant = by_columns ? Octant{east, 0, 0, south} : Octant{0, south, east, 0},
          .slant = static_cast<float>(aligned ? std::round(slant) : slant),
          .step_length = static_cast<float>(step_length),
          .curvature = parameters.get_curvature(),
          .max_distance = static_cast<float>(parameters.max_distance),
          .last_step = static_cast<int>(std::min(max_step_count, parameters.max_distance / step_length)),
          .columns_ahead = static_cast<float>(ahead.columns),
          .rows_ahead = static_cast<float>(ahead.rows),
          .columns_across = static_cast<float>(across.columns),
          .rows_across = static_cast<float>(across.rows)};
}

int get_width(const RayWindow& window) { return window.east - window.west; }
int get_height(const RayWindow& window) { return window.south - window.north; }

struct Zone {
  RayWindow window;
  Spacing spacing;
  double azimuth;
};

/// Bisects `window` until the direction at its centre is within `tolerance` radians of those on its sides,
/// and appends the parts to `zones`, except those where the direction is below the horizontal.
void split_into_zones(const GridContext& context, const DirectionField& direction, double tolerance,
                      RayWindow window, std::vector<Zone>& zones) {
  const int x = (window.west + window.east) / 2;
  const int y = (window.north + window.south) / 2;
  const Direction centre = direction(x, y);
  const Spacing& spacing = context.get_spacing(x, y);
  const Heading heading = get_heading(spacing, centre.azimuth);
  struct Side {
    double deviation;
    double elevation;
  };
  const auto measure_side = [&](int side_x, int side_y) {
    const Direction side_direction = direction(side_x, side_y);
    const Heading other = get_heading(context.get_spacing(side_x, side_y), side_direction.azimuth);
    const double deviation =
        std::hypot((other.columns - heading.columns) * spacing.dx, (other.rows - heading.rows) * spacing.dy);
    // Elevation is interpolated, so a difference in it counts only for the nonlinearity that it implies.
    return Side{deviation * std::cos(centre.elevation * degree) +
                    std::abs(side_direction.elevation - centre.elevation) * degree / 4,
                side_direction.elevation * degree};
  };
  const Side west = measure_side(window.west, y);
  const Side east = measure_side(window.east - 1, y);
  const Side north = measure_side(x, window.north);
  const Side south = measure_side(x, window.south - 1);

  const double x_deviation =
      get_width(window) > min_zone_width ? std::max(west.deviation, east.deviation) : 0;
  const double y_deviation =
      get_height(window) > min_zone_height ? std::max(north.deviation, south.deviation) : 0;
  if (x_deviation + y_deviation > tolerance) {
    RayWindow second_half = window;
    if (x_deviation > y_deviation) {
      window.east = second_half.west =
          window.west + (get_width(window) / min_zone_width + 1) / 2 * min_zone_width;
    } else {
      window.south = second_half.north = y;
    }
    split_into_zones(context, direction, tolerance, window, zones);
    split_into_zones(context, direction, tolerance, second_half, zones);
    return;
  }

  const double per_column = (east.elevation - west.elevation) / std::max(get_width(window) - 1, 1);
  const double per_row = (south.elevation - north.elevation) / std::max(get_height(window) - 1, 1);
  const double elevation_range =
      std::abs(per_column) * get_width(window) + std::abs(per_row) * get_height(window);
  if (centre.elevation * degree + elevation_range < 0) return;
  window.elevation = static_cast<float>(centre.elevation * degree - per_column * (x - window.west) -
                                        per_row * (y - window.north));
  window.elevation_per_column = static_cast<float>(per_column);
  window.elevation_per_row = static_cast<float>(per_row);
  zones.push_back({window, spacing, centre.azimuth});
}

/// Builds the pyramid that bounding_planes.cl describes.
Buffer<BoundingPlane> build_bounding_planes(const Device& device, const Relief& relief,
                                            const std::string& defines) {
  const ReliefLayout& layout = relief.get_layout();
  std::array node_counts{static_cast<std::size_t>((layout.column_count - 1) >> FIRST_NODE_SHIFT) + 1,
                         static_cast<std::size_t>((layout.row_count - 1) >> FIRST_NODE_SHIFT) + 1};
  const Buffer<BoundingPlane> planes(device, PLANE_LEVEL_COUNT * node_counts[0] * node_counts[1]);
  const Kernel build_level = device.load_kernel(program_file, "build_plane_level", defines);
  for (int level = FIRST_PLANE_LEVEL; level < PYRAMID_LEVEL_COUNT; ++level) {
    build_level(
        Launch{.item_counts = {node_counts[0], node_counts[1]}, .group_size = {8, 4}, .group_is_hint = true},
        layout, level, relief.get_surface(), planes);
    for (std::size_t& count : node_counts) count = (count + 3) / 4;
  }
  return planes;
}

}  // namespace

ParallelRays::ParallelRays(Terrain terrain, const RayParameters& parameters, const std::string& measure,
                           double tolerance)
    : terrain_(std::move(terrain)),
      parameters_(parameters),
      defines_("-DMEASURE=" + measure),
      tolerance_(tolerance * degree),
      relief_(terrain_, program_file, defines_),
      planes_(build_bounding_planes(terrain_.context.device(), relief_, defines_)),
      segments_(
          terrain_.context.device(),
          std::max(relief_.get_layout().column_count, relief_.get_layout().row_count) / STEPS_PER_SEGMENT +
              1) {}

Grid<float> ParallelRays::compute_mean(const std::vector<DirectionField>& directions, float base, float scale,
                                       const Progress& progress) const {
  const GridContext& context = terrain_.context;
  auto sum = context.make_grid(0.0F);
  const auto count = static_cast<float>(directions.size());
  for (double done = 0; const DirectionField& direction : directions) {
    add_direction(direction, sum, [&](double fraction) { progress((done + fraction) / count); });
    ++done;
  }
  for_each_cell(context, Program{program_file, defines_}.kernel("finish_mean"), terrain_.height, base, scale,
                count, read_write(sum));
  return sum;
}

void ParallelRays::add_direction(const DirectionField& direction, const Grid<float>& sum,
                                 const Progress& progress) const {
  const Device& device = terrain_.context.device();
  const Shape& shape = terrain_.context.shape();
  const Kernel build_segments = device.load_kernel(program_file, "build_segments", defines_);
  const Kernel add_measure = device.load_kernel(program_file, "add_measure", defines_);
  const int vector_width = Relief::get_vector_width(device);
  const std::array<std::size_t, 2> group{device.is_cpu() ? 4U : 16U, device.is_cpu() ? 1U : 8U};
  const int item_row_count = device.is_cpu() ? CPU_RAY_ROW_COUNT : 1;
  const auto group_row_count = static_cast<int>(group[1]) * item_row_count;
  // A batch fills the device many times over, but is short enough for cancellation and a GPU's watchdog.
  const std::int64_t batch_cells = std::int64_t{device.info().compute_units} << (device.is_cpu() ? 19 : 15);

  std::vector<Zone> zones;
  split_into_zones(terrain_.context, direction, tolerance_,
                   {.east = shape.column_count, .south = shape.row_count}, zones);
  std::int64_t queued = 0;
  std::int64_t done = 0;
  for (const auto& [window, spacing, azimuth] : zones) {
    const RayGeometry geometry = make_ray_geometry(shape, spacing, azimuth, parameters_);
    build_segments(Device::make_linear_launch(geometry.last_step / STEPS_PER_SEGMENT + 1),
                   relief_.get_layout(), geometry, segments_);
    const auto batch_rows =
        static_cast<int>((batch_cells / get_width(window) / group_row_count + 1) * group_row_count);
    for (RayWindow batch = window; batch.north < window.south; batch.north = batch.south) {
      batch.south = std::min(batch.north + batch_rows, window.south);
      batch.elevation =
          window.elevation + window.elevation_per_row * static_cast<float>(batch.north - window.north);
      const std::size_t packet_count = (get_width(batch) + vector_width - 1) / vector_width;
      const Launch launch{
          .item_counts = {packet_count,
                          static_cast<std::size_t>((get_height(batch) - 1) / item_row_count) + 1},
          .group_size = group,
          .group_is_hint = true};
      add_measure(launch, relief_.get_layout(), relief_.get_surface(), relief_.get_max_height_pyramid(),
                  planes_, geometry, segments_, batch, shape, sum);
      queued += std::int64_t{get_width(batch)} * get_height(batch);
      if (queued - done < batch_cells) continue;
      device.finish();
      done = queued;
      progress(static_cast<double>(done) / static_cast<double>(shape.cell_count()));
    }
  }
  device.finish();
  progress(1);
}

}  // namespace thalweg
