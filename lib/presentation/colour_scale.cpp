#include "presentation/colour_scale.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "platform/strings.hpp"
#include "presentation/markup.hpp"
#include "presentation/quantiles.hpp"

namespace thalweg {
namespace {

using Kind = ColourScale::Kind;
template <std::size_t count>
using RampCodes = std::array<std::uint32_t, count>;

constexpr RampCodes<5> elevation_ramp{0x6f9f7c, 0xb4c48f, 0xe6d9a4, 0xc9a27c, 0xf7f3ee};
constexpr RampCodes<5> linear_ramp{0x4f80c4, 0x5dbdbd, 0xb2dda0, 0xf6e38a, 0xe5813e};
constexpr RampCodes<6> accumulation_ramp{0xfdfbe9, 0xd3e9c0, 0x7cc6bd, 0x2f8fc0, 0x1f4f9e, 0x0c1c52};
constexpr RampCodes<5> compass_ramp{0x4b6cb7, 0x5fb58a, 0xf0d264, 0xd0607a, 0x4b6cb7};
constexpr RampCodes<3> stream_order_ramp{0x7fbbea, 0x1259a8, 0x081d58};
constexpr RampCodes<3> diverging_ramp{0x1b4f9c, 0xf5f5f0, 0xc2402a};
constexpr RampCodes<2> grey_ramp{0x14161f, 0xffffff};
constexpr Colour mask_colour = Colour::from_rgb(0xc8501e, 215);
constexpr Colour shadow_colour = Colour::from_rgb(grey_ramp[0], 170);

constexpr int uniform_interval_count = 20;
constexpr std::size_t max_label_count = 2000;

/// Colours the stops of `scale`, of which there are at least two, at equal steps along `ramp`.
void spread_ramp(Ramp ramp, ColourScale& scale) {
  for (std::size_t i = 0; i < scale.stops.size(); ++i)
    scale.stops[i].colour =
        sample_ramp(ramp, static_cast<double>(i) / static_cast<double>(scale.stops.size() - 1));
}

ColourScale make_uniform_scale(Ramp ramp, double low, double high) {
  if (!(high > low)) high = low + std::max(1.0, std::abs(low) * 1e-3);
  ColourScale scale;
  for (int i = 0; i <= uniform_interval_count; ++i) {
    const double fraction = static_cast<double>(i) / uniform_interval_count;
    scale.stops.push_back({std::lerp(low, high, fraction), sample_ramp(ramp, fraction)});
  }
  return scale;
}

/// Spans `values` but for `tail_fraction` of them at each end, extended to round numbers.
ColourScale make_stretched_scale(Ramp ramp, Quantiles& values, double tail_fraction = 0.01) {
  const double low = values.get_quantile(tail_fraction);
  const double high = values.get_quantile(1 - tail_fraction);
  if (!(high > low)) return make_uniform_scale(ramp, values.get_quantile(0), values.get_quantile(1));
  const double step = round_up_to_step((high - low) / 50);
  return make_uniform_scale(ramp, std::floor(low / step) * step, std::ceil(high / step) * step);
}

/// Has stops at 1, 3, 10, 30 and so on, so that QGIS's linear interpolation approximates a logarithmic one.
ColourScale make_logarithmic_scale(Quantiles& positive_values) {
  const auto get_half_decade = [](double value) {
    return value > 0 ? std::lround(2 * std::log10(value)) : 0;
  };
  const auto first = get_half_decade(positive_values.get_quantile(0.02));
  const auto last = std::max(get_half_decade(positive_values.get_quantile(0.999)), first + 1);
  ColourScale scale{.kind = Kind::nonuniform};
  for (auto half_decade = first; half_decade <= last; ++half_decade) {
    const double value =
        std::pow(10, std::floor(static_cast<double>(half_decade) / 2)) * (half_decade % 2 == 0 ? 1 : 3);
    scale.stops.push_back({value, sample_ramp(accumulation_ramp, static_cast<double>(half_decade - first) /
                                                                     static_cast<double>(last - first))});
  }
  return scale;
}

/// One logarithmic scale serves every depth, so that maps can be compared. Dry cells are transparent, and the
/// sheet flow of a rainstorm is nearly so.
ColourScale make_depth_scale() {
  return {Kind::nonuniform,
          {{0, Colour::from_rgb(0xb5e3f7, 0)},
           {0.01, Colour::from_rgb(0xb5e3f7, 70)},
           {0.03, Colour::from_rgb(0x9ad6f4, 190)},
           {0.1, Colour::from_rgb(0x6cbdee)},
           {0.3, Colour::from_rgb(0x3a92dc)},
           {1, Colour::from_rgb(0x1a5cb8)},
           {3, Colour::from_rgb(0x1c2a80)},
           {10, Colour::from_rgb(0x3d0f5e)}}};
}

/// The usual classes of depth x (speed + 0.5), in m²/s. A film of under 2 cm of still water is transparent.
ColourScale make_hazard_scale() {
  return {Kind::intervals,
          {{0.01, transparent, "Dry"},
           {0.75, Colour::from_rgb(0xf7e463, 200), "Low"},
           {1.25, Colour::from_rgb(0xf59e2e), "Moderate"},
           {2.5, Colour::from_rgb(0xd7301f), "Significant"},
           {INFINITY, Colour::from_rgb(0x67001f), "Extreme"}}};
}

/// Heights above the channels matter most near 0, so the stops are at 0 and then at 1, 2, 5, 10 and so on.
ColourScale make_hand_scale(Quantiles& positive_heights) {
  ColourScale scale{.kind = Kind::nonuniform, .stops = {{0}}};
  const double max_height = round_up_to_step(std::max(positive_heights.get_quantile(0.95), 0.01));
  for (double height = round_up_to_step(max_height / 51); height < 1.5 * max_height;
       height = round_up_to_step(1.5 * height)) {
    scale.stops.push_back({height});
  }
  spread_ramp(linear_ramp, scale);
  return scale;
}

/// Stretches the values along channels. Most of a preview is nodata, so that is removed before sampling.
ColourScale make_line_scale(const Preview& preview) {
  std::vector<float> valid_values = preview.values;
  std::erase_if(valid_values, [](float value) { return std::isnan(value); });
  Quantiles values(valid_values);
  return make_stretched_scale(line_ramp, values, 0.04);
}

ColourScale make_order_scale(const Preview& preview) {
  float max_order = 1;
  for (const float order : preview.values) max_order = order > max_order ? order : max_order;
  ColourScale scale{.kind = Kind::classes};
  for (int order = 1; order <= static_cast<int>(max_order); ++order) {
    scale.stops.push_back({static_cast<double>(order),
                           sample_ramp(stream_order_ramp, (order - 1) / std::max(max_order - 1.0, 2.0))});
  }
  return scale;
}

/// Colours a mask whose values may exceed 1, such as a viewshed's observer count.
ColourScale make_count_scale(const Preview& preview) {
  float max_count = 1;
  for (const float count : preview.values) max_count = count > max_count ? count : max_count;
  ColourScale scale{Kind::nonuniform, {{0, transparent}, {1, mask_colour}}};
  if (max_count > 1) {
    scale.stops.back().colour = Colour::from_rgb(0xf0c060, mask_colour.alpha);
    scale.stops.push_back({max_count, Colour::from_rgb(0x8c1414, mask_colour.alpha)});
  }
  return scale;
}

/// Class 0 means no class, and is transparent.
ColourScale make_class_scale(const std::vector<int>& classes) {
  ColourScale scale{.kind = Kind::classes};
  for (const int value : classes) {
    scale.stops.push_back(
        {static_cast<double>(value), value == 0 ? transparent : get_category_colour(scale.stops.size())});
  }
  if (scale.stops.empty()) scale.stops.push_back({0, transparent});
  return scale;
}

/// Has stops at a sample of the preview's labels. Opaque stops at -1 and 1 confine transparency to label 0.
ColourScale make_label_scale(const Preview& preview) {
  std::vector<float> sampled_labels;
  const std::size_t stride = preview.values.size() / 30'000 | 1;
  for (std::size_t i = 0; i < preview.values.size(); i += stride) {
    if (std::abs(preview.values[i]) > 1) sampled_labels.push_back(preview.values[i]);
  }
  std::ranges::sort(sampled_labels);
  sampled_labels.erase(std::unique(sampled_labels.begin(), sampled_labels.end()), sampled_labels.end());
  ColourScale scale{Kind::labels,
                    {{-1, get_category_colour(0)}, {0, transparent}, {1, get_category_colour(1)}}};
  for (std::size_t i = 0; i < sampled_labels.size(); i += sampled_labels.size() / max_label_count + 1) {
    scale.stops.push_back({sampled_labels[i], get_category_colour(scale.stops.size())});
  }
  std::ranges::sort(scale.stops, {}, &ColourScale::Stop::value);
  return scale;
}

}  // namespace

Colour ColourScale::get_colour(float value) const {
  if (std::isnan(value)) return transparent;
  if (kind == Kind::intervals) return std::ranges::lower_bound(stops, value, {}, &Stop::value)->colour;
  // The binary search is branchless, because neighbouring samples vary too much for branch prediction.
  const Stop* lower_stop = stops.data();
  for (std::size_t count = stops.size(); count > 1; count -= count / 2) {
    lower_stop += lower_stop[count / 2].value <= value ? count / 2 : 0;
  }
  if (kind == Kind::classes && lower_stop->value != value) return transparent;
  if (value <= lower_stop->value || lower_stop == &stops.back()) return lower_stop->colour;
  return lower_stop->colour.interpolate(
      lower_stop[1].colour,
      static_cast<float>((value - lower_stop->value) / (lower_stop[1].value - lower_stop->value)));
}

std::string ColourScale::describe_interval(std::size_t index, const std::string& unit) const {
  const auto format_bound = [&](std::size_t i) { return format_for_display(stops[i].value); };
  std::string label = stops[index].name.empty() ? "" : stops[index].name + ": ";
  if (index == 0) return label + "≤ " + format_bound(0) + unit;
  if (index + 1 == stops.size()) return label + "> " + format_bound(index - 1) + unit;
  return label + format_bound(index - 1) + " – " + format_bound(index) + unit;
}

ColourScale make_quantile_scale(Ramp ramp, std::span<const float> values) {
  Quantiles quantiles(values);
  ColourScale scale{.kind = Kind::intervals};
  for (const double fraction : {0.15, 0.35, 0.55, 0.75, 0.9}) {
    const double bound = parse_number(format_digits(quantiles.get_quantile(fraction), 2)).value_or(0);
    if (scale.stops.empty() || bound > scale.stops.back().value) scale.stops.push_back({bound});
  }
  scale.stops.push_back({INFINITY});
  spread_ramp(ramp, scale);
  return scale;
}

ColourScale choose_colour_scale(const MappedProduct& raster) {
  if (raster.product->name == "water-hazard") return make_hazard_scale();
  const Style style = raster.product->style;
  if (style == Style::categories) {
    return raster.preview.classes ? make_class_scale(*raster.preview.classes)
                                  : make_label_scale(raster.preview);
  }
  if (style == Style::order) return make_order_scale(raster.preview);
  if (style == Style::mask) return make_count_scale(raster.preview);
  if (style == Style::shade && raster.layout.storage == Storage::byte) {
    return {Kind::nonuniform, {{0, transparent}, {1, shadow_colour}}};
  }
  if (style == Style::depth) return make_depth_scale();
  if (style == Style::compass) return make_uniform_scale(compass_ramp, 0, 360);

  Quantiles values(raster.preview.values);
  if (style == Style::shade) return make_stretched_scale(grey_ramp, values);
  if (style == Style::elevation) return make_stretched_scale(elevation_ramp, values);
  if (raster.product->name == "hand") return make_hand_scale(values.keep_positive());
  if (has_thin_lines(*raster.product)) return make_line_scale(raster.preview);
  if (style == Style::logarithmic && values.get_quantile(0) >= 0)
    return make_logarithmic_scale(values.keep_positive());
  // Curvature is signed, so its scale is centred on 0.
  if (raster.product->unit == "1/m") {
    const double amplitude = std::max({-values.get_quantile(0.05), values.get_quantile(0.95), 1e-9});
    return make_uniform_scale(diverging_ramp, -round_up_to_step(amplitude), round_up_to_step(amplitude));
  }
  if (is_animated(raster.layout)) {
    const double amplitude = round_up_to_step(std::max(values.get_quantile(0.9), 1e-3));
    return make_uniform_scale(diverging_ramp, -amplitude, amplitude);
  }
  return make_stretched_scale(linear_ramp, values);
}

}  // namespace thalweg
