#include "algorithms/rays/sun.hpp"

#include <algorithm>
#include <cmath>

#include "grid/angles.hpp"

namespace thalweg {
namespace {

namespace chrono = std::chrono;
using Days = chrono::duration<double, chrono::days::period>;

/// Returns the angle by which refraction raises a body at the true `elevation`, both in degrees (Sæmundsson
/// 1986).
double get_refraction_angle(double elevation) {
  const double above = std::max(elevation, -1.0);
  return 1.02 / 60 / std::tan((above + 10.3 / (above + 5.11)) * degree);
}

}  // namespace

Direction get_sun_direction(Instant time, double latitude, double longitude) {
  const double days = Days(time - chrono::sys_days(chrono::year(2000) / 1 / 1)).count() - 0.5;
  const double centuries = days / 36525;
  const double anomaly = (357.52911 + 35999.05029 * centuries) * degree;
  const double node = (125.04 - 1934.136 * centuries) * degree;
  const double nutation = -0.00478 * std::sin(node);
  const double centre = (1.914602 - 0.004817 * centuries) * std::sin(anomaly) +
                        0.019993 * std::sin(2 * anomaly) + 0.000289 * std::sin(3 * anomaly);
  const double ecliptic = (280.46646 + 36000.76983 * centuries + centre - 0.00569 + nutation) * degree;
  const double obliquity = (23.439291 - 0.013004 * centuries + 0.00256 * std::cos(node)) * degree;

  const double declination = std::asin(std::sin(obliquity) * std::sin(ecliptic));
  const double ascension = std::atan2(std::cos(obliquity) * std::sin(ecliptic), std::cos(ecliptic));
  const double sidereal = 280.46061837 + 360.98564736629 * days + nutation * std::cos(obliquity);
  const double hour_angle = (sidereal + longitude) * degree - ascension;

  const double meridian = std::cos(declination) * std::cos(hour_angle);
  const double east = -std::cos(declination) * std::sin(hour_angle);
  const double north =
      std::cos(latitude * degree) * std::sin(declination) - std::sin(latitude * degree) * meridian;
  const double up =
      std::sin(latitude * degree) * std::sin(declination) + std::cos(latitude * degree) * meridian;
  const double elevation = std::atan2(up, std::hypot(east, north)) / degree;
  return {std::fmod(std::atan2(east, north) / degree + 360, 360),
          elevation + get_refraction_angle(elevation)};
}

std::vector<Instant> sample_day(Instant date, double longitude, chrono::duration<double> step) {
  const auto count = static_cast<int>(std::ceil(Days(1) / step));
  std::vector<Instant> instants(count);
  for (int i = 0; i < count; ++i) {
    instants[i] = date + Days((i + 0.5) / count - std::remainder(longitude, 360) / 360);
  }
  return instants;
}

}  // namespace thalweg
