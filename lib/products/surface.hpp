#pragma once

#include "algorithms/drainage/surface.hpp"
#include "pipeline/stage.hpp"

namespace thalweg {

extern const Option holes;

/// `pass_treatment`, unless the option `holes` makes them sinks.
HoleTreatment get_hole_treatment(const StageContext& stage, HoleTreatment pass_treatment);

/// "lake", "river" or "sea".
std::string get_water_kind_name(WaterKind kind);

/// The DEM with its holes closed and its water marked.
extern const Stage<Surface> surface_stage;

}  // namespace thalweg
