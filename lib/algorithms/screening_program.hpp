#pragma once

#include "execution/cells.hpp"

namespace thalweg {

/// The program that holds the kernels of slope, curvature, the indices that use them, and inundation.
inline const Program screening_program{"algorithms/screening.cl"};

}  // namespace thalweg
