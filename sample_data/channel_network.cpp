#include "channel_network.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

namespace thalweg::sample {
namespace {

class ChannelExtraction {
 public:
  ChannelExtraction(const DrainageMesh& mesh, const LandscapeParameters& parameters)
      : mesh_(mesh),
        valley_spacing_(parameters.valley_spacing),
        min_area_(2 * parameters.get_min_channel_area()),
        major_donors_(mesh.nodes.size(), -1),
        node_vertices_(mesh.nodes.size(), -1) {
    for (int index = 0; index < std::ssize(mesh.nodes); ++index) {
      const auto& node = mesh.nodes[index];
      if (node.receiver < 0 || node.area < min_area_) continue;
      int& donor = major_donors_[node.receiver];
      if (donor < 0 || node.area > mesh.nodes[donor].area) donor = index;
    }
  }

  ChannelNetwork extract() && {
    std::vector<int> mouths;
    for (int index = 0; index < std::ssize(mesh_.nodes); ++index) {
      const auto& node = mesh_.nodes[index];
      if (node.area >= min_area_ && (node.receiver < 0 || major_donors_[node.receiver] != index))
        mouths.push_back(index);
    }
    std::ranges::stable_sort(mouths, std::greater{}, [&](int index) { return mesh_.nodes[index].area; });
    for (const int mouth : mouths) {
      const int receiver = mesh_.nodes[mouth].receiver;
      if (receiver >= 0 && node_vertices_[receiver] < 0) continue;
      std::vector<int> path;
      for (int index = mouth; index >= 0; index = major_donors_[index]) path.push_back(index);
      while (!path.empty() && !is_isolated(path.back())) path.pop_back();
      if (!path.empty()) add_channel(path);
    }
    return std::move(network_);
  }

 private:
  /// Returns whether the node is at least `valley_spacing_` from the south edge and the channels so far.
  [[nodiscard]] bool is_isolated(int index) const {
    const Position position = mesh_.nodes[index].position;
    if (mesh_.size * mesh_.spacing - position.y < valley_spacing_) return false;
    const int radius = static_cast<int>(valley_spacing_ / mesh_.spacing) + 1;
    const int x = index % mesh_.size;
    const int y = index / mesh_.size;
    for (int j = std::max(y - radius, 0); j <= std::min(y + radius, mesh_.size - 1); ++j) {
      for (int i = std::max(x - radius, 0); i <= std::min(x + radius, mesh_.size - 1); ++i) {
        const int vertex = node_vertices_[j * mesh_.size + i];
        if (vertex >= 0 && get_distance(position, network_[vertex].position) < valley_spacing_) return false;
      }
    }
    return true;
  }

  /// Adds the quadratic B-spline of `path`, whose nodes run upstream from the mouth.
  void add_channel(const std::vector<int>& path) {
    constexpr int vertices_per_node = 8;
    const auto& mouth = mesh_.nodes[path.front()];
    if (mouth.receiver < 0) {
      node_vertices_[path.front()] = static_cast<int>(network_.size());
      network_.push_back({mouth.position, -1, mouth.area});
    }
    int downstream = node_vertices_[mouth.receiver < 0 ? path.front() : mouth.receiver];
    Position start = network_[downstream].position;
    for (std::size_t step = mouth.receiver < 0 ? 1 : 0; step < path.size(); ++step) {
      const auto& node = mesh_.nodes[path[step]];
      const Position end =
          interpolate(node.position, mesh_.nodes[path[std::min(step + 1, path.size() - 1)]].position, 0.5);
      for (int vertex = 1; vertex <= vertices_per_node; ++vertex) {
        const double t = static_cast<double>(vertex) / vertices_per_node;
        network_.push_back(
            {interpolate(interpolate(start, node.position, t), interpolate(node.position, end, t), t),
             downstream, node.area});
        downstream = static_cast<int>(network_.size()) - 1;
        if (vertex == vertices_per_node / 2) node_vertices_[path[step]] = downstream;
      }
      start = end;
    }
  }

  const DrainageMesh& mesh_;
  double valley_spacing_;
  double min_area_;
  std::vector<int> major_donors_;
  std::vector<int> node_vertices_;  ///< The vertex nearest to each node of a channel, or -1.
  ChannelNetwork network_;
};

}  // namespace

ChannelNetwork extract_channels(const DrainageMesh& mesh, const LandscapeParameters& parameters) {
  return ChannelExtraction(mesh, parameters).extract();
}

void assign_areas(ChannelNetwork& network, const std::vector<double>& inflow_areas, double min_area) {
  for (std::size_t index = 0; index < network.size(); ++index) network[index].area = inflow_areas[index];
  for (const ChannelVertex& vertex : std::views::reverse(network)) {
    if (vertex.downstream >= 0) network[vertex.downstream].area += vertex.area;
  }
  ChannelNetwork pruned_network;
  std::vector<int> new_indices;
  for (ChannelVertex vertex : network) {
    new_indices.push_back(static_cast<int>(pruned_network.size()));
    if (vertex.downstream >= 0) vertex.downstream = new_indices[vertex.downstream];
    if (vertex.area >= min_area) pruned_network.push_back(vertex);
  }
  network = std::move(pruned_network);
}

void assign_heights(ChannelNetwork& network, const SlopeLaw& slope_law) {
  for (ChannelVertex& vertex : network) {
    if (vertex.downstream < 0) continue;
    const ChannelVertex& lower = network[vertex.downstream];
    vertex.chi =
        lower.chi + slope_law.get_chi_gradient(vertex.area) * get_distance(vertex.position, lower.position);
    vertex.height = slope_law.get_height(vertex.chi);
  }
}

std::vector<Position> find_heads(const ChannelNetwork& network) {
  std::vector<bool> has_inflow(network.size());
  for (const ChannelVertex& vertex : network) {
    if (vertex.downstream >= 0) has_inflow[vertex.downstream] = true;
  }
  std::vector<Position> heads;
  for (std::size_t index = 0; index < network.size(); ++index) {
    if (!has_inflow[index]) heads.push_back(network[index].position);
  }
  return heads;
}

std::vector<Position> find_height_crossings(const ChannelNetwork& network, double height) {
  std::vector<Position> crossings;
  for (const ChannelVertex& upper : network) {
    if (upper.downstream < 0) continue;
    const ChannelVertex& lower = network[upper.downstream];
    if (lower.height <= height && height < upper.height) {
      crossings.push_back(interpolate(lower.position, upper.position,
                                      (height - lower.height) / (upper.height - lower.height)));
    }
  }
  return crossings;
}

}  // namespace thalweg::sample
