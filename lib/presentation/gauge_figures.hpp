#pragma once

// The sections of report.html on gauges. Each is empty without gauges, and `duration` is in seconds.

#include <string>

#include "presentation/annotated_map.hpp"
#include "presentation/gauge_records.hpp"

namespace thalweg {

void mark_gauges(const GaugeRecords& records, MapAnnotations& annotations);

/// The series of `records` are discharge, depth, speed and level.
std::string render_hydrograph_section(const GaugeRecords& records, double duration);

/// The series of `records` is the surface's height. Waves at different gauges would hide each other, so each
/// gauge has a chart, and all have the same axes.
std::string render_wave_gauge_section(const GaugeRecords& records, double duration);

}  // namespace thalweg
