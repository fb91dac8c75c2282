#include "algorithms/channels/rasters.hpp"

#include <limits>

#include "algorithms/fields/fields.hpp"
#include "algorithms/landscape_program.hpp"

namespace thalweg {
namespace {

template <class T, class Function>
Grid<T> draw_network_cells(const Network& network, T background, const Function& value) {
  auto grid = network.context.make_grid(background);
  network.draw(grid, [&](std::size_t i) { return value(network.cells[i]); });
  return grid;
}

template <class Function>
Grid<std::uint8_t> draw_bytes(const Network& network, const FlowField& field, const Function& value) {
  auto grid = draw_network_cells<std::uint8_t>(network, 0, value);
  for_each_cell(network.context, landscape_kernel("mask_nodata_bytes"), field.flow, read_write(grid));
  return grid;
}

}  // namespace

Grid<std::uint8_t> draw_orders(const Network& network, const FlowField& field) {
  return draw_bytes(network, field,
                    [&](const ChannelCell& cell) { return network.reaches[cell.reach].strahler; });
}

Grid<std::uint8_t> draw_flags(const Network& network, const FlowField& field) {
  return draw_bytes(network, field, [](const ChannelCell& cell) { return cell.flags; });
}

Grid<float> draw_channel_values(const Network& network, const FlowField& field,
                                const std::function<double(std::size_t)>& get_value) {
  const auto grid = network.context.make_grid(std::numeric_limits<float>::quiet_NaN());
  network.draw(grid, get_value);
  return mask_nodata(field, grid);
}

Grid<float> draw_lengths(const Network& network, const FlowField& field) {
  return draw_channel_values(network, field, [&](std::size_t i) { return network.cells[i].head_distance; });
}

Grid<std::uint8_t> draw_links(const Network& network, const FlowField& field) {
  // For a sink, 1 << direction does not fit in a byte, so its code is 0.
  return compute_grid<std::uint8_t>(
      network.context, landscape_kernel("compute_d8_links"), field.flow, field.receivers,
      draw_network_cells<std::uint8_t>(network, 0,
                                       [](const ChannelCell& cell) { return 1 << cell.direction; }));
}

}  // namespace thalweg
