#pragma once

#include "support/random_problems.hpp"

#include <functional>
#include <optional>

namespace splitplan::test {

/// The target's device, at times with a short grid. That forces 64-bit indices and blocks along y and z, as a huge
/// tensor would.
Device draw_device(RandomProblems& random);

/// None if the target refuses the problem.
std::vector<Candidate> candidates_on_target(const Problem& problem);

/// Any candidate must be right, not only the fastest, so this plans one of the kind that was seen least.
std::optional<Plan> draw_plan(const Problem& problem, RandomProblems& random,
                              const std::function<u64(const Schedule&)>& times_seen);

} // namespace splitplan::test
