#pragma once

#include <optional>
#include <span>
#include <vector>

#include "algorithms/drainage/cuts.hpp"
#include "algorithms/drainage/water_bodies.hpp"
#include "algorithms/water/point_sources.hpp"

namespace thalweg {

/// Fits culverts to the terrain. The first cell of each mouth is the one in the channel's bed.
class CulvertFitter {
 public:
  /// `surface` has heights in enclosed nodata. `bed` is the same, with NaN in solid cells. All the arguments
  /// must outlive the fitter.
  CulvertFitter(const Terrain& surface, const Grid<float>& bed, const WaterBodies& water);

  /// Returns a culvert of known size between two cells, with its inverts on the ground. Returns nothing if an
  /// end has no open ground nearby.
  [[nodiscard]] std::optional<Culvert> fit_culvert(CellCoordinates inlet, CellCoordinates outlet,
                                                   const CulvertBarrels& barrels) const;

  /// Returns a box culvert for the cut along `path`, which drains `catchment_area` square metres. Returns
  /// nothing if water can pass without one.
  [[nodiscard]] std::optional<Culvert> fit_crossing(std::span<const CutCell> path,
                                                    double catchment_area) const;

 private:
  struct SectionLine {
    CellCoordinates centre;
    Vertex across;  ///< A step of one metre, in columns and rows.
  };
  struct WetSection {
    double width = 0;
    double area = 0;
  };
  struct ChannelSize {
    double bed_width = 0;
    double bankfull_area = 0;
  };

  [[nodiscard]] float get_height(CellCoordinates cell) const;
  [[nodiscard]] bool is_open(CellCoordinates cell) const;
  [[nodiscard]] double get_distance(CellCoordinates from, CellCoordinates to) const;
  /// Converts a distance to cover at least `min_cell_count` cells, and a bounded number of very small ones.
  [[nodiscard]] double clamp_radius(CellCoordinates cell, double metres, double min_cell_count) const;
  [[nodiscard]] float get_invert(CellCoordinates cell) const;

  [[nodiscard]] std::optional<CellCoordinates> find_channel_cell(CellCoordinates end,
                                                                 CellCoordinates far_end) const;
  [[nodiscard]] Culvert::Mouth create_mouth(CellCoordinates cell, CellCoordinates far_cell,
                                            const CulvertBarrels& barrels) const;
  [[nodiscard]] bool has_surface_route(std::span<const CutCell> path, CellCoordinates inlet,
                                       CellCoordinates outlet) const;
  [[nodiscard]] WetSection measure_section(const SectionLine& line, double level) const;
  [[nodiscard]] double measure_bed_width(const SectionLine& line, double invert, double bank_height) const;
  [[nodiscard]] double measure_bankfull_area(const SectionLine& line, double invert,
                                             double bank_height) const;
  [[nodiscard]] ChannelSize measure_channel(CellCoordinates cell, CellCoordinates far_cell,
                                            double bank_height) const;

  const GridContext& context_;
  HostView<const float> surface_;
  HostView<const float> bed_;
  const WaterBodies& water_;
};

}  // namespace thalweg
