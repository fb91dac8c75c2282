#include "algorithms/water/overland.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "algorithms/water/edges.hpp"

namespace thalweg {
namespace {

/// The fastest block keeps its step while its rate grows by less than this factor in a cycle.
constexpr double rate_margin = 1.03;
/// On dry ground, this wave speed in m/s sets the time step: 2 s on cells of 1 m.
constexpr double min_wave_speed = 0.32;
/// The maximum rain in one step, in metres.
constexpr double max_rain_per_step = 1e-3;

OverlandScheme create_scheme(const Terrain& terrain, const Grid<float>& surface, OverlandInputs& inputs) {
  if (auto& [scale, pattern] = inputs.soil.conductivity; scale > 0)
    pattern = set_in_holes(terrain, surface, pattern, 0);
  if (auto& [scale, pattern] = inputs.manning; !pattern.empty())
    pattern =
        set_in_holes(terrain, surface, pattern, static_cast<float>(OverlandInputs{}.manning.scale / scale));
  double rate = 0;
  for (const Inflow& inflow : inputs.inflows) rate = std::max(rate, get_inflow_rate(terrain.context, inflow));
  return {{terrain.context, mask_solid_cells(terrain.context, surface, inputs.solid)},
          inputs.initial_depth,
          inputs.manning,
          inputs.soil,
          rate};
}

}  // namespace

double WaterBalance::get_relative_error() const {
  const double input = initial + rain + inflow + boundary_inflow;
  return input > 0 ? (stored + outflow + infiltration - input) / input : 0;
}

OverlandSolver::OverlandSolver(const Terrain& terrain, OverlandInputs inputs)
    : OverlandSolver(terrain, fill_nodata_holes(terrain), inputs) {}

OverlandSolver::OverlandSolver(const Terrain& terrain, const Grid<float>& surface, OverlandInputs& inputs)
    : Solver(terrain.context),
      scheme_(create_scheme(terrain, surface, inputs)),
      rain_(terrain, scheme_, std::move(inputs.rain)),
      boundaries_(scheme_, surface, std::move(inputs.boundaries), inputs.inflows),
      sources_(scheme_, std::move(inputs.inflows), inputs.culverts),
      arrival_depth_(static_cast<float>(inputs.arrival_depth)),
      max_step_ratio_(inputs.max_step_ratio) {
  if (inputs.track_speed) max_flow_.speed = context().make_grid(0.0F);
  if (inputs.track_discharge) max_flow_.discharge = context().make_grid(0.0F);
  if (inputs.track_hazard) max_flow_.hazard = context().make_grid(0.0F);
  if (inputs.arrival_depth > 0) arrival_ = context().make_grid<float>(NAN);
}

void OverlandSolver::start_cycle(double end) {
  const double start = get_time();
  const double min_rate =
      std::max(min_wave_speed * max_wavenumber_, overland_courant * rain_.get_max_rate() / max_rain_per_step);
  const double max_rate = std::max(scheme_.schedule.get_max_rate(), min_rate);
  const auto step_count = static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::min<double>(max_rate / min_rate, max_step_ratio_))));
  const double max_seconds = step_count * overland_courant / (rate_margin * max_rate);
  // The first division checks the step limit for the whole run.
  double cycle_end = divide_time(end, max_seconds, step_count);
  if (const double rain_end = rain_.get_max_interval_end(); rain_end < end)
    cycle_end = divide_time(rain_end, max_seconds, step_count);
  scheme_.schedule.start_cycle(start, cycle_end, min_rate);
  rain_rate_ = rain_.advance(start, cycle_end);
  boundaries_.start_cycle(start, cycle_end);
  sources_.start_cycle(start, cycle_end);
}

double OverlandSolver::advance(double end) {
  if (scheme_.schedule.is_synchronised()) start_cycle(end);
  scheme_.schedule.start_step();
  scheme_.update_momentum();
  sources_.apply(scheme_);
  boundaries_.apply(scheme_);
  scheme_.update_depths(rain_rate_);
  if (!max_flow_.speed.empty() || !max_flow_.discharge.empty() || !max_flow_.hazard.empty() ||
      !arrival_.empty())
    observe_flow(max_flow_, arrival_);
  const double time = scheme_.schedule.finish_step();
  if (std::isnan(time)) throw_unstable();
  return time;
}

void OverlandSolver::observe_flow(const Flow& flow, const Grid<float>& arrival) const {
  const BlockSchedule& schedule = scheme_.schedule;
  observe_kernel_(schedule.get_launch(), context().shape(), context().spacings(), schedule.frame(),
                  schedule.blocks(), schedule.steps(), scheme_.depth, scheme_.rise_rate, scheme_.faces,
                  static_cast<float>(schedule.get_cycle_start()), arrival_depth_, flow.speed, flow.discharge,
                  flow.hazard, arrival);
}

OverlandSolver::Flow OverlandSolver::compute_flow() const {
  Flow flow{context().make_grid(0.0F), context().make_grid(0.0F)};
  observe_flow(flow, {});
  return flow;
}

float OverlandSolver::get_cycle_seconds(double time) const {
  return static_cast<float>(time - scheme_.schedule.get_cycle_start());
}

Grid<float> OverlandSolver::interpolate_level(double time) const {
  return compute_grid<float>(context(), scheme_.program.kernel("interpolate_depths"),
                             scheme_.schedule.frame(), scheme_.schedule.steps(), scheme_.depth,
                             scheme_.rise_rate, get_cycle_seconds(time));
}

std::vector<float> OverlandSolver::interpolate_gauge_levels(double time,
                                                            const Buffer<CellCoordinates>& gauges) const {
  const Buffer<float> depths(context().device(), gauges.size());
  scheme_.launch_over_list(scheme_.get_kernel("interpolate_gauge_depths"), gauges.size(), gauges,
                           scheme_.depth, scheme_.rise_rate, get_cycle_seconds(time), depths);
  return depths.read();
}

WaterBalance OverlandSolver::compute_balance() const {
  const auto [rain, rain_loss] = rain_.sum_volumes();
  const auto [boundary_inflow, outflow] = boundaries_.sum_volumes();
  return {.initial = initial_volume_,
          .rain = rain,
          .inflow = sources_.sum_inflow_volume(get_time()),
          .boundary_inflow = boundary_inflow,
          .infiltration = rain_loss + scheme_.sum_infiltrated_volume(),
          .outflow = outflow,
          .stored = scheme_.sum_stored_volume()};
}

}  // namespace thalweg
