#include "algorithms/rays/relief.hpp"

#include <algorithm>

namespace thalweg {

Relief::Relief(const Terrain& terrain, const std::string& program_file, const std::string& defines) {
  const Device& device = terrain.context.device();
  const Shape& shape = terrain.context.shape();
  layout_ = {.column_count = shape.column_count,
             .row_count = shape.row_count,
             .pitch = Shape(shape.column_count + 2 * RELIEF_PADDING_X, 1).pitch};
  const auto pitch = static_cast<std::size_t>(layout_.pitch);
  const auto make_row_launch = [&](std::size_t rows) {
    return Launch{.item_counts = {pitch / get_vector_width(device), rows},
                  .group_size = {device.is_cpu() ? 8U : 128U, 1},
                  .group_is_hint = true};
  };
  const auto get_level_row_count = [&](int level) { return ((shape.row_count - 1) >> (2 * level + 1)) + 1; };

  const std::size_t surface_rows = shape.row_count + 2 * RELIEF_PADDING_Y;
  surface_ = Buffer<float>(device, 2 * surface_rows * pitch);
  device.load_kernel(program_file, "build_surface", defines)(make_row_launch(surface_rows), layout_, shape,
                                                             terrain.height, surface_);

  std::int64_t pyramid_size = 0;
  for (int level = 0; level < PYRAMID_LEVEL_COUNT; ++level) {
    layout_.level_offsets[level] = pyramid_size;
    pyramid_size += std::int64_t{get_level_row_count(level)} * layout_.pitch;
  }
  max_height_pyramid_ = Buffer<float>(device, pyramid_size);
  const Kernel build_level = device.load_kernel(program_file, "build_pyramid_level", defines);
  for (int level = 0; level < PYRAMID_LEVEL_COUNT; ++level) {
    build_level(make_row_launch(get_level_row_count(level)), layout_, level, surface_, max_height_pyramid_);
  }

  const std::int64_t last_level_offset = layout_.level_offsets[PYRAMID_LEVEL_COUNT - 1];
  std::vector<float> last_level(pyramid_size - last_level_offset);
  max_height_pyramid_.read(last_level, last_level_offset);
  layout_.max_height = std::ranges::max(last_level);
}

}  // namespace thalweg
