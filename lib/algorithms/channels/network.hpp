#pragma once

#include "algorithms/channels/tracing.hpp"
#include "algorithms/landscape_program.hpp"

namespace thalweg {

/// The bits of the `channel-flags` product.
namespace channel_flag {
constexpr std::uint8_t channel = 1;
constexpr std::uint8_t head = 2;
constexpr std::uint8_t tail = 4;
constexpr std::uint8_t confluence = 8;
constexpr std::uint8_t major_inflow = 16;  ///< The last cell above a confluence, on its longest branch.
constexpr std::uint8_t minor_inflow = 32;
constexpr std::uint8_t water = 64;  ///< On a lake or a wide river.
}  // namespace channel_flag

/// The ChannelCell::left_bank of a lake's branch that lies, with both its banks, left of the main stem.
constexpr std::uint8_t all_left = 0xff;

struct ChannelCell : ChannelLink {
  std::uint8_t flags = channel_flag::channel;
  std::uint8_t left_bank = 0;      ///< 1 << k for each neighbour on the left, looking downstream.
  std::int32_t reach = 0;          ///< The index in Network::reaches.
  std::int32_t water_body_id = 0;  ///< 0 on land.
  float level = 0;                 ///< Metres; it never rises downstream.
  float flow_area = 0;             ///< Square metres from the sweep, which may split a river between cells.
  Vertex position;                 ///< The cell's vertex on the smoothed line, which lies inside the cell.
  double step_length = 0;          ///< Metres along that line to the next cell, or to the outlet.
  double head_distance = 0;        ///< Metres down the network from the farthest head.
};

/// The cells [first, last), from a head, a confluence or a shore to just above the next confluence or shore.
/// Its id is its index plus 1.
struct Reach {
  std::int32_t first = 0;
  std::int32_t last = 0;
  std::int32_t downstream = -1;  ///< The index of the next reach, or -1 at an outlet.
  /// The index of the reach whose basin holds the cells that drain to this one: its own, except that all
  /// reaches of a lake use the last of them.
  std::int32_t basin = 0;
  std::int32_t strahler = 1;
  std::int32_t shreve = 1;
  std::int32_t hack = 1;
  Vertex end;  ///< The first point of the reach downstream, or where flow leaves the last cell.
  float end_level = 0;
  double length = 0;
  double outlet_distance = 0;  ///< Metres from `end` to the outlet.
};

/// A lookup table for kernels: entry i + 1 is `value(i)` for each i below `count`, and entry 0 is zero.
template <class T, class Function>
Buffer<T> make_lookup_table(const GridContext& context, std::size_t count, const Function& value) {
  Buffer<T> values(context.device(), count + 1);
  const auto entries = values.map_for_overwrite();
  parallel_for_each(std::ssize(entries), [&](std::size_t i) { entries[i] = i == 0 ? T{} : value(i - 1); });
  return values;
}

/// A forest of reaches, each listed after the one that it flows into.
struct Network {
  GridContext context;
  SpillableVector<ChannelCell> cells;
  SpillableVector<Reach> reaches;
  WaterBodies water;

  /// A make_lookup_table() of `value(i)` for each channel cell i.
  template <class T, class Function>
  [[nodiscard]] Buffer<T> make_table(const Function& value) const {
    return make_lookup_table<T>(context, cells.size(), value);
  }
  /// Sets each channel cell i of a grid to `value(i)`.
  template <class T, class Function>
  void draw(const Grid<T>& grid, const Function& value) const {
    scatter_cells(
        context, landscape_program, grid, cells.size(), [&](std::size_t i) { return cells[i].cell; }, value);
  }
};

/// Traces the channels, splits them into reaches, smooths them and computes their stream orders. Reaches
/// longer than `segment_length` metres are cut into equal parts.
Network build_network(const Drainage& drainage, const Accumulation& accumulation, const TraceRequest& request,
                      std::optional<double> segment_length = {});

}  // namespace thalweg
