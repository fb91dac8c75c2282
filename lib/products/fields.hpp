#pragma once

#include "pipeline/stage.hpp"

namespace thalweg {

extern const Stage<Grid<float>> specific_area_stage;
extern const Stage<Grid<float>> mean_length_stage;
extern const Stage<Grid<float>> dispersal_area_stage;
extern const Stage<Grid<float>> dispersal_length_stage;

}  // namespace thalweg
