#pragma once

#include "lib/ops/attention/problem.hpp"

namespace splitplan::attention {

/// The schedules that are worth timing, but for their sharing and finish. They depend on neither the batch nor its
/// lengths. There is at least one.
std::vector<Schedule> list_schedules(const Problem& problem, const Constraints& constraints, const Profile& profile);

} // namespace splitplan::attention
