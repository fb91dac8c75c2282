#pragma once

#include <string>
#include <vector>

#include "presentation/chart.hpp"
#include "presentation/finished_map.hpp"

namespace thalweg {

/// One field of one gauge through time. The x of each point is its time in seconds.
struct GaugeSeries {
  std::vector<ChartPoint> points;  ///< At most 400, which include every local extreme that a chart resolves.
  ChartPoint minimum{NAN, NAN};
  ChartPoint maximum{NAN, NAN};  ///< The earliest, if there are several.
};

struct GaugeRecord {
  std::string number;
  std::string name;                  ///< The user's text, not escaped. May be empty.
  std::array<double, 2> position{};  ///< In the DEM's CRS.
  std::vector<GaugeSeries> series;   ///< One for each requested field.
};

struct GaugeRecords {
  std::vector<GaugeRecord> gauges;  ///< The first 50.
  std::int64_t total_count = 0;
};

/// Reads `field_names` from the layer `gauges` of the product `product_name`, if the map has it. Memory does
/// not grow with the number of rows. `duration` is in seconds.
GaugeRecords read_gauge_records(const FinishedMap& map, const std::string& product_name,
                                const std::vector<std::string>& field_names, double duration);

}  // namespace thalweg
