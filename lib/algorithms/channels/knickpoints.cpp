#include "algorithms/channels/knickpoints.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

#include "algorithms/channels/profile_noise.hpp"

namespace thalweg {
namespace {

/// Normal noise exceeds this many standard deviations in about one of 10^9 cells.
constexpr double min_knickpoint_significance = 6;
/// Path lengths on a grid, and so steepness, are uncertain by about a tenth.
constexpr double min_steepness_ratio = 1.3;
constexpr std::int32_t min_upper_cell_count = 3;

/// The sums for a least-squares line through points (x, z).
struct LineSums {
  double count = 0;
  double x = 0;
  double z = 0;
  double xx = 0;
  double xz = 0;

  void add(double point_x, double point_z) {
    *this = {count + 1, x + point_x, z + point_z, xx + point_x * point_x, xz + point_x * point_z};
  }
  /// The sums with x measured from `origin`.
  [[nodiscard]] LineSums shift(double origin) const {
    return {count, x - count * origin, z, xx - origin * (2 * x - count * origin), xz - origin * z};
  }
};

/// Two lines in the chi plot that meet at a vertex.
struct Hinge {
  double lower_slope = 0;
  double upper_slope = 0;
  double explained_variation = 0;  ///< The sum of the squares of the fitted elevations.

  /// The sums have x measured from the vertex, which only `lower` includes.
  static Hinge fit(const LineSums& lower, const LineSums& upper) {
    const double z = lower.z + upper.z;
    const double vertex =
        (z - lower.x * lower.xz / lower.xx - upper.x * upper.xz / upper.xx) /
        (lower.count + upper.count - lower.x * lower.x / lower.xx - upper.x * upper.x / upper.xx);
    const double lower_slope = (lower.xz - vertex * lower.x) / lower.xx;
    const double upper_slope = (upper.xz - vertex * upper.x) / upper.xx;
    return {lower_slope, upper_slope, vertex * z + lower_slope * lower.xz + upper_slope * upper.xz};
  }
  [[nodiscard]] double get_change() const { return lower_slope - upper_slope; }
};

/// Fits a piecewise linear function to the chi plot of consecutive land cells. Its points are numbered
/// upstream, so point j is channel cell `last - 1 - j`.
class ProfileSegmentation {
 public:
  ProfileSegmentation(const Network& network, const ChannelProfile& profile, std::int32_t first,
                      std::int32_t last)
      : profile_(profile), last_(last) {
    noise_ = std::max(profile.noise.long_range,
                      measure_profile_noise(network, profile.cells, first, last, long_noise_lag));
    // The resolution of Float32 heights.
    noise_ = std::max(
        {noise_, 1e-6, std::abs(profile.cells[first].elevation) * std::numeric_limits<float>::epsilon()});
    for (auto i = last - 1; i >= first; --i) {
      const ProfileCell& cell = profile.cells[i];
      // Pits and obstructions are outliers, which the smoothed profile passes.
      points_.push_back(
          {cell.chi,
           std::clamp<double>(cell.raw_elevation, cell.elevation - 3 * noise_, cell.elevation + 3 * noise_),
           cell.elevation});
    }
    insert_vertices();
    while (erase_weak_vertices()) {
    }
  }

  void append_knickpoints(std::vector<Knickpoint>& knickpoints) const {
    for (auto v = vertices_.size() - 2; v > 0; --v) {
      const Span span = get_span(v);
      const Hinge hinge = fit_hinge(span);
      if (hinge.get_change() <= 0 || span.upper - span.vertex < min_upper_cell_count ||
          !is_abrupt(span, hinge))
        continue;
      const double upper_steepness = std::max(hinge.upper_slope, 0.0);
      knickpoints.push_back({.index = last_ - 1 - span.vertex,
                             .upper_steepness = upper_steepness,
                             .lower_steepness = hinge.lower_slope,
                             .height = (hinge.lower_slope - upper_steepness) *
                                       (points_[span.vertex].chi - points_[span.lower].chi),
                             .significance = get_significance(span, hinge)});
    }
  }

 private:
  struct Point {
    double chi;
    double elevation;
    double smoothed_elevation;
  };
  /// The points of a vertex and of the far ends of its two segments.
  struct Span {
    std::int32_t lower;
    std::int32_t vertex;
    std::int32_t upper;
  };

  [[nodiscard]] Span get_span(std::size_t v) const {
    return {vertices_[v - 1], vertices_[v], vertices_[v + 1]};
  }

  /// Douglas-Peucker on the smoothed profile, with half the tolerance that a vertex must finally exceed.
  void insert_vertices() {
    vertices_ = {0};
    for (std::vector pending{static_cast<std::int32_t>(points_.size()) - 1}; !pending.empty();) {
      const Point& lower = points_[vertices_.back()];
      const Point& upper = points_[pending.back()];
      const double slope = (upper.smoothed_elevation - lower.smoothed_elevation) / (upper.chi - lower.chi);
      double max_deviation = min_knickpoint_significance / 2 * noise_;
      std::int32_t farthest = -1;
      for (auto j = vertices_.back() + 1; j < pending.back(); ++j) {
        const double deviation = std::abs(points_[j].smoothed_elevation - lower.smoothed_elevation -
                                          slope * (points_[j].chi - lower.chi));
        if (deviation <= max_deviation) continue;
        max_deviation = deviation;
        farthest = j;
      }
      if (farthest >= 0) {
        pending.push_back(farthest);
      } else {
        vertices_.push_back(pending.back());
        pending.pop_back();
      }
    }
  }

  [[nodiscard]] Hinge fit_hinge(const Span& span) const {
    const Point& vertex = points_[span.vertex];
    LineSums lower;
    LineSums upper;
    for (auto j = span.lower; j <= span.upper; ++j)
      (j <= span.vertex ? lower : upper)
          .add(points_[j].chi - vertex.chi, points_[j].elevation - vertex.elevation);
    return Hinge::fit(lower, upper);
  }

  /// Returns the point within the span at which a hinge fits best.
  [[nodiscard]] std::int32_t find_best_vertex(const Span& span) const {
    // Each side's x is measured from its far end, so that a short side loses no precision.
    const Point& bottom = points_[span.lower];
    const Point& top = points_[span.upper];
    std::vector<LineSums> upper_sums(span.upper - span.lower + 1);
    for (auto j = span.upper; j > span.lower; --j) {
      LineSums& sums = upper_sums[j - span.lower - 1] = upper_sums[j - span.lower];
      sums.add(points_[j].chi - top.chi, points_[j].elevation - bottom.elevation);
    }
    LineSums lower_sums{.count = 1};
    auto best_vertex = span.vertex;
    double max_variation = 0;
    for (auto j = span.lower + 1; j < span.upper; ++j) {
      const double chi = points_[j].chi;
      lower_sums.add(chi - bottom.chi, points_[j].elevation - bottom.elevation);
      const double variation =
          Hinge::fit(lower_sums.shift(chi - bottom.chi), upper_sums[j - span.lower].shift(chi - top.chi))
              .explained_variation;
      if (variation <= max_variation) continue;
      max_variation = variation;
      best_vertex = j;
    }
    return best_vertex;
  }

  [[nodiscard]] double get_significance(const Span& span, const Hinge& hinge) const {
    const double lower_chi = points_[span.vertex].chi - points_[span.lower].chi;
    const double upper_chi = points_[span.upper].chi - points_[span.vertex].chi;
    // An error of half a cell in a position changes the elevation by half a cell's drop.
    const double cell_drop =
        std::max(0.0, std::min(hinge.lower_slope * lower_chi / (span.vertex - span.lower),
                               hinge.upper_slope * upper_chi / (span.upper - span.vertex)));
    return std::abs(hinge.get_change()) * lower_chi * upper_chi / (lower_chi + upper_chi) /
           std::hypot(noise_, cell_drop / 2);
  }

  /// At least 1 for a vertex that is both significant and a distinct change of steepness.
  [[nodiscard]] double score_vertex(const Span& span) const {
    const Hinge hinge = fit_hinge(span);
    const double max_slope = std::max(hinge.lower_slope, hinge.upper_slope);
    if (max_slope <= 0) return 0;
    return std::min(get_significance(span, hinge) / min_knickpoint_significance,
                    std::abs(hinge.get_change()) / max_slope / (1 - 1 / min_steepness_ratio));
  }

  /// Moves each vertex to its best point, and erases the weak ones that are weaker than their neighbours.
  /// Returns whether it erased any.
  bool erase_weak_vertices() {
    std::vector scores(vertices_.size(), std::numeric_limits<double>::infinity());
    for (std::size_t v = 1; v + 1 < vertices_.size(); ++v) vertices_[v] = find_best_vertex(get_span(v));
    for (std::size_t v = 1; v + 1 < vertices_.size(); ++v) scores[v] = score_vertex(get_span(v));
    std::size_t count = 0;
    for (std::size_t v = 0; v < scores.size(); ++v) {
      if (!(scores[v] < 1 && scores[v] < scores[v - 1] && scores[v] <= scores[v + 1]))
        vertices_[count++] = vertices_[v];
    }
    vertices_.resize(count);
    return count < scores.size();
  }

  /// A river whose concavity differs from the reference is curved in the chi plot, and bends at confluences.
  /// Neither is a knickpoint.
  [[nodiscard]] bool is_abrupt(const Span& span, const Hinge& hinge) const {
    const auto get_area_ratio = [&](std::int32_t lower, std::int32_t upper) {
      return get_chi_area(profile_, last_ - 1 - lower, 1) / get_chi_area(profile_, last_ - 1 - upper, 1);
    };
    // The gradient of a graded river never rises downstream, so its steepness rises by this factor at most.
    const double graded_ratio = std::pow(get_area_ratio(span.lower, span.upper), profile_.concavity);
    if (hinge.lower_slope > min_steepness_ratio * graded_ratio * hinge.upper_slope) return true;
    // Within a third of the span, a corner keeps its whole change of slope, and a parabola a third.
    constexpr double min_change_fraction = 0.6;
    const auto get_inner_count = [](std::int32_t count) {
      return std::min(count, std::max(count / 3, min_upper_cell_count));
    };
    const Hinge inner = fit_hinge({span.vertex - get_inner_count(span.vertex - span.lower), span.vertex,
                                   span.vertex + get_inner_count(span.upper - span.vertex)});
    if (inner.get_change() < min_change_fraction * hinge.get_change()) return false;
    // At a constant gradient, a confluence multiplies the steepness by `area_factor`.
    const double area_factor =
        std::pow(get_area_ratio(std::max(span.vertex - min_upper_cell_count, span.lower + 1),
                                span.vertex + min_upper_cell_count),
                 profile_.concavity);
    return inner.lower_slope >
           std::max(min_steepness_ratio, std::sqrt(min_steepness_ratio) * area_factor) * inner.upper_slope;
  }

  const ChannelProfile& profile_;
  std::int32_t last_;
  double noise_;  ///< Metres.
  std::vector<Point> points_;
  std::vector<std::int32_t> vertices_;  ///< Indices in `points_`, ascending, with the first and the last.
};

}  // namespace

std::vector<Knickpoint> find_stem_knickpoints(const Network& network, const ChannelProfile& profile,
                                              const Stem& stem) {
  std::vector<Knickpoint> knickpoints;
  for (auto first = stem.first, last = first; first < stem.last; first = ++last) {
    while (last < stem.last && network.cells[last].water_body_id == 0) ++last;
    if (last - first >= min_upper_cell_count + 2)
      ProfileSegmentation(network, profile, first, last).append_knickpoints(knickpoints);
  }
  return knickpoints;
}

SpillableVector<Knickpoint> find_knickpoints(const Network& network, const ChannelProfile& profile) {
  auto knickpoints = network.context.make_vector<Knickpoint>();
  std::mutex mutex;
  parallel_for_each(std::ssize(profile.stems), [&](std::int64_t i) {
    const auto stem_knickpoints = find_stem_knickpoints(network, profile, profile.stems[i]);
    if (stem_knickpoints.empty()) return;
    const std::scoped_lock lock(mutex);
    knickpoints.append(stem_knickpoints);
  });
  std::sort(knickpoints.begin(), knickpoints.end(),
            [](const Knickpoint& a, const Knickpoint& b) { return a.index < b.index; });
  return knickpoints;
}

}  // namespace thalweg
