#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "algorithms/drainage/breach.h"
#include "algorithms/drainage/line_cells.hpp"
#include "algorithms/drainage/surface.hpp"

namespace thalweg {

/// How well the ground around a cut fits a culvert or a bridge.
enum class CulvertEvidence : std::uint8_t {
  none,
  bank,    ///< A steep bank holds the pond back.
  valley,  ///< The bank also interrupts a valley, which the cut joins again.
};

/// The cell `step` steps along a cut.
inline LineCell get_cut_cell(const BreachCut& cut, int step) {
  return {cut.x + get_ray_offset(cut.direction_x, step), cut.y + get_ray_offset(cut.direction_y, step)};
}

/// Classifies the ground around candidate cuts. Its methods are thread-safe.
class BankClassifier {
 public:
  explicit BankClassifier(const Surface& surface);

  /// For a cut from a pit on dry ground.
  [[nodiscard]] CulvertEvidence classify_pond_cut(const BreachCut& cut) const;
  /// Whether a cut from a water body crosses a causeway to other water, or a road to the body's outlet
  /// stream.
  [[nodiscard]] bool is_water_crossing(const BreachCut& cut) const;

  /// NaN outside the data.
  [[nodiscard]] float get_height(LineCell cell) const;
  [[nodiscard]] std::uint8_t get_cover(LineCell cell) const {
    return cover_[shape_.get_index(cell.x, cell.y)];
  }

 private:
  struct Offset;

  [[nodiscard]] Offset get_step_offset(const BreachCut& cut) const;
  [[nodiscard]] float sample_height(LineCell origin, const Offset& offset) const;
  [[nodiscard]] bool has_steep_faces(const BreachCut& cut, double slope) const;
  [[nodiscard]] bool is_earthwork(const BreachCut& cut) const;
  [[nodiscard]] bool has_surrounding_rim(const BreachCut& cut) const;
  [[nodiscard]] bool has_valley(const BreachCut& cut, bool is_downstream) const;
  [[nodiscard]] bool has_elongated_pond(const BreachCut& cut) const;
  [[nodiscard]] std::optional<std::vector<Offset>> flood_from_start(const BreachCut& cut, float level,
                                                                    int step_count) const;
  [[nodiscard]] bool is_dead_end(const BreachCut& cut) const;
  [[nodiscard]] bool has_open_bypass(const BreachCut& cut) const;

  GridContext context_;
  Shape shape_;
  HostView<const float> height_;
  HostView<const std::uint8_t> cover_;
};

}  // namespace thalweg
