#pragma once

// A vector layer's style, in the terms of QGIS's rule-based renderer. Sizes are in millimetres.

#include <string>
#include <utility>
#include <vector>

#include "presentation/finished_map.hpp"

namespace thalweg {

struct SymbolLayer {
  using Settings = std::vector<std::pair<std::string, std::string>>;

  std::string layer_class;  ///< SimpleMarker, SimpleLine or SimpleFill.
  Settings settings;
  Settings expressions;  ///< The data-defined properties.
  /// Draws this SimpleMarker at the middle of a line.
  bool is_on_line = false;
};

struct StyleRule {
  std::string label;
  std::string filter;  ///< A QGIS expression; empty for every feature.
  std::vector<SymbolLayer> symbol_layers;
};

struct VectorStyle {
  std::vector<StyleRule> rules;
  double max_scale = 0;          ///< The layer is hidden at larger scale denominators; 0 for no limit.
  std::string descending_order;  ///< An expression by which features are drawn, from the greatest value.
  std::string label_expression;
};

/// Returns a style for each layer of the vector product `mapped`, whose files must be closed.
std::vector<VectorStyle> choose_vector_styles(const MappedProduct& mapped);

}  // namespace thalweg
