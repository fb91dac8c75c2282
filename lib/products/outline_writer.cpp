#include "products/outline_writer.hpp"

#include <future>

#include "platform/parallel.hpp"

namespace thalweg {

void write_outlines(const Outlines& outlines, const std::vector<std::int32_t>& labels,
                    const Progress& progress,
                    const std::function<void(std::size_t, const std::vector<Polygon>&)>& write) {
  constexpr std::size_t batch_size = 256;
  const auto outline_batch = [&](std::size_t first) {
    std::vector<std::vector<Polygon>> shapes(std::min(batch_size, labels.size() - first));
    parallel_for_each(std::ssize(shapes), [&](std::int64_t i) {
      for (const auto& rings : outlines.get_outline(labels[first + i])) {
        Polygon& polygon = shapes[i].emplace_back();
        for (const auto& ring : rings) {
          polygon.emplace_back().reserve(ring.size());
          for (const Vertex& vertex : ring) polygon.back().push_back({vertex.x, vertex.y});
        }
      }
    });
    return shapes;
  };
  std::future<std::vector<std::vector<Polygon>>> next_batch;
  for (std::size_t first = 0; first < labels.size(); first += batch_size) {
    const auto shapes = first == 0 ? outline_batch(0) : next_batch.get();
    if (first + batch_size < labels.size())
      next_batch = std::async(std::launch::async, outline_batch, first + batch_size);
    for (std::size_t i = 0; i < shapes.size(); ++i) write(first + i, shapes[i]);
    progress(static_cast<double>(first) / static_cast<double>(labels.size()));
  }
}

}  // namespace thalweg
