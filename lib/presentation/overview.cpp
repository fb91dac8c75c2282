#include "presentation/overview.hpp"

#include <algorithm>
#include <cmath>

#include "platform/parallel.hpp"
#include "presentation/cartography.hpp"
#include "presentation/ink_layer.hpp"
#include "presentation/markup.hpp"
#include "presentation/quantiles.hpp"
#include "presentation/relief.hpp"

namespace thalweg {
namespace {

using Ink = InkLayer::Ink;

/// The overview is drawn for a screen of 96 pixels per inch.
constexpr double pixels_per_millimetre = 96 / 25.4;

// The palette holds land by elevation tint and shade; each ink, partly covering a coarser shade and then
// opaque; water, by the coverage of its shore; and nodata.
constexpr int tint_count = 5;
constexpr int shade_count = 33;
constexpr int ink_shade_count = 5;
constexpr int entries_per_ink = (InkLayer::max_coverage - 1) * ink_shade_count + 1;
constexpr int first_ink_index = tint_count * shade_count;
constexpr int first_water_index = first_ink_index + InkLayer::ink_count * entries_per_ink;
constexpr int nodata_index = first_water_index + InkLayer::max_coverage;
static_assert(nodata_index < 256);

std::vector<Colour> build_overview_palette() {
  static constexpr std::array<std::uint32_t, 4> tint_ramp{0xd3e6c6, 0xe9edcd, 0xf8efcd, 0xfff7dc};
  static constexpr std::array<std::uint32_t, 5> shade_ramp{0x4d5873, 0x7c869c, 0xb0b4bf, 0xe2e1df, 0xffffff};
  const auto get_land_colour = [](double tint, double light) {
    return sample_ramp(tint_ramp, tint).multiply(sample_ramp(shade_ramp, light));
  };
  std::vector<Colour> colours;
  for (int tint = 0; tint < tint_count; ++tint) {
    for (int shade = 0; shade < shade_count; ++shade)
      colours.push_back(get_land_colour(tint / (tint_count - 1.0), shade / (shade_count - 1.0)));
  }
  const auto get_fraction = [](int coverage) {
    return static_cast<float>(coverage) / InkLayer::max_coverage;
  };
  for (const Colour& ink :
       {cartography::divide_colour, river_blue, cartography::cut_colour, cartography::head_colour}) {
    for (int coverage = 1; coverage < InkLayer::max_coverage; ++coverage) {
      for (int shade = 0; shade < ink_shade_count; ++shade) {
        colours.push_back(
            get_land_colour(0.4, (shade + 0.5) / ink_shade_count).interpolate(ink, get_fraction(coverage)));
      }
    }
    colours.push_back(ink);
  }
  for (int coverage = 0; coverage < InkLayer::max_coverage; ++coverage)
    colours.push_back(cartography::water_colour.interpolate(river_blue, get_fraction(coverage)));
  colours.push_back(transparent);
  return colours;
}

/// Returns the palette index of a pixel that has ink or water. `shade` is below `ink_shade_count`.
int get_ink_index(const InkLayer::Pixel& pixel, int shade) {
  const int first_index = first_ink_index + static_cast<int>(pixel.ink) * entries_per_ink;
  if (pixel.coverage == InkLayer::max_coverage) return first_index + entries_per_ink - 1;
  if (pixel.is_water && pixel.ink == Ink::river) return first_water_index + pixel.coverage;
  return first_index + (pixel.coverage - 1) * ink_shade_count + shade;
}

void draw_network(const DrawnNetwork& network, InkLayer& inks) {
  using namespace cartography;
  const auto to_pixels = [](double millimetres) {
    return static_cast<float>(millimetres * pixels_per_millimetre);
  };
  for (const auto& ring : network.divides) inks.draw_outline(ring, Ink::divide, to_pixels(divide_width));
  inks.fill_water(network.shores);
  for (const auto& ring : network.shores) inks.draw_outline(ring, Ink::river, to_pixels(shore_width));
  for (const auto& [vertices, width] : network.rivers)
    inks.draw_polyline(vertices, Ink::river, to_pixels(width));
  for (const auto& cut : network.cuts) inks.draw_polyline(cut, Ink::cut, to_pixels(cut_width));
  for (const auto& centre : network.cut_rings)
    inks.draw_circle(centre, Ink::cut, to_pixels(cut_ring_diameter), to_pixels(cut_ring_width));
  for (const auto& outlet : network.outlets)
    inks.draw_circle(outlet, Ink::river, to_pixels(outlet_diameter), to_pixels(outlet_diameter));
  for (const auto& head : network.heads)
    inks.draw_circle(head, Ink::head, to_pixels(head_diameter), to_pixels(head_diameter));
}

/// Connects each channel sample to its channel neighbours to the east and in the next row.
void draw_channels(const Preview& orders, InkLayer& inks) {
  const auto get_sample_centre = [&](int c, int r) {
    const auto step = static_cast<float>(orders.step);
    return std::array{(static_cast<float>(c) + 0.5F) * step, (static_cast<float>(r) + 0.5F) * step};
  };
  for (int r = 0; r < orders.row_count; ++r) {
    for (int c = 0; c < orders.column_count; ++c) {
      if (!(orders.get_row(r)[c] > 0)) continue;
      for (const auto& [x, y] : {std::pair{c + 1, r}, {c - 1, r + 1}, {c, r + 1}, {c + 1, r + 1}}) {
        if (x < 0 || x >= orders.column_count || y >= orders.row_count || !(orders.get_row(y)[x] > 0))
          continue;
        inks.draw_polyline({get_sample_centre(c, r), get_sample_centre(x, y)}, Ink::river,
                           0.45F * std::min(orders.get_row(r)[c], orders.get_row(y)[x]) + 0.7F);
      }
    }
  }
}

/// Interpolates linearly between two samples. If either is nodata, returns the nearer one.
float interpolate_samples(float first, float second, float fraction) {
  const float interpolated = first + (second - first) * fraction;
  if (!std::isnan(interpolated)) return interpolated;
  return fraction < 0.5F ? first : second;
}

}  // namespace

Viewport get_overview_viewport(const FinishedMap& map) {
  const int max_dimension = std::max(map.dem.shape().column_count, map.dem.shape().row_count);
  return {map, 2 * std::clamp(max_dimension, 256, Preview::max_terrain_side / 2)};
}

double get_overview_scale(const FinishedMap& map) {
  const Viewport viewport = get_overview_viewport(map);
  const double metres_per_pixel = viewport.width >= viewport.height
                                      ? map.terrain.spacing.dx / viewport.pixels_per_column
                                      : map.terrain.spacing.dy / viewport.pixels_per_row;
  return metres_per_pixel * pixels_per_millimetre * 1000;
}

std::string describe_overview_features(const DrawnNetwork& network) {
  std::string description;
  if (!network.rivers.empty()) description += " Rivers widen with their area";
  if (!network.rivers.empty())
    description += network.heads.empty() ? ", and minor ones are left out." : ", from orange heads.";
  if (!network.divides.empty()) description += " Brown lines bound the main catchments.";
  if (!network.cuts.empty()) description += " Magenta marks cuts through banks.";
  return description;
}

std::string render_overview_png(const FinishedMap& map, const Preview& relief, const DrawnNetwork& network) {
  const Viewport viewport = get_overview_viewport(map);
  InkLayer inks(viewport);
  draw_network(network, inks);
  if (network.total_reach_count == 0) {
    for (const MappedProduct& mapped : map.products) {
      if (mapped.product->style == Style::order) draw_channels(mapped.preview, inks);
    }
  }

  const Preview& heights = map.terrain.heights;
  Quantiles height_quantiles(heights.values);
  const auto min_height = static_cast<float>(height_quantiles.get_quantile(0.02));
  const float tints_per_metre =
      (tint_count - 1) /
      std::max(static_cast<float>(height_quantiles.get_quantile(0.98)) - min_height, 1e-3F);
  std::vector<float> columns(viewport.width);
  for (int x = 0; x < viewport.width; ++x) columns[x] = viewport.get_preview_column(relief, x);

  std::vector<std::uint8_t> indices(viewport.get_pixel_count());
  parallel_for_each(viewport.height, [&](int y) {
    const float row_position = viewport.get_preview_row(relief, y);
    const int upper_row = static_cast<int>(row_position);
    const int lower_row = std::min(upper_row + 1, relief.row_count - 1);
    std::array<float, Preview::max_terrain_side + 1> lights;
    std::array<float, Preview::max_terrain_side + 1> row_tints;
    for (int c = 0; c <= relief.column_count; ++c) {
      const int column = std::min(c, relief.column_count - 1);
      const float fraction = row_position - static_cast<float>(upper_row);
      lights[c] =
          interpolate_samples(relief.get_row(upper_row)[column], relief.get_row(lower_row)[column], fraction);
      const float tint = (interpolate_samples(heights.get_row(upper_row)[column],
                                              heights.get_row(lower_row)[column], fraction) -
                          min_height) *
                         tints_per_metre;
      row_tints[c] = tint > 0 ? std::min(tint, tint_count - 1.0F) : 0;
    }
    // Bayer's ordered dither hides the steps between the few tints.
    static constexpr std::array<std::array<float, 2>, 2> dither{{{0.125F, 0.625F}, {0.875F, 0.375F}}};
    for (int x = 0; x < viewport.width; ++x) {
      const std::size_t pixel = static_cast<std::size_t>(y) * viewport.width + x;
      const int c = static_cast<int>(columns[x]);
      const float light = interpolate_samples(lights[c], lights[c + 1], columns[x] - static_cast<float>(c));
      const auto get_shade_index = [light](int count) {
        return static_cast<int>(light * (static_cast<float>(count) - 0.01F));
      };
      if (std::isnan(light)) {
        indices[pixel] = nodata_index;
      } else if (const auto& ink = inks.get_pixel(pixel); ink.coverage > 0 || ink.is_water) {
        indices[pixel] = get_ink_index(ink, get_shade_index(ink_shade_count));
      } else {
        indices[pixel] = static_cast<int>(row_tints[c] + dither[y % 2][x % 2]) * shade_count +
                         get_shade_index(shade_count);
      }
    }
  });
  // The QGIS plugin shades the DEM itself with this factor, which applies to the heights in its file.
  const double height_factor = choose_relief_exaggeration(map.terrain) * map.dem.height_unit().metres;
  return encode_png(viewport, std::move(indices), build_overview_palette(),
                    {{"THALWEG_HEIGHT_FACTOR", format_digits(height_factor, 3)}});
}

}  // namespace thalweg
