#include "presentation/catchment_figures.hpp"

#include <ogrsf_frmts.h>

#include <algorithm>
#include <format>
#include <map>

#include "presentation/layer_reader.hpp"
#include "presentation/report_elements.hpp"

namespace thalweg {
namespace {

constexpr std::size_t max_catchment_count = 50;

/// Returns 0 outside all catchments, and outside the preview.
int get_catchment_label(const Preview& labels, int column, int row) {
  if (column < 0 || row < 0 || column >= labels.column_count || row >= labels.row_count) return 0;
  const float label = labels.get_row(row)[column];
  return label > 0 ? static_cast<int>(label) : 0;
}

/// Converts a fractional column and row of `labels` to the DEM's CRS.
MapPoint locate_sample(const FinishedMap& map, const Preview& labels, double column, double row) {
  return map.dem.georeference().to_crs(column * labels.step + 0.5, row * labels.step + 0.5);
}

/// Returns the samples of each of the largest catchments, as columns and rows.
std::map<int, std::vector<std::array<int, 2>>> collect_largest_catchments(const Preview& labels,
                                                                          std::size_t& total_count) {
  std::map<int, std::vector<std::array<int, 2>>> samples;
  for (int row = 0; row < labels.row_count; ++row) {
    for (int column = 0; column < labels.column_count; ++column) {
      if (const int label = get_catchment_label(labels, column, row)) samples[label].push_back({column, row});
    }
  }
  total_count = samples.size();
  std::vector<std::pair<std::size_t, int>> sizes;
  for (const auto& [label, positions] : samples) sizes.emplace_back(positions.size(), label);
  std::ranges::sort(sizes, std::greater{});
  for (std::size_t i = max_catchment_count; i < sizes.size(); ++i) samples.erase(sizes[i].second);
  return samples;
}

/// Returns the sample nearest to the centroid, which itself may lie outside the catchment.
std::array<int, 2> find_central_sample(const std::vector<std::array<int, 2>>& samples) {
  double mean_column = 0;
  double mean_row = 0;
  for (const auto& [column, row] : samples) {
    mean_column += column / static_cast<double>(samples.size());
    mean_row += row / static_cast<double>(samples.size());
  }
  return std::ranges::min(samples, {}, [&](const auto& sample) {
    return std::hypot(sample[0] - mean_column, sample[1] - mean_row);
  });
}

}  // namespace

void annotate_catchments(const FinishedMap& map, MapAnnotations& annotations) {
  const MappedProduct* product = map.find_product("watersheds");
  if (product == nullptr) return;
  const Preview& labels = product->preview;
  std::size_t total_count = 0;
  const auto catchments = collect_largest_catchments(labels, total_count);
  if (catchments.empty()) return;
  for (const auto& [label, samples] : catchments) {
    const auto [column, row] = find_central_sample(samples);
    annotations.markers.push_back(
        {locate_sample(map, labels, column, row), std::to_string(label), "catchment"});
  }
  const auto get_drawn_label = [&](int column, int row) {
    const int label = get_catchment_label(labels, column, row);
    return catchments.contains(label) ? label : 0;
  };
  // In each square of four samples, a line joins the midpoints of the sides whose labels differ.
  for (int row = -1; row < labels.row_count; ++row) {
    for (int column = -1; column < labels.column_count; ++column) {
      std::vector<MapPoint> line;
      for (const auto& [x0, y0, x1, y1] :
           {std::array{0, 0, 1, 0}, {1, 0, 1, 1}, {1, 1, 0, 1}, {0, 1, 0, 0}}) {
        if (get_drawn_label(column + x0, row + y0) != get_drawn_label(column + x1, row + y1))
          line.push_back(locate_sample(map, labels, column + (x0 + x1) / 2.0, row + (y0 + y1) / 2.0));
      }
      if (!line.empty()) annotations.outlines.push_back(std::move(line));
    }
  }
  annotations.description +=
      " Black lines bound " +
      (total_count > catchments.size() ? std::format("the {} largest of ", catchments.size()) : "") +
      "the numbered catchments.";
}

std::string render_path_section(const FinishedMap& map, MapAnnotations& annotations) {
  const MappedProduct* product = map.find_product("longest-paths");
  if (product == nullptr) return "";
  LayerReader reader(*product);
  OGRLayer* layer = reader.find_layer("longest_paths");
  if (layer == nullptr) return "";
  const auto total_count = static_cast<double>(layer->GetFeatureCount());
  layer->SetAttributeFilter(
      std::format("fid IN (SELECT fid FROM longest_paths ORDER BY length_m DESC, fid LIMIT {})",
                  max_catchment_count)
          .c_str());
  std::vector<std::vector<std::string>> rows;
  for (const auto& feature : *layer) {
    const auto format_field = [&](const char* field_name, int decimal_count) {
      const int index = feature->GetFieldIndex(field_name);
      return feature->IsFieldSetAndNotNull(index)
                 ? format_decimals(feature->GetFieldAsDouble(index), decimal_count)
                 : "";
    };
    rows.push_back({feature->GetFieldAsString("watershed"), format_field("length_m", 0),
                    format_field("drop_m", 1), format_field("slope_1085", 4)});
    if (feature->GetGeometryRef() == nullptr) continue;
    auto& line = annotations.paths.emplace_back();
    for (const OGRPoint& point : *feature->GetGeometryRef()->toLineString())
      line.push_back({point.getX(), point.getY()});
  }
  if (rows.empty()) return "";
  annotations.description += " Red dashes are the longest flow paths.";
  std::string caption =
      "Areas and times of concentration are in the table that <code>thalweg watersheds</code> writes.";
  if (total_count > max_catchment_count)
    caption += " These are " + describe_subset("longest", max_catchment_count, total_count) + " paths.";
  const std::string table =
      format_table({{"Catchment", "", true}, {"Length", "m"}, {"Drop", "m"}, {"10–85 slope", "m/m"}}, rows);
  return format_section("Longest flow paths", format_figure("", table, caption, "double"));
}

}  // namespace thalweg
