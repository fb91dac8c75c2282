#pragma once

#include <numbers>

namespace thalweg {

/// One degree, in radians.
constexpr double degree = std::numbers::pi / 180;

}  // namespace thalweg
