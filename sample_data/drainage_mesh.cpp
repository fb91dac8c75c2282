#include "drainage_mesh.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <ranges>
#include <utility>

#include "random_source.hpp"

namespace thalweg::sample {
namespace {

/// Evolves the tree at one resolution.
class MeshEvolution {
 public:
  MeshEvolution(const LandscapeParameters& parameters, int size, RandomSource& random)
      : slope_law_(parameters.slope_law),
        mesh_{size, parameters.get_extent() / size, {}},
        heights_(static_cast<std::size_t>(size) * size) {
    for (int y = 0; y < size; ++y) {
      for (int x = 0; x < size; ++x) {
        const double column = x + 0.1 + 0.8 * random.draw_uniform();
        const double row = y + 1 == size ? size : y + 0.1 + 0.8 * random.draw_uniform();
        mesh_.nodes.push_back({{column * mesh_.spacing, row * mesh_.spacing}});
      }
    }
  }

  /// Connects the nodes by their least-cost paths to an outlet. The cost is a random multiple of the slope in
  /// `coarse`, so the paths follow its valleys, and no node is a pit.
  void initialise_receivers(const DrainageMesh& coarse, RandomSource& random) {
    using Entry = std::pair<double, int>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    std::vector<double> slopes;
    for (int index = 0; index < get_node_count(); ++index) {
      const auto get_coarse_index = [&](int fine_index) {
        return (2 * fine_index + 1) * coarse.size / (2 * mesh_.size);
      };
      const int parent =
          get_coarse_index(index / mesh_.size) * coarse.size + get_coarse_index(index % mesh_.size);
      slopes.push_back(slope_law_.get_chi_gradient(coarse.nodes[parent].area) *
                       std::exp(0.7 * random.draw_normal()));
      heights_[index] = is_outlet(index) ? 0 : std::numeric_limits<double>::infinity();
      if (is_outlet(index)) queue.emplace(0, index);
    }
    while (!queue.empty()) {
      const auto [height, index] = queue.top();
      queue.pop();
      if (height > heights_[index] || !can_receive(index)) continue;
      visit_neighbours(index, [&, receiver = index](int donor) {
        const double candidate = heights_[receiver] + slopes[donor] * get_length(donor, receiver);
        if (candidate >= heights_[donor]) return;
        heights_[donor] = candidate;
        mesh_.nodes[donor].receiver = receiver;
        queue.emplace(candidate, donor);
      });
    }
  }

  /// Alternates between the steady heights of the tree and steepest descent on them, which moves the divides.
  DrainageMesh evolve() && {
    constexpr int max_iteration_count = 30;
    for (int iteration = 0;; ++iteration) {
      integrate_heights(accumulate_areas());
      if (iteration == max_iteration_count || !update_receivers()) return std::move(mesh_);
    }
  }

 private:
  [[nodiscard]] int get_node_count() const { return mesh_.size * mesh_.size; }
  [[nodiscard]] bool is_outlet(int index) const { return index / mesh_.size == mesh_.size - 1; }

  /// The other three edges are divides. A channel along one of them would leak out of the DEM.
  [[nodiscard]] bool can_receive(int index) const {
    return index >= mesh_.size && index % mesh_.size != 0 && index % mesh_.size != mesh_.size - 1;
  }

  [[nodiscard]] double get_length(int from, int to) const {
    return get_distance(mesh_.nodes[from].position, mesh_.nodes[to].position);
  }

  void visit_neighbours(int index, const auto& visit) const {
    const int x = index % mesh_.size;
    const int y = index / mesh_.size;
    for (int j = std::max(y - 1, 0); j <= std::min(y + 1, mesh_.size - 1); ++j) {
      for (int i = std::max(x - 1, 0); i <= std::min(x + 1, mesh_.size - 1); ++i) {
        if (i != x || j != y) visit(j * mesh_.size + i);
      }
    }
  }

  /// Returns the nodes in topological order, donors first.
  std::vector<int> accumulate_areas() {
    std::vector<int> donor_counts(get_node_count());
    for (auto& node : mesh_.nodes) {
      node.area = mesh_.spacing * mesh_.spacing;
      if (node.receiver >= 0) ++donor_counts[node.receiver];
    }
    std::vector<int> order;
    for (int start = 0; start < get_node_count(); ++start) {
      for (int index = start; donor_counts[index] == 0;) {
        order.push_back(index);
        donor_counts[index] = -1;
        const auto& node = mesh_.nodes[index];
        if (node.receiver < 0) break;
        mesh_.nodes[node.receiver].area += node.area;
        index = node.receiver;
        --donor_counts[index];
      }
    }
    return order;
  }

  void integrate_heights(const std::vector<int>& order) {
    std::vector<double> chi(order.size());
    for (const int index : std::views::reverse(order)) {
      const auto& node = mesh_.nodes[index];
      if (node.receiver < 0) continue;
      chi[index] =
          chi[node.receiver] + slope_law_.get_chi_gradient(node.area) * get_length(index, node.receiver);
      heights_[index] = slope_law_.get_height(chi[index]);
    }
  }

  /// Returns whether any receiver changed.
  bool update_receivers() {
    bool has_changed = false;
    for (int index = 0; !is_outlet(index); ++index) {
      int& receiver = mesh_.nodes[index].receiver;
      const int previous_receiver = receiver;
      double max_slope = 0;
      visit_neighbours(index, [&](int neighbour) {
        if (heights_[neighbour] >= heights_[index] || !can_receive(neighbour)) return;
        const double slope = (heights_[index] - heights_[neighbour]) / get_length(index, neighbour);
        if (slope <= max_slope) return;
        max_slope = slope;
        receiver = neighbour;
      });
      has_changed |= receiver != previous_receiver;
    }
    return has_changed;
  }

  SlopeLaw slope_law_;
  DrainageMesh mesh_;
  std::vector<double> heights_;
};

/// A divide moves by about one node per iteration, so the large basins are formed on coarser meshes.
DrainageMesh evolve_coarse_to_fine(const LandscapeParameters& parameters, int size, RandomSource& random) {
  const DrainageMesh coarse = size > 16 ? evolve_coarse_to_fine(parameters, (size + 1) / 2, random)
                                        : DrainageMesh{1, parameters.get_extent(), {{.area = 1}}};
  MeshEvolution evolution(parameters, size, random);
  evolution.initialise_receivers(coarse, random);
  return std::move(evolution).evolve();
}

}  // namespace

DrainageMesh evolve_drainage_mesh(const LandscapeParameters& parameters) {
  RandomSource random(parameters.seed);
  const auto size = static_cast<int>(4 * parameters.get_extent() / parameters.valley_spacing);
  return evolve_coarse_to_fine(parameters, std::max(size, 4), random);
}

}  // namespace thalweg::sample
