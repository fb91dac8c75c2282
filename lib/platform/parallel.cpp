#include "platform/parallel.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

namespace thalweg {

void parallel_for_ranges(std::int64_t count, const std::function<void(std::int64_t, std::int64_t)>& work) {
  tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, count),
                    [&](const auto& range) { work(range.begin(), range.end()); });
}

}  // namespace thalweg
