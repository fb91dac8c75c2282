#include "products/global_grid.hpp"

#include <limits>

#include "algorithms/drainage/flow.h"
#include "algorithms/hillslopes/seam.hpp"
#include "products/drainage.hpp"

namespace thalweg {
namespace {

constexpr float missing_height = std::numeric_limits<float>::quiet_NaN();

GridContext create_grid_context(const StageContext& stage, const Georeference& georeference) {
  return GridContext(stage.device(), georeference.shape(), georeference.compute_spacings())
      .with_tiling(stage.tiling());
}

}  // namespace

Terrain unwrap_terrain(StageContext& stage, const Terrain& file_terrain) {
  const ColumnWrap& wrap = stage.georeference().column_wrap();
  if (!wrap) return file_terrain;
  const GridContext context = create_grid_context(stage, stage.georeference());
  Terrain terrain{context, wrap.repeat_grid(file_terrain.height, context, missing_height)};
  cut_along_divides(terrain, wrap, stage.progress());
  return terrain;
}

Terrain fold_terrain(const StageContext& stage, const Terrain& terrain) {
  const ColumnWrap& wrap = stage.georeference().column_wrap();
  if (!wrap) return terrain;
  const GridContext file_context = create_grid_context(stage, stage.dem().georeference());
  Terrain file_terrain{file_context, file_context.make_grid(missing_height)};
  const auto source = terrain.height.map_for_reading();
  const auto destination = file_terrain.height.map_for_update();
  const Shape& shape = terrain.context.shape();
  const Shape& file_shape = file_context.shape();
  parallel_for_each(shape.row_count, [&](int y) {
    wrap.fold_row(source.subspan(shape.get_index(0, y), shape.column_count), missing_height,
                  destination.subspan(file_shape.get_index(0, y), file_shape.column_count));
  });
  return file_terrain;
}

Points read_drainage_points(StageContext& stage, const Option& option) {
  Points points = read_points(stage.get_string(option), stage.georeference());
  const ColumnWrap& wrap = stage.georeference().column_wrap();
  if (!wrap) return points;
  const FlowField& field = stage.get(drainage_stage).field;
  const auto flow = field.flow.map_for_reading();
  // As has_data() in kernels/algorithms/drainage/flow.cl, where the bit after NOT_FACES marks a hole.
  const auto has_data = [&](int x, int y) {
    const std::uint32_t code = flow[field.context.shape().get_index(x, y)];
    return code != (std::uint32_t{NOT_FACES} | std::uint32_t{OUTSIDE} << 16) && (code & (NOT_FACES + 1)) == 0;
  };
  for (Point& point : points.points) {
    const auto x = static_cast<int>(point.x);
    const auto y = static_cast<int>(point.y);
    if (!has_data(x, y) && has_data(wrap.get_other_copy(x), y)) point.x += wrap.get_other_copy(x) - x;
  }
  return points;
}

}  // namespace thalweg
