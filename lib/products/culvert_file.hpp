#pragma once

#include <optional>
#include <string>
#include <vector>

#include "algorithms/water/overland_types.h"
#include "pipeline/stage_context.hpp"

namespace thalweg {

/// One line of the option `culverts`. Lengths are in metres.
struct CulvertRecord {
  std::string name;          ///< For messages.
  std::string label;         ///< Its name or id in the file.
  std::vector<Vertex> line;  ///< In columns and rows of the file's grid.
  CulvertBarrels barrels;    ///< Its length is not set.
  std::optional<double> upstream_invert;
  std::optional<double> downstream_invert;
};

/// Returns nothing if the option is not set. Throws an Error for a culvert without a plausible size.
std::vector<CulvertRecord> read_culvert_file(const StageContext& stage);

}  // namespace thalweg
