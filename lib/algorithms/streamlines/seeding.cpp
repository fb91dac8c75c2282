#include "algorithms/streamlines/seeding.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "platform/parallel.hpp"

namespace thalweg {
namespace {

/// Records the proximity to the lines accepted so far, in square bins that are a fraction of the separation
/// wide.
class OccupancyGrid {
 public:
  enum Proximity : std::uint8_t { free, blocks_seeds, blocks_lines };

  OccupancyGrid(const GridContext& context, double separation) : context_(context) {
    const Spacing& cell = context.get_central_spacing();
    const double bin = std::max(separation / 10, 0.5 * std::max(cell.dx, cell.dy));
    scale_x_ = cell.dx / bin;
    scale_y_ = cell.dy / bin;
    const double radius = separation / bin;
    margin_ = static_cast<int>(radius) + 1;
    width_ = static_cast<std::size_t>(context.shape().column_count * scale_x_) + 2 * margin_ + 1;
    bins_ = context.make_vector<Proximity>(
        width_ * (static_cast<std::size_t>(context.shape().row_count * scale_y_) + 2 * margin_ + 1));
    for (int j = -margin_; j <= margin_; ++j) {
      for (int i = -margin_; i <= margin_; ++i) {
        const double distance = std::hypot(i, j) / radius;
        stencil_.push_back(distance < 0.5 ? blocks_lines : distance < 1 ? blocks_seeds : free);
      }
    }
  }

  [[nodiscard]] Proximity get_proximity(const LinePoint& point) const {
    return bins_[get_corner_index(point) + margin_ * (width_ + 1)];
  }

  void add_line(const Line& line) {
    const std::size_t side = 2 * margin_ + 1;
    std::size_t previous = bins_.size();
    for (const LinePoint& vertex : line.vertices) {
      const std::size_t corner = get_corner_index(vertex);
      if (corner == std::exchange(previous, corner)) continue;
      for (std::size_t j = 0; j < side; ++j) {
        const auto row = bins_.subspan(corner + j * width_, side);
        for (std::size_t i = 0; i < side; ++i) row[i] = std::max(row[i], stencil_[j * side + i]);
      }
    }
  }

  /// Truncates `line` before its first vertex that is too close to another line.
  void truncate_line(Line& line) const {
    auto& vertices = line.vertices;
    const auto first_blocked = std::ranges::find(
        vertices, blocks_lines, [&](const LinePoint& point) { return get_proximity(point); });
    if (first_blocked == vertices.end()) return;
    vertices.erase(std::max(first_blocked, vertices.begin() + 1), vertices.end());
    line.termination = TERMINATION_OTHER_LINE;
    line.length = 0;
    for (std::size_t i = 1; i < vertices.size(); ++i) {
      const LinePoint& from = vertices[i - 1];
      line.length +=
          context_.get_distance(std::min(static_cast<int>(from.x), context_.shape().column_count - 1),
                                std::min(static_cast<int>(from.y), context_.shape().row_count - 1),
                                vertices[i].x - from.x, vertices[i].y - from.y);
    }
  }

  /// Returns `base_cells` plus the cells at whose centre truncate_line() would end a line, to save tracing
  /// past them.
  [[nodiscard]] Grid<std::uint8_t> make_stop_cells(const Grid<std::uint8_t>& base_cells) const {
    const Shape& shape = context_.shape();
    auto grid = context_.make_grid<std::uint8_t>(0);
    grid.copy_from(base_cells);
    const auto cells = grid.map_for_update();
    parallel_for_each(shape.row_count, [&](std::int64_t row) {
      const auto y = static_cast<int>(row);
      for (int x = 0; x < shape.column_count; ++x) {
        if (get_proximity({x + 0.5, y + 0.5}) == blocks_lines) cells[shape.get_index(x, y)] = 1;
      }
    });
    return grid;
  }

 private:
  /// Returns the index of the first bin of the square centred on `point`.
  [[nodiscard]] std::size_t get_corner_index(const LinePoint& point) const {
    return static_cast<std::size_t>(point.y * scale_y_) * width_ +
           static_cast<std::size_t>(point.x * scale_x_);
  }

  GridContext context_;
  double scale_x_;
  double scale_y_;
  int margin_;
  std::size_t width_;
  SpillableVector<Proximity> bins_;
  std::vector<Proximity> stencil_;
};

double get_longer_side(const Shape& shape, const Spacing& cell) {
  return std::max(shape.column_count * double{cell.dx}, shape.row_count * double{cell.dy});
}

}  // namespace

SeedGrid::SeedGrid(const Shape& shape, const Spacing& cell, double spacing)
    : step_x_(spacing / cell.dx),
      step_y_(spacing / cell.dy),
      columns_(std::max(1.0, std::round(shape.column_count / step_x_))),
      rows_(std::max(1.0, std::round(shape.row_count / step_y_))),
      first_{(shape.column_count - (columns_ - 1) * step_x_) / 2,
             (shape.row_count - (rows_ - 1) * step_y_) / 2} {}

LinePoint SeedGrid::operator[](std::size_t index) const {
  const std::size_t row = index / static_cast<std::size_t>(columns_);
  const std::size_t column = index % static_cast<std::size_t>(columns_);
  return {first_.x + static_cast<double>(column) * step_x_, first_.y + static_cast<double>(row) * step_y_};
}

double get_min_separation(const Spacing& cell) { return 3.0 * std::max(cell.dx, cell.dy); }

double get_default_separation(const Shape& shape, const Spacing& cell) {
  return std::max(get_longer_side(shape, cell) / 100, get_min_separation(cell));
}

void trace_evenly_spaced(const TracingField& downhill_field, const TracingField& uphill_field,
                         double separation, const LineSettings& settings,
                         const std::function<void(const Line&, const Line&)>& emit,
                         const Progress& progress) {
  const GridContext& context = downhill_field.field.context;
  const Spacing& cell = context.get_central_spacing();
  separation = std::min(separation, 2 * get_longer_side(context.shape(), cell));
  // Short lines clutter a map, so they are dropped unless the map is too narrow for longer ones.
  const double width =
      std::min(context.shape().column_count * double{cell.dx}, context.shape().row_count * double{cell.dy});
  const double min_length = std::min({separation, width / 4, settings.max_length.value_or(width)});
  const auto level = downhill_field.height.map_for_reading();
  OccupancyGrid occupancy(context, separation);

  // Seeds go from sparse to dense, so that long lines come first and later seeds fill the gaps.
  constexpr std::array spacing_factors{16.0, 8.0, 4.0, 2.0, 1.0, 0.5, 0.3};
  for (std::size_t round = 0; round < spacing_factors.size(); ++round) {
    const SeedGrid grid(context.shape(), cell, spacing_factors.at(round) * separation);
    const auto count = static_cast<std::size_t>(grid.count());
    LineSettings downhill = settings;
    LineSettings uphill = settings;
    uphill.stop_cells = occupancy.make_stop_cells({});
    downhill.stop_cells =
        settings.stop_cells.empty() ? uphill.stop_cells : occupancy.make_stop_cells(settings.stop_cells);

    for (std::size_t next = 0; next < count;) {
      const double fraction =
          (static_cast<double>(round) + static_cast<double>(next) / grid.count()) / spacing_factors.size();
      const Progress check_cancelled = make_subrange_progress(progress, fraction, fraction);
      std::vector<LinePoint> seeds;
      for (; next < count && seeds.size() < seed_batch_size; ++next) {
        if (occupancy.get_proximity(grid[next]) == OccupancyGrid::free) seeds.push_back(grid[next]);
      }
      Lines downhill_lines(downhill_field, level, seeds, downhill, check_cancelled);
      Lines uphill_lines(uphill_field, level, seeds, uphill, check_cancelled);
      for (std::size_t i = 0; i < seeds.size(); ++i) {
        if (!downhill_lines.starts_on_land(i) || occupancy.get_proximity(seeds[i]) != OccupancyGrid::free)
          continue;
        std::array halves{uphill_lines.get_line(i), downhill_lines.get_line(i)};
        for (Line& half : halves) occupancy.truncate_line(half);
        if (halves[0].length + halves[1].length < min_length) continue;
        for (const Line& half : halves) occupancy.add_line(half);
        emit(halves[0], halves[1]);
      }
    }
  }
}

}  // namespace thalweg
