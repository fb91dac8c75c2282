#include "presentation/drawn_network.hpp"

#include <ogrsf_frmts.h>

#include <algorithm>
#include <format>

#include "io/common/gdal_support.hpp"
#include "presentation/cartography.hpp"
#include "presentation/layer_reader.hpp"
#include "presentation/overview.hpp"

namespace thalweg {
namespace {

constexpr std::int64_t max_reach_count = 3000;

DrawnNetwork::Vertex to_drawn_vertex(double east, double north, const Georeference& georeference) {
  const GridPoint vertex = georeference.to_grid(east, north);
  return {static_cast<float>(vertex.x), static_cast<float>(vertex.y)};
}

DrawnNetwork::Vertices read_vertices(const OGRSimpleCurve& curve, const Georeference& georeference) {
  DrawnNetwork::Vertices vertices;
  vertices.reserve(curve.getNumPoints());
  for (int i = 0; i < curve.getNumPoints(); ++i)
    vertices.push_back(to_drawn_vertex(curve.getX(i), curve.getY(i), georeference));
  return vertices;
}

DrawnNetwork::Vertices read_point_vertices(OGRLayer& layer, const Georeference& georeference) {
  DrawnNetwork::Vertices vertices;
  for (const auto& feature : layer) {
    const OGRPoint& point = *feature->GetGeometryRef()->toPoint();
    vertices.push_back(to_drawn_vertex(point.getX(), point.getY(), georeference));
  }
  return vertices;
}

std::vector<DrawnNetwork::Vertices> read_ring_vertices(OGRLayer& layer, const Georeference& georeference) {
  std::vector<DrawnNetwork::Vertices> rings;
  for (const auto& feature : layer) {
    for (const OGRPolygon* polygon : *feature->GetGeometryRef()->toMultiPolygon()) {
      for (const OGRLinearRing* ring : *polygon) rings.push_back(read_vertices(*ring, georeference));
    }
  }
  return rings;
}

std::vector<DrawnNetwork::Reach> read_largest_reaches(OGRLayer& layer) {
  select_fields(layer, {"area_m2", "slope", "water_body_id"}, false);
  layer.SetAttributeFilter(
      std::format("fid IN (SELECT fid FROM reaches ORDER BY area_m2 DESC LIMIT {})", max_reach_count)
          .c_str());
  const int area_field = layer.GetLayerDefn()->GetFieldIndex("area_m2");
  const int slope_field = layer.GetLayerDefn()->GetFieldIndex("slope");
  const int water_field = layer.GetLayerDefn()->GetFieldIndex("water_body_id");
  std::vector<DrawnNetwork::Reach> reaches;
  for (const auto& feature : layer) {
    reaches.push_back({feature->GetFieldAsDouble(area_field), feature->GetFieldAsDouble(slope_field),
                       feature->GetFieldAsInteger(water_field) != 0});
  }
  return reaches;
}

}  // namespace

DrawnNetwork::DrawnNetwork(const FinishedMap& map) {
  const auto network = std::ranges::find(map.products, Style::network,
                                         [](const MappedProduct& mapped) { return mapped.product->style; });
  if (network == map.products.end()) return;
  const GdalErrors errors;
  const Message error_cause = "cannot read the network file to draw the overview";
  LayerReader reader(*network);
  const double scale = get_overview_scale(map);
  const double detail_scale = reader.measure_detail_scale();
  const bool shows_detail = scale <= detail_scale;
  const auto get_layer = [&](const char* name, const std::string& filter = {}) -> OGRLayer& {
    OGRLayer* layer = reader.find_layer(name);
    errors.check(layer != nullptr, error_cause);
    select_fields(*layer, {"area_m2", "water_body_id", "source"}, true);
    layer->SetAttributeFilter(filter.c_str());
    return *layer;
  };
  const auto format_area_filter = [&](double min_map_area) {
    return std::format("area_m2 >= {}", shows_detail ? 0 : min_map_area / cartography::to_map_area(1, scale));
  };

  const Georeference& georeference = map.dem.georeference();
  total_reach_count = get_layer("reaches").GetFeatureCount();
  reaches = read_largest_reaches(get_layer("reaches"));
  for (const auto& feature : get_layer(
           "reaches", "water_body_id = 0 AND " + format_area_filter(cartography::min_river_catchment))) {
    const double map_area = cartography::to_map_area(feature->GetFieldAsDouble("area_m2"), scale);
    rivers.push_back({read_vertices(*feature->GetGeometryRef()->toLineString(), georeference),
                      cartography::get_river_width(map_area)});
  }
  for (const auto& feature :
       get_layer("breaches", "source = 'burn' OR " + format_area_filter(cartography::min_cut_catchment))) {
    const OGRLineString& line = *feature->GetGeometryRef()->toLineString();
    cuts.push_back(read_vertices(line, georeference));
    if (scale > cartography::cut_ring_scale_factor * detail_scale) continue;
    OGRPoint middle;
    line.Value(line.get_Length() / 2, &middle);
    cut_rings.push_back(to_drawn_vertex(middle.getX(), middle.getY(), georeference));
  }
  shores = read_ring_vertices(get_layer("water_bodies"), georeference);
  divides = read_ring_vertices(get_layer("main_catchments"), georeference);
  outlets = read_point_vertices(get_layer("outlets", format_area_filter(cartography::min_outlet_catchment)),
                                georeference);
  if (shows_detail) heads = read_point_vertices(get_layer("heads"), georeference);
  errors.check(true, error_cause);
}

}  // namespace thalweg
