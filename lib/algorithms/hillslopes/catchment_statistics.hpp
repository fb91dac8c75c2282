// Statistics of whole catchments, from one pass over the grid. Results are indexed by PourPoint::label.
#pragma once

#include <cmath>
#include <limits>
#include <map>
#include <optional>

#include "algorithms/hillslopes/watersheds.hpp"

namespace thalweg {

/// Statistics of the cells that have a value, weighted by their areas.
struct ValueSummary {
  double area = 0;  ///< Square metres.
  double weighted_sum = 0;
  float min = std::numeric_limits<float>::infinity();
  float max = -std::numeric_limits<float>::infinity();

  /// Ignores NaN.
  void add_cell(float value, double cell_area);
  void merge(const ValueSummary& other);
  /// NaN if no cell has a value.
  [[nodiscard]] double get_mean() const { return area > 0 ? weighted_sum / area : NAN; }
};

struct TerrainSummary {
  ValueSummary elevation;  ///< Metres.
  ValueSummary slope;      ///< Metres per metre, from central differences.
  double water_area = 0;   ///< Square metres of lakes and wide rivers.

  void merge(const TerrainSummary& other);
};

/// Square metres of each class.
struct ClassAreas {
  std::map<float, double> by_class;

  void merge(const ClassAreas& other);
};

std::vector<TerrainSummary> summarise_terrain(const Surface& surface, const Watersheds& watersheds,
                                              const Progress& progress = ignore_progress);

std::vector<ValueSummary> summarise_values(const GridContext& context, const Grid<float>& values,
                                           const Watersheds& watersheds,
                                           const Progress& progress = ignore_progress);

/// The distinct values of the whole grid in ascending order, unless there are more than `max_count`.
std::optional<std::vector<float>> list_classes(const Grid<float>& values, std::size_t max_count);

std::vector<ClassAreas> measure_classes(const GridContext& context, const Grid<float>& values,
                                        const Watersheds& watersheds,
                                        const Progress& progress = ignore_progress);

}  // namespace thalweg
