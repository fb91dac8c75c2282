#pragma once

#include <string>
#include <utility>

#include "execution/cells.hpp"

namespace thalweg {

/// The program that holds the kernels of drainage, fields, channels and hillslopes.
inline const Program landscape_program{"algorithms/landscape.cl"};

inline KernelSpec landscape_kernel(std::string name, int halo = 1) {
  return landscape_program.kernel(std::move(name), halo);
}

}  // namespace thalweg
