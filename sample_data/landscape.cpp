#include "landscape.hpp"

#include <tbb/parallel_for.h>

#include <cstdint>
#include <utility>

#include "random_source.hpp"
#include "surface.hpp"

namespace thalweg::sample {

Landscape generate_landscape(const LandscapeParameters& parameters) {
  ChannelNetwork network = extract_channels(evolve_drainage_mesh(parameters), parameters);
  assign_heights(network, parameters.slope_law);
  // The channels' heights depend on their areas, which depend on the divides between them.
  constexpr int area_iteration_count = 4;
  for (int iteration = 0; iteration < area_iteration_count; ++iteration) {
    assign_areas(network, measure_inflow_areas(network, parameters), parameters.get_min_channel_area());
    assign_heights(network, parameters.slope_law);
  }
  std::vector<float> elevations = solve_surface(network, parameters);
  tbb::parallel_for(0, parameters.size, [&](int y) {
    RandomSource random(std::uint64_t{parameters.seed} << 32 | (y + 1U));
    for (int x = 0; x < parameters.size; ++x) {
      elevations[static_cast<std::size_t>(y) * parameters.size + x] +=
          static_cast<float>(base_level + parameters.noise * random.draw_normal());
    }
  });
  return {std::move(elevations), std::move(network)};
}

}  // namespace thalweg::sample
