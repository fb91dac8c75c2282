#include "presentation/relief.hpp"

#include <algorithm>
#include <cmath>

#include "platform/parallel.hpp"
#include "presentation/quantiles.hpp"

namespace thalweg {
namespace {

/// Returns the height difference per sample: central, or one-sided next to nodata.
float compute_finite_difference(float previous, float current, float next) {
  const float central = (next - previous) / 2;
  if (!std::isnan(central)) return central;
  if (!std::isnan(next)) return next - current;
  return std::isnan(previous) ? 0 : current - previous;
}

}  // namespace

double choose_relief_exaggeration(const TerrainPreview& terrain) {
  const double reference_slope = Quantiles(terrain.slopes.values).keep_positive().get_quantile(0.85);
  return std::clamp(0.6 / std::max(reference_slope, 1e-6), 0.5, 12.0);
}

Preview compute_hillshade(const TerrainPreview& terrain) {
  const Preview& heights = terrain.heights;
  const double exaggeration = choose_relief_exaggeration(terrain);
  const auto scale_x = static_cast<float>(exaggeration / terrain.spacing.dx / heights.step);
  const auto scale_y = static_cast<float>(exaggeration / terrain.spacing.dy / heights.step);
  const std::vector<float> nodata_row(heights.column_count, NAN);

  Preview hillshade = heights;
  parallel_for_each(heights.row_count, [&](int r) {
    const float* z = heights.get_row(r);
    const float* above = r > 0 ? heights.get_row(r - 1) : nodata_row.data();
    const float* below = r + 1 < heights.row_count ? heights.get_row(r + 1) : nodata_row.data();
    for (int c = 0; c < heights.column_count; ++c) {
      if (std::isnan(z[c])) continue;
      const float gradient_x =
          scale_x * compute_finite_difference(c > 0 ? z[c - 1] : NAN, z[c],
                                              c + 1 < heights.column_count ? z[c + 1] : NAN);
      const float gradient_y = scale_y * compute_finite_difference(above[c], z[c], below[c]);
      // Direct light comes from an elevation of 45 degrees, and diffuse light is strongest on level ground.
      const float normal_z = 1 / std::sqrt(1 + gradient_x * gradient_x + gradient_y * gradient_y);
      const float direct_light = normal_z * (0.707F + 0.5F * (gradient_x + gradient_y));
      hillshade.get_row(r)[c] = std::clamp(0.88F * direct_light + 0.45F * normal_z - 0.27F, 0.0F, 1.0F);
    }
  });
  return hillshade;
}

}  // namespace thalweg
