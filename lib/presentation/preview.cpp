#include "presentation/preview.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "io/raster/cell_encoding.hpp"
#include "platform/parallel.hpp"
#include "presentation/cell_maxima.hpp"

namespace thalweg {
namespace {

constexpr float preview_nodata = std::numeric_limits<float>::quiet_NaN();

void compute_block_maxima(const void* row, Storage storage, int column_count, int step, float* samples) {
  visit_storage_type(storage, [&]<class T>(T) {
    const T* cells = static_cast<const T*>(row);
    std::array<T, Preview::max_product_side> maxima;
    std::size_t count = 0;
    for (int first = 0; first < column_count; first += step) {
      T maximum = cells[first];
      for (int x = first + 1; x < std::min(first + step, column_count); ++x)
        maximum = get_valid_maximum(maximum, cells[x]);
      maxima[count++] = maximum;
    }
    convert_values(maxima.data(), storage, samples, Storage::float32, count);
  });
}

}  // namespace

Preview::Preview(const Shape& shape, int max_side)
    : step((std::max(shape.column_count, shape.row_count) - 1) / max_side + 1) {
  column_count = (shape.column_count - 1) / step + 1;
  row_count = (shape.row_count - 1) / step + 1;
  values.assign(static_cast<std::size_t>(column_count) * row_count, preview_nodata);
}

TerrainPreview::TerrainPreview(const Terrain& terrain)
    : spacing(terrain.context.get_central_spacing()),
      heights(terrain.context.shape(), Preview::max_terrain_side),
      slopes(terrain.context.shape(), Preview::max_product_side) {
  const Shape& shape = terrain.context.shape();
  const auto z = terrain.height.map_for_reading();
  parallel_for_each(heights.row_count, [&](int r) {
    const auto cells = z.subspan(shape.get_index(0, r * heights.step), shape.column_count);
    for (int c = 0; c < heights.column_count; ++c) heights.get_row(r)[c] = cells[c * heights.step];
  });
  parallel_for_each(slopes.row_count, [&](int r) {
    for (int c = 0; c < slopes.column_count; ++c) {
      const CellIndex cell = shape.get_index(c * slopes.step, r * slopes.step);
      const Spacing& size = terrain.context.get_spacing(c * slopes.step, r * slopes.step);
      const float gradient_x = (z[cell + 1] - z[cell - 1]) / (2 * size.dx);
      const float gradient_y = (z[cell + shape.pitch] - z[cell - shape.pitch]) / (2 * size.dy);
      slopes.get_row(r)[c] = std::sqrt(gradient_x * gradient_x + gradient_y * gradient_y);
    }
  });
}

bool is_animated(const Layout& layout) {
  return !layout.bands.empty() && layout.bands.front().metadata.contains("TIME_BEGIN");
}

PreviewSampler::PreviewSampler(const Destination& destination, const Georeference& georeference,
                               const Product& product, const Layout& layout)
    : column_count_(georeference.shape().column_count),
      pyramid_(destination, georeference, product, layout),
      // Flood water runs in narrow streams too.
      has_thin_lines_(has_thin_lines(product) || product.style == Style::depth ||
                      product.name == "water-hazard"),
      is_animated_(is_animated(layout)),
      preview_(georeference.shape(), Preview::max_product_side),
      has_listable_classes_(product.style == Style::categories) {}

void PreviewSampler::add_row(int band, int y, const void* row, Storage storage) {
  pyramid_.add_row(band, y, row, storage);
  if (band > 0 && !is_animated_) return;
  if (has_listable_classes_) record_classes(row, storage);
  std::array<float, Preview::max_product_side> samples;
  if (has_thin_lines_) {
    compute_block_maxima(row, storage, column_count_, preview_.step, samples.data());
  } else if (y % preview_.step == 0) {
    convert_values(row, storage, samples.data(), Storage::float32, preview_.column_count, preview_.step);
  } else {
    return;
  }
  const std::scoped_lock lock(mutex_);
  float* maxima = preview_.get_row(y / preview_.step);
  for (int c = 0; c < preview_.column_count; ++c) {
    maxima[c] = std::isnan(maxima[c]) || samples[c] > maxima[c] ? samples[c] : maxima[c];
  }
}

void PreviewSampler::record_classes(const void* row, Storage storage) {
  std::vector<std::int32_t> values(column_count_);
  convert_values(row, storage, values.data(), Storage::int32, values.size());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  ClassSet row_classes;
  for (const std::int32_t value : values) {
    if (value == std::numeric_limits<std::int32_t>::lowest()) continue;
    if (std::abs(value) > max_class_magnitude) {
      has_listable_classes_ = false;
      return;
    }
    row_classes.set(value + max_class_magnitude);
  }
  const std::scoped_lock lock(mutex_);
  classes_ |= row_classes;
}

Preview PreviewSampler::finish() {
  pyramid_.write();
  if (has_listable_classes_) {
    preview_.classes.emplace();
    for (int value = -max_class_magnitude; value <= max_class_magnitude; ++value) {
      if (classes_[value + max_class_magnitude]) preview_.classes->push_back(value);
    }
  }
  return std::move(preview_);
}

}  // namespace thalweg
