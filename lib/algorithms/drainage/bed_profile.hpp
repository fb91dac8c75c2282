#pragma once

#include <vector>

namespace thalweg {

/// The bed of a stream over the long profile `heights`, whose first element must not be below its last. The
/// elements are about `step_length` metres apart.
///
/// Each rise of the profile is either a bank, which is cut to the bed upstream, or the far side of a pit,
/// which is raised so that its floor is not carried downstream. It is a pit if the rise is long and the
/// profile falls into it down a wall.
std::vector<float> compute_bed_profile(std::vector<float> heights, double step_length);

}  // namespace thalweg
