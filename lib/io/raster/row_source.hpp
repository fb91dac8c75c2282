#pragma once

#include <cstddef>
#include <functional>

namespace thalweg {

/// Copies the `column_count` values of grid row `y` into `row`. Several threads call it concurrently.
using RowSource = std::function<void(int y, void* row, std::size_t column_count)>;

}  // namespace thalweg
