#include "products/main_catchments.hpp"

#include <numeric>

#include "io/vector/product_layers.hpp"
#include "products/outline_writer.hpp"

namespace thalweg {

MainCatchments::MainCatchments(const Network& network, const SpillableVector<ReachProfile>& profiles)
    : parent_labels_(network.reaches.size() + 1) {
  constexpr double min_area_fraction = 0.02;
  const auto reach_count = static_cast<std::int32_t>(network.reaches.size());
  // The reaches of a lake share one basin, so they are one node of the tree.
  const auto has_basin = [&](std::int32_t i) { return network.reaches[i].basin == i; };
  const auto get_receiver = [&](std::int32_t i) {
    const std::int32_t downstream = network.reaches[i].downstream;
    return downstream < 0 ? -1 : network.reaches[downstream].basin;
  };

  double network_area = 0;
  std::vector<std::int32_t> largest_donors(reach_count, -1);
  for (std::int32_t i = 0; i < reach_count; ++i) {
    network_area += profiles[i].basin_area;
    if (!has_basin(i) || get_receiver(i) < 0) continue;
    std::int32_t& donor = largest_donors[get_receiver(i)];
    if (donor < 0 || profiles[i].area > profiles[donor].area) donor = i;
  }

  const std::int32_t first_label = reach_count + 1;
  for (std::int32_t i = 0; i < reach_count; ++i) {
    if (!has_basin(i)) continue;
    const std::int32_t receiver = get_receiver(i);
    std::int32_t label = receiver < 0 ? 0 : parent_labels_[receiver + 1];
    const bool is_mouth = receiver < 0 || largest_donors[receiver] != i;
    if (is_mouth && profiles[i].area > min_area_fraction * network_area) {
      catchments_.push_back({.reach_id = i + 1,
                             .downstream_id = label == 0 ? 0 : catchments_[label - first_label].reach_id,
                             .total_area = profiles[i].area});
      label = reach_count + static_cast<std::int32_t>(catchments_.size());
    }
    parent_labels_[i + 1] = label;
    if (label != 0) catchments_[label - first_label].own_area += profiles[i].basin_area;
  }
  parent_labels_.resize(parent_labels_.size() + catchments_.size());
}

void MainCatchments::write_layer(const Outlines& outlines, const Progress& progress, Output& output) const {
  const Layer layer =
      output.create_layer("main_catchments", Geometry::polygons, get_layer_fields("main_catchments"));
  std::vector<std::int32_t> labels(catchments_.size());
  std::ranges::iota(labels, static_cast<std::int32_t>(parent_labels_.size() - catchments_.size()));
  write_outlines(outlines, labels, progress, [&](std::size_t i, const std::vector<Polygon>& parts) {
    const auto& [reach_id, downstream_id, own_area, total_area] = catchments_[i];
    if (!parts.empty()) layer.write_polygons(parts, {reach_id, downstream_id, own_area, total_area});
  });
}

}  // namespace thalweg
