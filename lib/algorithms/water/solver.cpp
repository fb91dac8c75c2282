#include "algorithms/water/solver.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <utility>

#include "platform/parallel.hpp"

namespace thalweg {

std::int64_t Recorder::count_records(double interval, double duration) {
  // A duration of three intervals has four record times, even if 3 x 0.1 rounds above 0.3.
  return static_cast<std::int64_t>(std::min(duration / interval * (1 + 1e-9), 1e15)) + 1;
}

void Solver::step(double end) {
  time_ = advance(end);
  ++step_count_;
}

double Solver::divide_time(double end, double max_interval, int steps_per_interval) const {
  if (!(max_interval > 0)) throw_unstable();
  const double interval_count = std::ceil((end - time_) / max_interval * (1 - 1e-12));
  if (interval_count * steps_per_interval > max_step_count) {
    throw StepLimitError(
        std::format("the simulation needs {:.3g} steps of {:.3g} s, and the maximum is {:.3g}",
                    interval_count * steps_per_interval, max_interval / steps_per_interval, max_step_count),
        "shorten the duration, use larger cells, or check the DEM and the inputs for wrong values");
  }
  return interval_count > 1 ? time_ + (end - time_) / interval_count : end;
}

void Solver::run(double end, const std::vector<Recorder>& recorders, const Progress& progress) {
  // The host waits for the device after this many steps, so that progress is accurate and cancellation
  // prompt.
  const std::int64_t steps_per_sync =
      std::clamp<std::int64_t>(100'000'000 / context_.shape().cell_count(), 1, 64);
  const double water_cell_count = count_finite_levels();
  std::vector<std::int64_t> record_counts(recorders.size());
  while (true) {
    for (std::size_t i = 0; i < recorders.size(); ++i) {
      const auto& [interval, record] = recorders[i];
      for (; record_counts[i] < Recorder::count_records(interval, end); ++record_counts[i]) {
        const double record_time = std::min(static_cast<double>(record_counts[i]) * interval, end);
        if (record_time > time_) break;
        record(record_time);
        progress(time_ / end);
      }
    }
    if (time_ >= end) break;
    step(end);
    if (step_count_ % (context_.device().is_cpu() ? steps_per_sync : 64) == 0) {
      context_.device().finish();
      progress(time_ / end);
    }
  }
  // NaN and infinity persist in a cell, so checking the last level covers every step.
  if (count_finite_levels() != water_cell_count) throw_unstable();
}

double Solver::count_finite_levels() const {
  const Shape& shape = context_.shape();
  const auto cells = get_level().map_for_reading();
  return sum_cells(shape, [&](int x, int y) { return std::isfinite(cells[shape.get_index(x, y)]) ? 1 : 0; });
}

void Solver::throw_unstable() const {
  throw Error(std::format("the simulation became unstable by {:g} s", time_),
              "check the DEM and the inputs for extreme values");
}

int get_vector_width(const GridContext& context, int gpu_vector_width) {
  // The lanes of a vector share one cell size.
  if (context.shape().spacing_shift < 4) return 1;
  return context.device().is_cpu() ? 16 : gpu_vector_width;
}

Program make_water_program(std::string file, int vector_width, const std::string& defines) {
  // Still water ahead of a wave fills with denormals, which are slow on some CPUs.
  return {std::move(file), std::format("{} -cl-denorms-are-zero -DVECTOR_WIDTH={}", defines, vector_width)};
}

void for_each_host_cell(const Shape& shape, const std::function<void(int, int)>& visit) {
  parallel_for_each(shape.row_count, [&](std::int64_t y) {
    for (int x = 0; x < shape.column_count; ++x) visit(x, static_cast<int>(y));
  });
}

double sum_cells(const Shape& shape, const std::function<double(int, int)>& term) {
  std::vector<double> rows(shape.row_count);
  parallel_for_each(shape.row_count, [&](std::int64_t y) {
    double sum = 0;
    for (int x = 0; x < shape.column_count; ++x) sum += term(x, static_cast<int>(y));
    rows[y] = sum;
  });
  return std::accumulate(rows.begin(), rows.end(), 0.0);
}

double get_wavenumber(const Spacing& spacing) { return std::hypot(1.0 / spacing.dx, 1.0 / spacing.dy); }

}  // namespace thalweg
