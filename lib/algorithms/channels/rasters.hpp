#pragma once

#include <functional>

#include "algorithms/channels/network.hpp"

namespace thalweg {

// Byte rasters hold 255 where the DEM has no data.

/// Strahler order; 0 off the network.
Grid<std::uint8_t> draw_orders(const Network& network, const FlowField& field);

/// The bits of channel_flag.
Grid<std::uint8_t> draw_flags(const Network& network, const FlowField& field);

/// `get_value(i)` at each channel cell i; NaN off the network.
Grid<float> draw_channel_values(const Network& network, const FlowField& field,
                                const std::function<double(std::size_t)>& get_value);

/// Metres from the dominant head; NaN off the network.
Grid<float> draw_lengths(const Network& network, const FlowField& field);

/// The next cell downstream of every cell, in ESRI's D8 codes; 0 where flow ends.
Grid<std::uint8_t> draw_links(const Network& network, const FlowField& field);

}  // namespace thalweg
