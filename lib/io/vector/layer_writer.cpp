#include "io/vector/layer_writer.hpp"

#include <format>
#include <stdexcept>
#include <utility>

#include "io/vector/seam_polygons.hpp"

namespace thalweg {

Layer::Writer::Writer(const Georeference& georeference, double metres_per_unit, bool has_z,
                      std::size_t field_count, BatchConsumer consume_batch)
    : georeference_(georeference),
      metres_per_unit_(metres_per_unit),
      has_z_(has_z),
      field_count_(field_count),
      consume_batch_(std::move(consume_batch)) {}

void Layer::Writer::flush() {
  if (batch_.kinds.empty()) return;
  // The copy has no spare capacity, and `batch_` keeps its own for the next features.
  consume_batch_(batch_);
  batch_.kinds.clear();
  batch_.values.clear();
  batch_.counts.clear();
  batch_.points.clear();
  batch_.heights.clear();
}

void Layer::Writer::add_vertex(const GridPoint& vertex, double shift) {
  const auto [east, north] = georeference_.get_file_grid().to_crs(vertex.x + shift, vertex.y);
  batch_.points.emplace_back(east, north);
  if (has_z_) batch_.heights.push_back(vertex.z / metres_per_unit_);
}

void Layer::Writer::add_curve(std::span<const GridPoint> vertices, bool repeat_first, double shift) {
  batch_.counts.push_back(vertices.size() + (repeat_first ? 1 : 0));
  for (const GridPoint& vertex : vertices) add_vertex(vertex, shift);
  if (repeat_first) add_vertex(vertices.front(), shift);
}

void Layer::Writer::add_feature(FeatureBatch::Kind kind, const Row& values, const Row& inherited) {
  constexpr std::size_t batch_bytes = 1 << 17;  // It stays in the second-level cache.
  if (values.size() + inherited.size() != field_count_) {
    throw std::logic_error(
        std::format("a row has {} values for {} fields", values.size() + inherited.size(), field_count_));
  }
  batch_.kinds.push_back(kind);
  batch_.values.append_range(values);
  batch_.values.append_range(inherited);
  if (batch_.get_bytes() >= batch_bytes) flush();
}

void Layer::write_row(const Row& values, const Row& inherited) const {
  writer_->add_feature(FeatureBatch::Kind::row, values, inherited);
}

void Layer::write_point(const GridPoint& point, const Row& values, const Row& inherited) const {
  writer_->add_vertex(point, writer_->georeference_.get_file_shift(point.x));
  writer_->add_feature(FeatureBatch::Kind::point, values, inherited);
}

void Layer::write_line(std::span<const GridPoint> vertices, const Row& values, const Row& inherited) const {
  // A line that crosses the side of a global raster stays in one piece, and continues past that side.
  const double shift =
      vertices.empty() ? 0 : writer_->georeference_.get_file_shift(vertices[vertices.size() / 2].x);
  writer_->add_curve(vertices, vertices.size() == 1, shift);
  writer_->add_feature(FeatureBatch::Kind::line, values, inherited);
}

void Layer::write_polygons(std::span<const Polygon> parts, const Row& values, const Row& inherited) const {
  std::vector<Polygon> folded_parts;
  if (const ColumnWrap& wrap = writer_->georeference_.column_wrap())
    parts = folded_parts = fold_polygons(parts, wrap);
  writer_->batch_.counts.push_back(parts.size());
  for (const Polygon& rings : parts) {
    writer_->batch_.counts.push_back(rings.size());
    for (const Ring& ring : rings) {
      const bool is_open = ring.front().x != ring.back().x || ring.front().y != ring.back().y;
      writer_->add_curve(ring, is_open, 0);
    }
  }
  writer_->add_feature(FeatureBatch::Kind::polygons, values, inherited);
}

}  // namespace thalweg
