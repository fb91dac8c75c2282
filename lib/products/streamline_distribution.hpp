#pragma once

#include "pipeline/stage.hpp"

namespace thalweg {

ProductDefinition define_streamline_distribution();

}  // namespace thalweg
