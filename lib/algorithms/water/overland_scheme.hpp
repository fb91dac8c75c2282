#pragma once

#include "algorithms/water/block_schedule.hpp"

namespace thalweg {

/// Infiltration wherever there is water, at Green-Ampt's rate K (1 + storage / F), where F is the depth that
/// has infiltrated. It is constant without `storage`.
struct Soil {
  ScaledField conductivity;  ///< K, in m/s.
  ScaledField storage;       ///< The suction head times the moisture deficit, in metres.
};

/// The state of overland flow, and its flux scheme for the shallow-water equations:
///
///   du/dt + u . grad u = -g grad(z + h) - g n² |u| u / d^(4/3),   dh/dt = rain - infiltration - div (d u)
///
/// d is the upstream depth above a face's sill. Friction is implicit, and depths stay non-negative.
/// Boundaries and sources act between update_momentum() and update_depths().
struct OverlandScheme {
  /// `ground` is NaN where there can be no water. An empty `initial_depth` is dry, and `min_initial_rate` is
  /// the rate that the sources need.
  OverlandScheme(const Terrain& ground, const Grid<float>& initial_depth, ScaledField roughness,
                 Soil ground_soil, double min_initial_rate);

  void update_momentum() const;
  /// `rain` is in m/s.
  void update_depths(const ScaledField& rain) const;

  [[nodiscard]] Kernel get_kernel(const std::string& name) const {
    return load_kernel(context, program.kernel(name));
  }
  /// Runs a kernel over a list of `count` items. Its first parameters are the shape, the spacings, the frame,
  /// the blocks' steps and that count.
  void launch_over_list(const Kernel& kernel, std::size_t count, const auto&... arguments) const {
    if (count == 0) return;
    kernel({.item_counts = {count, 1},
            .group_size = {context.device().is_cpu() ? 1024U : 64U, 1},
            .group_is_hint = true},
           context.shape(), context.spacings(), schedule.frame(), schedule.steps(), static_cast<int>(count),
           arguments...);
  }
  /// Returns the volume in m³ of `depths`, in the cells that can hold water.
  [[nodiscard]] double sum_volume(const std::function<double(CellIndex)>& depths) const;
  [[nodiscard]] double sum_stored_volume() const;
  [[nodiscard]] double sum_infiltrated_volume() const;

  GridContext context;
  Program program = make_water_program("algorithms/water/overland.cl", get_vector_width(context, 1));
  Grid<float> bed;
  ScaledField manning;
  Soil soil;
  Grid<float> depth;
  Grid<float> max_depth = context.make_grid<float>();
  Grid<float> rise_rate = context.make_grid(0.0F);
  Grid<float> carry = context.make_grid(0.0F);
  BlockSchedule schedule;
  Buffer<float> faces;  ///< In FACE_PLANE_COUNT planes, as is `next_faces`.
  Buffer<float> next_faces;
  Buffer<float> infiltrated;
  Kernel momentum_kernel = get_kernel("update_momentum");
  Kernel depth_kernel = get_kernel("update_depths");
};

/// A sum and its rounding error.
using CompensatedSum = std::array<float, 2>;

inline double to_double(const CompensatedSum& sum) { return static_cast<double>(sum[0]) + sum[1]; }

/// Returns the greatest get_wavenumber() among the cells.
double get_max_wavenumber(const GridContext& context);

/// Returns the greatest value of `grid`, or 0 if that is greater.
double find_max_value(const Grid<float>& grid);

}  // namespace thalweg
