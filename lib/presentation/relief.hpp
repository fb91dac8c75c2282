#pragma once

#include "presentation/preview.hpp"

namespace thalweg {

/// Returns the vertical exaggeration with which plains and mountains both use a hillshade's full range.
double choose_relief_exaggeration(const TerrainPreview& terrain);

/// Returns a hillshade of the DEM's samples, from 0 to 1, lit from the upper left.
Preview compute_hillshade(const TerrainPreview& terrain);

}  // namespace thalweg
