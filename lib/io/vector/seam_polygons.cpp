#include "io/vector/seam_polygons.hpp"

#include <ogr_geometry.h>

#include <cmath>

#include "io/common/gdal_support.hpp"

namespace thalweg {
namespace {

OGRMultiPolygon create_shifted_multipolygon(std::span<const Polygon> parts, double shift) {
  OGRMultiPolygon multipolygon;
  for (const Polygon& rings : parts) {
    OGRPolygon polygon;
    for (const Ring& vertices : rings) {
      OGRLinearRing ring;
      for (const GridPoint& vertex : vertices) ring.addPoint(vertex.x + shift, vertex.y);
      ring.closeRings();
      polygon.addRing(&ring);
    }
    multipolygon.addGeometry(&polygon);
  }
  return multipolygon;
}

/// Collects polygons, and so drops the lines where a polygon only touches the raster's side.
class PolygonCollector final : public OGRDefaultConstGeometryVisitor {
 public:
  using OGRDefaultConstGeometryVisitor::visit;
  void visit(const OGRPolygon* polygon) override {
    if (polygon->IsEmpty() != 0) return;
    Polygon& rings = parts.emplace_back();
    for (const OGRLinearRing* ring : *polygon) {
      Ring& vertices = rings.emplace_back();
      for (const OGRPoint& point : *ring) vertices.push_back({point.getX(), point.getY()});
    }
  }

  std::vector<Polygon> parts;
};

}  // namespace

std::vector<Polygon> fold_polygons(std::span<const Polygon> parts, const ColumnWrap& wrap) {
  if (parts.empty()) return {};
  OGREnvelope bounds;
  create_shifted_multipolygon(parts, wrap.first_column).getEnvelope(&bounds);
  const auto first_period = static_cast<int>(std::floor(bounds.MinX / wrap.period));
  const auto end_period = static_cast<int>(std::ceil(bounds.MaxX / wrap.period));
  const auto shift_to_file = [&](int index) {
    return create_shifted_multipolygon(parts, wrap.first_column - static_cast<double>(index) * wrap.period);
  };
  PolygonCollector pieces;
  if (end_period - first_period <= 1) {
    shift_to_file(first_period).accept(&pieces);
    return std::move(pieces.parts);
  }

  const GdalErrors errors;
  const std::string error_cause = "cannot split a polygon at the side of the global grid";
  const double width = wrap.period;
  const OGRMultiPolygon extent = create_shifted_multipolygon(
      std::array{Polygon{{{0, bounds.MinY}, {width, bounds.MinY}, {width, bounds.MaxY}, {0, bounds.MaxY}}}},
      0);
  for (int index = first_period; index < end_period; ++index) {
    const std::unique_ptr<OGRGeometry> piece(shift_to_file(index).Intersection(&extent));
    errors.check(piece != nullptr, error_cause);
    piece->accept(&pieces);
  }
  // The two ends of a polygon that circles the globe now touch, and must merge to be valid.
  const std::unique_ptr<OGRGeometry> merged(create_shifted_multipolygon(pieces.parts, 0).UnionCascaded());
  errors.check(merged != nullptr, error_cause);
  pieces.parts.clear();
  merged->accept(&pieces);
  return std::move(pieces.parts);
}

}  // namespace thalweg
