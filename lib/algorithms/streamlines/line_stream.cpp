#include "algorithms/streamlines/line_stream.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>

#include "algorithms/streamlines/seeding.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

struct IndexedLine {
  std::size_t seed_index;
  std::size_t direction_index;
  Line line;
};

/// Traces seeds in batches, and returns their lines in smaller chunks.
class LineProducer {
 public:
  LineProducer(std::vector<LineDirection> directions, const HostView<const float>& level,
               const LineSeeds& seeds, Progress check_cancelled)
      : directions_(std::move(directions)),
        level_(level),
        seeds_(seeds),
        check_cancelled_(std::move(check_cancelled)) {}

  /// Returns no lines once all have been returned.
  std::vector<IndexedLine> produce_chunk() {
    constexpr std::size_t min_vertex_count = 1 << 17;
    std::vector<IndexedLine> chunk;
    for (std::size_t vertex_count = 0; vertex_count < min_vertex_count && index_ < seeds_.count; ++index_) {
      if (index_ == batch_end_) trace_batch();
      if (seeds_.skips_sea_and_nodata && !batch_.front().starts_on_land(index_ - batch_begin_)) continue;
      for (std::size_t i = 0; i < batch_.size(); ++i) {
        chunk.push_back({index_, i, batch_[i].get_line(index_ - batch_begin_)});
        vertex_count += chunk.back().line.vertices.size();
      }
    }
    return chunk;
  }

 private:
  void trace_batch() {
    std::vector<LinePoint> seeds(std::min(batch_size_, seeds_.count - index_));
    for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i] = seeds_.get_seed(index_ + i);
    batch_begin_ = index_;
    batch_end_ = index_ + seeds.size();
    batch_.clear();
    std::size_t max_step_count = 0;
    for (const auto& [field, settings] : directions_) {
      batch_.emplace_back(field, level_, seeds, settings, check_cancelled_);
      max_step_count = std::max(max_step_count, batch_.back().get_max_step_count());
    }
    // The next batch is sized so that it needs one pass, unless its lines are much longer than these.
    for (auto& [field, settings] : directions_) {
      settings.expected_max_steps = max_step_count + max_step_count / 2 + 16;
      batch_size_ =
          std::clamp(get_max_batch_steps(field.field.context, settings) / settings.expected_max_steps,
                     min_batch_size, seed_batch_size);
    }
  }

  static constexpr std::size_t min_batch_size = 1024;

  std::vector<LineDirection> directions_;
  const HostView<const float>& level_;
  const LineSeeds& seeds_;
  Progress check_cancelled_;
  std::vector<Lines> batch_;  ///< For each direction, the lines of the seeds [batch_begin_, batch_end_).
  std::size_t batch_begin_ = 0;
  std::size_t batch_end_ = 0;
  std::size_t batch_size_ = min_batch_size;
  std::size_t index_ = 0;  ///< The next seed to return.
};

}  // namespace

void stream_lines(std::vector<LineDirection> directions, const HostView<const float>& level,
                  const LineSeeds& seeds, const LineConsumer& consume, const Progress& progress) {
  // A tile reports to the job, which only the calling thread may do.
  const bool is_concurrent = directions.front().field.field.context.tiling() == nullptr;
  double fraction = 0;
  std::atomic<bool> has_failed = false;
  LineProducer producer(std::move(directions), level, seeds, [&](double /*fraction*/) {
    if (has_failed) throw Cancelled();
    if (!is_concurrent) progress(fraction);
  });
  const auto request_chunk = [&] {
    return std::async(is_concurrent ? std::launch::async : std::launch::deferred,
                      &LineProducer::produce_chunk, &producer);
  };
  auto next_chunk = request_chunk();
  try {
    for (;;) {
      while (next_chunk.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout)
        progress(fraction);
      const auto chunk = next_chunk.get();
      if (chunk.empty()) return;
      next_chunk = request_chunk();
      for (const auto& [seed_index, direction_index, line] : chunk)
        consume(seed_index, direction_index, line);
      fraction = static_cast<double>(chunk.back().seed_index) / static_cast<double>(seeds.count);
      progress(fraction);
    }
  } catch (...) {
    has_failed = true;  // The destructor of `next_chunk` waits for the producer.
    throw;
  }
}

}  // namespace thalweg
