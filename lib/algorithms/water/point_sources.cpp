#include "algorithms/water/point_sources.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace thalweg {

double get_inflow_rate(const GridContext& context, const Inflow& inflow) {
  const Spacing& spacing = context.get_spacing(inflow.cell[0], inflow.cell[1]);
  const double rise_rate = inflow.discharge.get_max_value() / spacing.area;
  return std::cbrt(overland_courant * gravity * rise_rate * std::pow(get_wavenumber(spacing), 2));
}

PointSources::PointSources(const OverlandScheme& scheme, std::vector<Inflow> inflows,
                           const std::vector<Culvert>& culverts)
    : inflows_(std::move(inflows)),
      culvert_kernel_(scheme.get_kernel("update_culverts")),
      source_kernel_(scheme.get_kernel("add_point_sources")) {
  std::vector<CellCoordinates> terminals;
  terminals.reserve(inflows_.size());
  for (const Inflow& inflow : inflows_) terminals.push_back(inflow.cell);
  const auto append_mouth = [&](const Culvert::Mouth& mouth) {
    if (mouth.cells.empty()) throw std::invalid_argument("a culvert's mouth has no cell");
    const auto first = static_cast<std::int32_t>(terminals.size());
    terminals.append_range(mouth.cells);
    return CulvertEnd{first, static_cast<std::int32_t>(terminals.size()), mouth.invert};
  };
  std::vector<CulvertLink> links;
  links.reserve(culverts.size());
  for (const auto& [inlet, outlet, barrels] : culverts)
    links.push_back({append_mouth(inlet), append_mouth(outlet), barrels});

  // Terminals that share a cell are gathered by one work-item.
  std::vector<std::int32_t> order(terminals.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int32_t terminal) { return terminals[terminal]; });
  std::vector<SourceCell> cells;
  const auto bed = scheme.bed.map_for_reading();
  for (std::int32_t i = 0; i < std::ssize(order); ++i) {
    const auto [x, y] = terminals[order[i]];
    if (std::isnan(bed[scheme.context.shape().get_index(x, y)]))
      throw std::invalid_argument("an inflow or a culvert lies in a cell that holds no water");
    if (i == 0 || terminals[order[i - 1]] != terminals[order[i]]) cells.push_back({x, y, i, i, 0});
    SourceCell& cell = cells.back();
    ++cell.last;
    if (order[i] < std::ssize(inflows_))
      cell.min_rate =
          std::max(cell.min_rate, static_cast<float>(get_inflow_rate(scheme.context, inflows_[order[i]])));
  }

  const Device& device = scheme.context.device();
  terminals_ = {device, terminals};
  discharges_ = {device, terminals.size()};
  terminal_order_ = {device, order};
  cells_ = {device, cells};
  links_ = {device, links};
  flows_ = {device, std::vector<CulvertFlow>(links.size())};
}

void PointSources::start_cycle(double start, double end) const {
  std::vector<float> discharges;
  discharges.reserve(inflows_.size());
  for (const Inflow& inflow : inflows_)
    discharges.push_back(static_cast<float>(inflow.discharge.integrate(start, end) / (end - start)));
  discharges_.write(discharges);
}

void PointSources::apply(const OverlandScheme& scheme) const {
  scheme.launch_over_list(culvert_kernel_, links_.size(), links_, terminals_, scheme.bed, scheme.depth,
                          flows_, discharges_);
  scheme.launch_over_list(source_kernel_, cells_.size(), cells_, terminal_order_, discharges_, scheme.bed,
                          scheme.depth, scheme.faces, scheme.next_faces, scheme.carry,
                          scheme.schedule.rates());
}

double PointSources::sum_inflow_volume(double time) const {
  double volume = 0;
  for (const Inflow& inflow : inflows_) volume += inflow.discharge.integrate(0, time);
  return volume;
}

}  // namespace thalweg
