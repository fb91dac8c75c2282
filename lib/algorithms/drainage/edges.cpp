#include "algorithms/drainage/edges.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "algorithms/landscape_program.hpp"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// Metres: the height of a weir or of a river's bank.
constexpr float max_edge_penalty = 3;
/// Flow that is still at the edge after this many steps runs along it, and so is leaving.
constexpr int max_edge_step_count = 16;
/// A cell is in the interior if all cells within this many rows and columns have data.
constexpr int interior_margin = 2;

struct EdgeSurvey {
  int left = std::numeric_limits<int>::max(), right = 0;
  int top = std::numeric_limits<int>::max(), bottom = 0;
  std::int64_t face_count = 0, mask_count = 0, rising_count = 0, falling_count = 0;
  float min_height = HUGE_VALF;

  void add(const EdgeCell& cell) {
    left = std::min(left, cell.x);
    right = std::max(right, cell.x);
    top = std::min(top, cell.y);
    bottom = std::max(bottom, cell.y);
    face_count += cell.face_count;
    mask_count += cell.mask_count;
    rising_count += cell.rising_count;
    falling_count += cell.falling_count;
    min_height = std::min(min_height, cell.height);
  }

  [[nodiscard]] bool is_on_bounding_box(const EdgeCell& cell) const {
    return cell.x == left || cell.x == right || cell.y == top || cell.y == bottom;
  }

  /// The ground rises toward about half of an arbitrary outline, and toward less of a coast. A convex
  /// outline, such as a reprojected tile's, has as many faces as its bounding box, and follows no landform.
  [[nodiscard]] bool is_enclosing() const {
    const std::int64_t box_face_count = 2 * (std::int64_t{right} - left + bottom - top + 2);
    return rising_count > 2 * falling_count && 4 * mask_count > 3 * face_count &&
           20 * face_count > 21 * box_face_count;
  }
};

/// Follows flow from edge cells as if it could not leave the data.
class EdgeWalker {
 public:
  explicit EdgeWalker(const Surface& surface)
      : context_(surface.context), height_(surface.height.map_for_reading()) {}

  /// Whether the flow from `start` reaches the interior, or is on a flat with no exit in reach. Such a flat
  /// drains to a lower cell if it has one, and otherwise to the edge.
  [[nodiscard]] bool can_continue(const EdgeCell& start) const {
    const Shape& shape = context_.shape();
    // A breadth-first search of the current flat, which restarts at each descent.
    std::vector<CellIndex> flat{shape.get_index(start.x, start.y)};
    std::size_t frontier_begin = 0;
    bool has_descended = false;
    for (int step = 0; step < max_edge_step_count; ++step) {
      const std::size_t frontier_end = flat.size();
      const auto receivers = find_receivers(std::span(flat).subspan(frontier_begin));
      if (!receivers.empty()) {
        if (std::ranges::all_of(receivers, [&](CellIndex cell) { return is_interior(cell); })) return true;
        flat = receivers;
        frontier_begin = 0;
        has_descended = true;
        continue;
      }
      for (; frontier_begin < frontier_end; ++frontier_begin) {
        for (int k = 0; k < 8; ++k) {
          const CellIndex neighbour = get_neighbour_index(shape, flat[frontier_begin], k);
          if (height_[neighbour] == height_[flat[frontier_begin]] && !std::ranges::contains(flat, neighbour))
            flat.push_back(neighbour);
        }
      }
      if (flat.size() == frontier_end) return false;
    }
    return !has_descended || std::ranges::any_of(flat, [&](CellIndex cell) { return is_interior(cell); });
  }

 private:
  /// The ends of the steepest downhill steps from any of `cells`. Ties are all kept, so that the result does
  /// not depend on the DEM's orientation.
  [[nodiscard]] std::vector<CellIndex> find_receivers(std::span<const CellIndex> cells) const {
    const Shape& shape = context_.shape();
    std::vector<CellIndex> receivers;
    double max_slope = 0;
    for (const CellIndex cell : cells) {
      for (int k = 0; k < 8; ++k) {
        const CellIndex neighbour = get_neighbour_index(shape, cell, k);
        if (!(height_[neighbour] < height_[cell])) continue;
        const double slope =
            (height_[cell] - height_[neighbour]) /
            context_.get_distance(shape.get_x(cell), shape.get_y(cell), step_x[k], step_y[k]);
        if (slope > max_slope) receivers.clear();
        max_slope = std::max(max_slope, slope);
        if (slope == max_slope && !std::ranges::contains(receivers, neighbour))
          receivers.push_back(neighbour);
      }
    }
    return receivers;
  }

  [[nodiscard]] bool is_interior(CellIndex cell) const {
    const Shape& shape = context_.shape();
    const int centre_x = shape.get_x(cell);
    const int centre_y = shape.get_y(cell);
    for (int y = centre_y - interior_margin; y <= centre_y + interior_margin; ++y) {
      for (int x = centre_x - interior_margin; x <= centre_x + interior_margin; ++x) {
        if (!shape.contains(x, y) || std::isnan(height_[shape.get_index(x, y)])) return false;
      }
    }
    return true;
  }

  const GridContext& context_;
  HostView<const float> height_;
};

}  // namespace

EdgeRules choose_edge_rules(const Surface& surface) {
  auto cells = collect_items<EdgeCell>(surface.context, landscape_kernel("list_edge_cells"), surface.height,
                                       surface.cover);
  EdgeSurvey survey;
  for (const EdgeCell& cell : cells) survey.add(cell);
  if (std::ranges::all_of(cells, [&](const EdgeCell& cell) { return survey.is_on_bounding_box(cell); }))
    return {};

  cells.erase_if([](const EdgeCell& cell) { return cell.falling_count == 0; });
  if (survey.is_enclosing()) return {std::move(cells), {survey.min_height, max_edge_penalty}};
  const EdgeWalker walker(surface);
  const auto can_continue = surface.context.generate_vector(
      cells.size(), [&](std::size_t i) { return walker.can_continue(cells[i]); });
  auto closed_cells = surface.context.make_vector<EdgeCell>();
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (can_continue[i]) closed_cells.push_back(cells[i]);
  }
  return {std::move(closed_cells), {survey.min_height, 0}};
}

}  // namespace thalweg
