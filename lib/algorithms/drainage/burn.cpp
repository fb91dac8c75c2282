#include "algorithms/drainage/burn.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "algorithms/drainage/bed_profile.hpp"
#include "algorithms/drainage/line_cells.hpp"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// Metres below the lowest adjacent cell: enough to hold the stream, and too little to affect `hand`.
constexpr float trench_depth = 0.05F;

/// The usual distance between a mapped line's end and the DEM's stream: the greater of these metres and
/// cells.
constexpr double capture_distance = 10;
constexpr double capture_cell_count = 4;
/// Bounds the search on centimetre cells.
constexpr double max_capture_cell_count = 100;

class LineBurner {
 public:
  LineBurner(const Surface& surface, const Grid<std::uint8_t>& cover)
      : surface_(surface),
        shape_(surface.context.shape()),
        height_(surface.height.map_for_reading()),
        cover_(cover.map_for_reading()) {}

  /// Adds a trench for each stretch of `line` that lies on the data.
  void burn_line(const std::vector<Vertex>& line, Cuts& cuts) const {
    const auto cells = rasterize_line(line, shape_);
    for (auto first = cells.begin(); first != cells.end();) {
      const auto last = std::find_if(first, cells.end(), [&](LineCell cell) { return !has_height(cell); });
      if (last != first) burn_chain({first, last}, cuts);
      first = last == cells.end() ? last : last + 1;
    }
  }

 private:
  [[nodiscard]] float get_height(LineCell cell) const { return height_[shape_.get_index(cell.x, cell.y)]; }
  [[nodiscard]] bool has_height(LineCell cell) const {
    return shape_.contains(cell.x, cell.y) && !std::isnan(get_height(cell));
  }
  [[nodiscard]] float get_neighbour_height(LineCell cell, int k) const {
    return get_height({cell.x + step_x[k], cell.y + step_y[k]});
  }

  [[nodiscard]] float get_local_minimum(LineCell cell) const {
    float lowest = get_height(cell);
    for (int k = 0; k < 8; ++k) lowest = std::fmin(lowest, get_neighbour_height(cell, k));
    return lowest;
  }

  /// Whether the cell is the lowest of a cross-section, as no cell of a smooth slope is.
  [[nodiscard]] bool is_stream_bed(LineCell cell) const {
    return std::ranges::any_of(std::views::iota(0, 8), [&](int k) {
      return get_neighbour_height(cell, k) > get_height(cell) &&
             get_neighbour_height(cell, get_opposite(k)) >= get_height(cell);
    });
  }

  /// The cells of a straight line after `from`, up to `to`. Empty if it meets nodata or a barrier.
  [[nodiscard]] std::vector<LineCell> trace_extension(LineCell from, LineCell to) const {
    const int step_count = std::max(std::abs(to.x - from.x), std::abs(to.y - from.y));
    std::vector<LineCell> cells;
    for (int step = 1; step <= step_count; ++step) {
      const auto get_offset = [&](int total) {
        return static_cast<int>(std::lround(static_cast<double>(total * step) / step_count));
      };
      const LineCell cell{from.x + get_offset(to.x - from.x), from.y + get_offset(to.y - from.y)};
      if (!has_height(cell) || cover_[shape_.get_index(cell.x, cell.y)] == COVER_BARRIER) return {};
      cells.push_back(cell);
    }
    return cells;
  }

  /// The cells from the last one of `chain` to the lowest stream bed within `capture_distance`, if that is
  /// lower. Only cells beyond or beside the end count, so that a culvert's inlet does not reach back across
  /// its road.
  [[nodiscard]] std::vector<LineCell> find_extension(const std::vector<LineCell>& chain) const {
    const LineCell end = chain.back();
    const Spacing& spacing = surface_.context.get_spacing(end.x, end.y);
    const double radius = std::max(capture_distance, capture_cell_count * std::max(spacing.dx, spacing.dy));
    const auto extent =
        static_cast<int>(std::min(radius / std::min(spacing.dx, spacing.dy), max_capture_cell_count));
    const LineCell inner = chain[chain.size() - 1 - std::min<std::size_t>(extent, chain.size() - 1)];
    std::vector<LineCell> extension;
    auto best_key = std::tuple(get_height(end), 0.0, std::int64_t{0});
    for (int v = -extent; v <= extent; ++v) {
      for (int u = -extent; u <= extent; ++u) {
        const LineCell cell{end.x + u, end.y + v};
        const double projection = u * (end.x - inner.x) * double{spacing.dx} * spacing.dx +
                                  v * (end.y - inner.y) * double{spacing.dy} * spacing.dy;
        if (projection < 0 || !has_height(cell) || get_height(cell) > std::get<0>(best_key)) continue;
        const double distance = surface_.context.get_distance(end.x, end.y, u, v);
        const auto key = std::tuple(get_height(cell), distance, -get_position_rank(surface_.tie_break, u, v));
        if (distance > radius || key >= best_key || !is_stream_bed(cell)) continue;
        if (auto cells = trace_extension(end, cell); !cells.empty()) {
          extension = std::move(cells);
          best_key = key;
        }
      }
    }
    return extension;
  }

  void burn_chain(std::vector<LineCell> chain, Cuts& cuts) const {
    const auto back_extension = find_extension(chain);
    std::ranges::reverse(chain);
    chain.append_range(find_extension(chain));
    std::ranges::reverse(chain);
    chain.append_range(back_extension);
    const auto get_end_key = [&](LineCell cell) {
      return std::pair(get_local_minimum(cell), -get_position_rank(surface_.tie_break, cell.x, cell.y));
    };
    if (get_end_key(chain.front()) < get_end_key(chain.back())) std::ranges::reverse(chain);

    std::vector<float> ground;
    std::vector<float> minima;
    for (const LineCell cell : chain) {
      ground.push_back(get_height(cell));
      minima.push_back(get_local_minimum(cell));
    }
    const Spacing& spacing = surface_.context.get_spacing(chain.front().x, chain.front().y);
    const auto bed = compute_bed_profile(minima, std::sqrt(spacing.area));
    std::vector<CutCell> path;
    path.reserve(chain.size());
    for (std::size_t i = 0; i < chain.size(); ++i)
      path.push_back({chain[i].x, chain[i].y, std::min(bed[i], minima[i]) - trench_depth});
    cuts.append_path(surface_.context, path, ground, CutSource::burn);
  }

  const Surface& surface_;
  Shape shape_;
  HostView<const float> height_;
  HostView<const std::uint8_t> cover_;
};

}  // namespace

Surface burn_lines(const Surface& surface, const CutSettings& settings, Cuts& cuts) {
  if (settings.burn_lines.empty()) return surface;
  {
    const auto cover = mark_barriers(surface, settings.barrier_lines);
    const LineBurner burner(surface, cover);
    for (const auto& line : merge_lines(settings.burn_lines)) burner.burn_line(line, cuts);
  }
  Surface burned = surface;
  burned.height = apply_cuts(surface.context, surface.height, cuts);
  return burned;
}

}  // namespace thalweg
