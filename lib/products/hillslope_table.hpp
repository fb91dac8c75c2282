#pragma once

#include "pipeline/stage.hpp"

namespace thalweg {

ProductDefinition define_hillslope_table();

}  // namespace thalweg
