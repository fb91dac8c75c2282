#pragma once

#include <format>
#include <utility>

#include "thalweg/error.hpp"

namespace thalweg {

/// The limit on an output whose size an option multiplies, so that a mistyped value cannot fill the disk.
inline constexpr double max_output_bytes = 100e9;

/// Throws an Error if `estimated_bytes` exceeds the limit. `subject` is the subject of "would write".
inline void check_output_size(double estimated_bytes, const Message& subject, Message remedy) {
  if (estimated_bytes <= max_output_bytes) return;
  throw Error(subject + std::format(" would write about {:.0f} GB, and the maximum is {:.0f} GB",
                                    estimated_bytes / 1e9, max_output_bytes / 1e9),
              std::move(remedy));
}

}  // namespace thalweg
