#include "algorithms/channels/section_heights.hpp"

#include <algorithm>

#include "platform/parallel.hpp"

namespace thalweg {
namespace {

/// For each channel cell, the index of the head of its traced path. A path's cells are consecutive.
SpillableVector<std::int32_t> find_path_heads(const Network& network) {
  auto heads = network.context.make_vector<std::int32_t>(network.cells.size());
  for (std::int32_t i = 1; i < std::ssize(heads); ++i)
    heads[i] = network.cells[i - 1].next == i ? heads[i - 1] : i;
  return heads;
}

/// Returns an index in [first, last] at which `get_distance` has a local minimum, by an exponential search
/// down from `last`.
template <class GetDistance>
std::int32_t find_nearest_index(std::int32_t first, std::int32_t last, const GetDistance& get_distance) {
  std::int32_t index = last;
  double min_distance = get_distance(index);
  const auto try_index = [&](std::int32_t candidate) {
    if (candidate < first || candidate > last) return false;
    const double distance = get_distance(candidate);
    if (distance >= min_distance) return false;
    min_distance = distance;
    index = candidate;
    return true;
  };
  std::int32_t step = 1;
  while (try_index(index - step)) step *= 2;
  for (step /= 2; step > 0;) {
    if (!try_index(index - step) && !try_index(index + step)) step /= 2;
  }
  return index;
}

}  // namespace

Grid<float> compute_section_heights(const Network& network, const DrainageTargets& targets,
                                    const Grid<float>& hand) {
  const GridContext& context = network.context;
  const Shape& shape = context.shape();
  const auto heads = find_path_heads(network);
  const auto target_cells = targets.target.map_for_reading();
  auto section_heights = context.make_grid<float>();
  section_heights.copy_from(hand);
  const auto heights = section_heights.map_for_update();
  parallel_for_each(shape.row_count, [&](int y) {
    for (int x = 0; x < shape.column_count; ++x) {
      const CellIndex cell = shape.get_index(x, y);
      const std::int32_t target = target_cells[cell] / 2 - 1;
      const float height = heights[cell];
      if (!(height > 0) || target < 0 || target >= std::ssize(heads)) continue;
      const std::int32_t nearest = find_nearest_index(heads[target], target, [&](std::int32_t i) {
        const Vertex position = network.cells[i].position;
        return context.get_distance(x, y, position.x - x - 0.5, position.y - y - 0.5);
      });
      const float drop = network.cells[nearest].level - network.cells[target].level;
      heights[cell] = height - std::clamp(drop, 0.0F, height / 2);
    }
  });
  return section_heights;
}

}  // namespace thalweg
