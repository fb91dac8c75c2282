#include "algorithms/water/gauges.hpp"

#include <algorithm>
#include <cmath>

namespace thalweg {
namespace {

/// Appends the faces between the cell centres on opposite sides of a segment. Those of a whole section form a
/// staircase without gaps.
void append_segment_faces(const Shape& shape, Vertex first_vertex, Vertex last_vertex,
                          std::vector<SectionFace>& faces) {
  const std::array sizes{shape.column_count, shape.row_count};
  // In these coordinates, cell centres are integers.
  const std::array start{first_vertex.x - 0.5, first_vertex.y - 0.5};
  const std::array end{last_vertex.x - 0.5, last_vertex.y - 0.5};
  for (const bool is_north : {false, true}) {
    // West faces lie where the section crosses a row of centres, and north faces where it crosses a column.
    const std::size_t normal = is_north ? 1 : 0;
    const std::size_t tangent = 1 - normal;
    const double extent = end.at(tangent) - start.at(tangent);
    const std::int16_t sign = (extent > 0) == is_north ? -1 : 1;
    const auto [first, last] = std::minmax(start.at(tangent), end.at(tangent));
    for (int line = std::max(static_cast<int>(std::ceil(first)), 0); line < last && line < sizes.at(tangent);
         ++line) {
      const double crossing =
          std::lerp(start.at(normal), end.at(normal), (line - start.at(tangent)) / extent);
      CellCoordinates cell{line, line};
      cell.at(normal) = static_cast<int>(std::ceil(crossing));
      if (cell.at(normal) < 0 || cell.at(normal) > sizes.at(normal)) continue;
      faces.push_back({cell[0], cell[1], static_cast<std::int16_t>(is_north), sign});
    }
  }
}

}  // namespace

Gauges::Gauges(const OverlandScheme& scheme, const std::vector<CrossSection>& sections) : scheme_(&scheme) {
  std::vector<CellCoordinates> cells;
  std::vector<std::int64_t> offsets{0};
  std::vector<SectionFace> faces;
  for (const CrossSection& section : sections) {
    cells.push_back(section.cell);
    for (std::size_t i = 1; i < section.vertices.size(); ++i)
      append_segment_faces(scheme.context.shape(), section.vertices[i - 1], section.vertices[i], faces);
    offsets.push_back(std::ssize(faces));
  }
  cells_ = {scheme.context.device(), cells};
  section_offsets_ = {scheme.context.device(), offsets};
  section_faces_ = {scheme.context.device(), faces};
}

Gauges::Gauges(const OverlandScheme& scheme, const std::vector<CellCoordinates>& cells,
               CellCoordinates radius)
    : scheme_(&scheme), cells_(scheme.context.device(), cells), radius_(radius) {}

std::vector<GaugeReading> Gauges::read(double time) const {
  const Buffer<GaugeReading> readings(scheme_->context.device(), cells_.size());
  scheme_->launch_over_list(scheme_->get_kernel("read_gauges"), cells_.size(), cells_, radius_,
                            section_offsets_, section_faces_, scheme_->depth, scheme_->rise_rate,
                            scheme_->faces, static_cast<float>(time - scheme_->schedule.get_cycle_start()),
                            readings);
  return readings.read();
}

}  // namespace thalweg
