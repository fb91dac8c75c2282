#pragma once

#include "thalweg/export.hpp"

namespace thalweg {

/// Returns the machine's memory in bytes, or the limit of the container or batch job if that is lower.
THALWEG_EXPORT double usable_memory();

}  // namespace thalweg
