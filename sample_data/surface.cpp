#include "surface.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <numbers>
#include <utility>

namespace thalweg::sample {
namespace {

/// Heights on one level of a cascadic multigrid.
class Level {
 public:
  /// Solves the level whose cells are `cell_size` metres, starting from the solution on the next coarser one.
  Level(const ChannelNetwork& network, const LandscapeParameters& parameters, int size, double cell_size,
        bool records_vertices)
      : size_(size),
        cell_size_(cell_size),
        heights_(static_cast<std::size_t>(size) * size),
        bank_distances_(heights_.size(), max_bank_distance),
        nearest_vertices_(records_vertices ? heights_.size() : 0) {
    const double cells_per_valley = parameters.valley_spacing / cell_size;
    const bool is_coarsest = cells_per_valley < 8;
    if (!is_coarsest) interpolate_from(Level(network, parameters, (size + 1) / 2, 2 * cell_size, false));
    // Half a cell separates the two banks. The DEM's own beds are wider, so that they are 4-connected.
    fix_channel_heights(network, cell_size == parameters.cell_size ? 0.75 : 0.5);
    const int sweep_count = is_coarsest ? 100 : 45;
    if (std::isinf(parameters.curvature)) {
      const SlopeLaw& law = parameters.slope_law;
      const double gradient = std::max(law.steepness, law.upstream_steepness) *
                              law.get_chi_gradient(parameters.get_min_channel_area() / 2);
      relax_eikonal(static_cast<float>(gradient * cell_size), sweep_count);
    } else {
      const double relaxation = std::min(2 / (1 + 0.4 * std::numbers::pi / cells_per_valley), 1.88);
      const auto source = static_cast<float>(parameters.curvature * cell_size * cell_size);
      relax_poisson(source, static_cast<float>(relaxation), sweep_count);
      // Over-relaxation leaves errors at the scale of a cell, which would dominate the curvature.
      relax_poisson(source, 1, 4);
    }
  }

  std::vector<float> release_heights() && { return std::move(heights_); }

  /// Routes each cell's area to its lower neighbours, in proportion to the drop, until it reaches a bed.
  [[nodiscard]] std::vector<double> route_areas(std::size_t vertex_count) const {
    std::vector<std::pair<float, std::size_t>> order;
    for (std::size_t cell = 0; cell < heights_.size(); ++cell) {
      if (!is_bed(cell)) order.emplace_back(-heights_[cell], cell);
    }
    tbb::parallel_sort(order.begin(), order.end());
    std::vector<double> areas(heights_.size(), cell_size_ * cell_size_);
    for (const auto& [key, cell] : order) {
      const Stencil stencil = get_stencil(static_cast<int>(cell % size_), static_cast<int>(cell / size_));
      const auto get_drop = [height = -key](const Neighbour& neighbour) {
        return std::max(height - neighbour.height, 0.0F) / neighbour.distance;
      };
      double total_drop = 0;
      for (const Neighbour& neighbour : stencil) total_drop += get_drop(neighbour);
      for (const Neighbour& neighbour : stencil) {
        if (neighbour.cell != cell && get_drop(neighbour) > 0)
          areas[neighbour.cell] += areas[cell] * get_drop(neighbour) / total_drop;
      }
    }
    std::vector<double> inflow_areas(vertex_count);
    for (std::size_t cell = 0; cell < heights_.size(); ++cell) {
      if (is_bed(cell)) inflow_areas[nearest_vertices_[cell]] += areas[cell];
    }
    return inflow_areas;
  }

 private:
  struct Neighbour {
    std::size_t cell;
    float height;
    float distance;  ///< In cells.
  };
  using Stencil = std::array<Neighbour, 4>;  ///< West, east, north and south.

  static constexpr int distance_units_per_cell = 100;
  static constexpr std::int8_t max_bank_distance = 127;

  /// Clamps the coordinates, which gives a zero-flux boundary.
  [[nodiscard]] std::size_t get_index(int x, int y) const {
    return static_cast<std::size_t>(std::clamp(y, 0, size_ - 1)) * size_ + std::clamp(x, 0, size_ - 1);
  }

  [[nodiscard]] bool is_bed(std::size_t cell) const { return bank_distances_[cell] <= 0; }

  /// A bed's height applies where the bank crosses the stencil's arm (Gibou et al. 2002), so banks do not
  /// follow the outlines of cells.
  [[nodiscard]] Stencil get_stencil(int x, int y) const {
    const std::size_t centre = static_cast<std::size_t>(y) * size_ + x;
    const auto get_neighbour = [&](std::size_t cell) -> Neighbour {
      if (!is_bed(cell)) return {cell, heights_[cell], 1};
      const float distance = bank_distances_[centre];
      return {cell, heights_[cell], distance / (distance - static_cast<float>(bank_distances_[cell]))};
    };
    return {get_neighbour(x > 0 ? centre - 1 : centre), get_neighbour(x + 1 < size_ ? centre + 1 : centre),
            get_neighbour(y > 0 ? centre - size_ : centre),
            y + 1 < size_ ? get_neighbour(centre + size_) : Neighbour{centre, 0, 0.5F}};
  }

  void interpolate_from(const Level& coarse) {
    tbb::parallel_for(0, size_, [&](int y) {
      for (int x = 0; x < size_; ++x) {
        const auto interpolate_row = [&](int j) {
          return 0.75F * coarse.heights_[coarse.get_index(x / 2, j)] +
                 0.25F * coarse.heights_[coarse.get_index(x / 2 + x % 2 * 2 - 1, j)];
        };
        heights_[get_index(x, y)] =
            0.75F * interpolate_row(y / 2) + 0.25F * interpolate_row(y / 2 + y % 2 * 2 - 1);
      }
    });
  }

  /// Gives each cell within `half_width` cells of a channel the height of the channel's nearest point.
  void fix_channel_heights(const ChannelNetwork& network, double half_width) {
    const auto to_cells = [&](Position position) {
      return Position{position.x / cell_size_ - 0.5, position.y / cell_size_ - 0.5};
    };
    const auto get_first = [](double a, double b) {
      return std::max(static_cast<int>(std::min(a, b)) - 1, 0);
    };
    const auto get_last = [&](double a, double b) {
      return std::min(static_cast<int>(std::max(a, b)) + 2, size_ - 1);
    };
    for (int index = 0; index < std::ssize(network); ++index) {
      const ChannelVertex& upper = network[index];
      if (upper.downstream < 0) continue;
      const ChannelVertex& lower = network[upper.downstream];
      const Position a = to_cells(lower.position);
      const Position b = to_cells(upper.position);
      const double squared_length = std::max((b.x - a.x) * (b.x - a.x) + (b.y - a.y) * (b.y - a.y), 1e-12);
      for (int y = get_first(a.y, b.y); y <= get_last(a.y, b.y); ++y) {
        for (int x = get_first(a.x, b.x); x <= get_last(a.x, b.x); ++x) {
          const double t =
              std::clamp(((x - a.x) * (b.x - a.x) + (y - a.y) * (b.y - a.y)) / squared_length, 0.0, 1.0);
          const double distance =
              distance_units_per_cell * (get_distance({1.0 * x, 1.0 * y}, interpolate(a, b, t)) - half_width);
          const std::size_t cell = get_index(x, y);
          if (std::ceil(distance) >= bank_distances_[cell]) continue;
          bank_distances_[cell] = static_cast<std::int8_t>(std::ceil(distance));
          if (!is_bed(cell)) continue;
          heights_[cell] = static_cast<float>(std::lerp(lower.height, upper.height, t));
          if (!nearest_vertices_.empty()) nearest_vertices_[cell] = t < 0.5 ? upper.downstream : index;
        }
      }
    }
  }

  /// Runs red-black sweeps, which give the same result with any thread count.
  void sweep(int sweep_count, const auto& update_height) {
    for (int half_sweep = 0; half_sweep < 2 * sweep_count; ++half_sweep) {
      tbb::parallel_for(tbb::blocked_range(0, size_, 128), [&](const tbb::blocked_range<int>& rows) {
        for (int y = rows.begin(); y < rows.end(); ++y) {
          for (int x = (y + half_sweep) % 2; x < size_; x += 2) {
            const std::size_t cell = static_cast<std::size_t>(y) * size_ + x;
            if (!is_bed(cell)) heights_[cell] = update_height(x, y, heights_[cell]);
          }
        }
      });
    }
  }

  /// Solves ∇²z = -`source`, with lengths in cells, by successive over-relaxation.
  void relax_poisson(float source, float relaxation, int sweep_count) {
    sweep(sweep_count, [&](int x, int y, const float& height) {
      if (x > 0 && y > 0 && x + 1 < size_ && y + 1 < size_ &&
          bank_distances_[static_cast<std::size_t>(y) * size_ + x] == max_bank_distance) {
        const float* z = &height;
        return height +
               relaxation / 4 *
                   (source + (z[-1] - height) + (z[1] - height) + (z[-size_] - height) + (z[size_] - height));
      }
      float residual = source;
      float total_weight = 0;
      for (const Neighbour& neighbour : get_stencil(x, y)) {
        const float weight = 1 / neighbour.distance;
        residual += weight * (neighbour.height - height);
        total_weight += weight;
      }
      return height + relaxation * residual / total_weight;
    });
  }

  /// Solves |∇z| = `rise`, in metres per cell, with Godunov's upwind differences.
  void relax_eikonal(float rise, int sweep_count) {
    sweep(sweep_count, [&](int x, int y, float) {
      const Stencil stencil = get_stencil(x, y);
      const auto extrapolate = [=](const Neighbour& neighbour) {
        return neighbour.height + rise * neighbour.distance;
      };
      const Neighbour a = std::ranges::min(stencil[0], stencil[1], {}, extrapolate);
      const Neighbour b = std::ranges::min(stencil[2], stencil[3], {}, extrapolate);
      const float one_sided_height = std::min(extrapolate(a), extrapolate(b));
      if (one_sided_height <= std::max(a.height, b.height)) return one_sided_height;
      const float difference = b.height - a.height;
      const float squared_sum = a.distance * a.distance + b.distance * b.distance;
      const float root = std::sqrt(std::max(rise * rise * squared_sum - difference * difference, 0.0F));
      return a.height + a.distance * (a.distance * difference + b.distance * root) / squared_sum;
    });
  }

  int size_;
  double cell_size_;
  std::vector<float> heights_;
  std::vector<std::int8_t> bank_distances_;  ///< To the nearest bank. At most 0 on a bed.
  std::vector<int> nearest_vertices_;        ///< Valid on beds.
};

}  // namespace

std::vector<float> solve_surface(const ChannelNetwork& network, const LandscapeParameters& parameters) {
  return Level(network, parameters, parameters.size, parameters.cell_size, false).release_heights();
}

std::vector<double> measure_inflow_areas(const ChannelNetwork& network,
                                         const LandscapeParameters& parameters) {
  // Between 12 and 24 cells per valley spacing locate the divides well enough.
  int size = parameters.size;
  double cell_size = parameters.cell_size;
  for (; 24 * cell_size <= parameters.valley_spacing; cell_size *= 2) size = (size + 1) / 2;
  return Level(network, parameters, size, cell_size, true).route_areas(network.size());
}

}  // namespace thalweg::sample
