#pragma once

#include <chrono>
#include <vector>

#include "algorithms/rays/parallel_rays.hpp"

namespace thalweg {

using Instant = std::chrono::sys_time<std::chrono::duration<double>>;

/// Returns the apparent direction of the sun's centre, with the azimuth from true north. `latitude` and
/// `longitude` are in degrees. This is Meeus's low-accuracy method (Astronomical Algorithms, chapter 25),
/// with refraction by a standard atmosphere.
Direction get_sun_direction(Instant time, double latitude, double longitude);

/// Divides a date, from one mean solar midnight to the next, into equal intervals of at most `step`, and
/// returns their midpoints. `date` is the date's start in UTC.
std::vector<Instant> sample_day(Instant date, double longitude, std::chrono::duration<double> step);

}  // namespace thalweg
