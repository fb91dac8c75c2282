#include "algorithms/channels/distributaries.hpp"

#include <algorithm>
#include <bit>

#include "algorithms/drainage/flow.h"
#include "grid/cell_set.hpp"
#include "grid/neighbours.hpp"
#include "platform/parallel.hpp"

namespace thalweg {
namespace {

class DistributaryFinder {
 public:
  DistributaryFinder(const FlowField& field, const Accumulation& accumulation, float min_area)
      : shape_(field.context.shape()),
        cell_area_(field.context.get_central_spacing().area),
        donors_(field.donors.map_for_reading()),
        directions_(accumulation.main_outflow.map_for_reading()),
        areas_(accumulation.area.map_for_reading()),
        min_area_(min_area) {}

  /// Whether no other seed's main outflow enters `cell`, and its area comes from a seed's minor outflow.
  [[nodiscard]] bool starts_distributary(CellIndex cell) const {
    if (get_max_main_inflow(cell) >= min_area_) return false;
    // Several minor outflows, each below `min_area_`, may have merged.
    constexpr float min_share = 0.25F;
    for (auto donor = find_supplier(cell); donor >= 0 && areas_[donor] >= min_share * min_area_;
         donor = find_supplier(donor)) {
      if (is_seed(donor)) return true;
    }
    return false;
  }

  /// Inserts the seeds from `cell` downstream into `cells`, until the land beside them adds `min_area_`.
  /// It stops where it joins a larger inflow, so that a river is not followed once for each of its arms.
  void insert_distributary(CellIndex cell, CellSet& cells) const {
    for (double own_area = 0; own_area < min_area_ && is_seed(cell);) {
      cells.try_insert(cell);
      if (directions_[cell] >= FLAT) return;
      const CellIndex next = get_neighbour_index(shape_, cell, directions_[cell]);
      if (directions_[next] >= SEA || get_max_main_inflow(next) > areas_[cell]) return;
      const CellIndex other_donor = find_largest_donor(next, cell);
      const float gain = areas_[next] - areas_[cell];
      // Beside a seed, only the cell itself is known to be new land.
      own_area += other_donor < 0 || !is_seed(other_donor) ? gain : std::clamp(gain, 0.0F, cell_area_);
      cell = next;
    }
  }

 private:
  [[nodiscard]] bool is_seed(CellIndex cell) const { return areas_[cell] >= min_area_; }

  /// Returns the largest donor whose main outflow enters `cell`, or -1 if there is none.
  [[nodiscard]] CellIndex find_main_donor(CellIndex cell) const {
    CellIndex largest = -1;
    for (unsigned mask = donors_[cell]; mask != 0; mask &= mask - 1) {
      const int k = std::countr_zero(mask);
      const CellIndex donor = get_neighbour_index(shape_, cell, k);
      if (directions_[donor] == get_opposite(k) && (largest < 0 || areas_[donor] > areas_[largest]))
        largest = donor;
    }
    return largest;
  }

  [[nodiscard]] float get_max_main_inflow(CellIndex cell) const {
    const CellIndex donor = find_main_donor(cell);
    return donor < 0 ? 0 : areas_[donor];
  }

  /// Returns the donor that accounts for the area of `cell`, or -1. In sheet flow, the largest donor may be a
  /// neighbour along the contour that gives it very little.
  [[nodiscard]] CellIndex find_supplier(CellIndex cell) const {
    return get_max_main_inflow(cell) >= 0.5F * areas_[cell] ? find_main_donor(cell)
                                                            : find_largest_donor(cell);
  }

  /// Returns -1 if `cell` has no donor other than `excluded_cell`.
  [[nodiscard]] CellIndex find_largest_donor(CellIndex cell, CellIndex excluded_cell = -1) const {
    CellIndex largest = -1;
    for (unsigned mask = donors_[cell]; mask != 0; mask &= mask - 1) {
      const CellIndex donor = get_neighbour_index(shape_, cell, std::countr_zero(mask));
      if (donor != excluded_cell && (largest < 0 || areas_[donor] > areas_[largest])) largest = donor;
    }
    return largest;
  }

  Shape shape_;
  float cell_area_;
  HostView<const std::uint8_t> donors_;
  HostView<const std::uint8_t> directions_;
  HostView<const float> areas_;
  float min_area_;
};

}  // namespace

void erase_distributary_seeds(const FlowField& field, const Accumulation& accumulation, double min_area,
                              SpillableVector<CellIndex>& seed_cells) {
  const DistributaryFinder finder(field, accumulation, static_cast<float>(min_area));
  CellSet distributary_cells(field.context);
  parallel_for_each(std::ssize(seed_cells), [&](std::int64_t i) {
    if (finder.starts_distributary(seed_cells[i]))
      finder.insert_distributary(seed_cells[i], distributary_cells);
  });
  seed_cells.erase_if([&](CellIndex cell) { return distributary_cells.contains(cell); });
}

}  // namespace thalweg
