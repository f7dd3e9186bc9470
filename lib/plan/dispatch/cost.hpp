#pragma once

#include "splitplan/plan/dispatch/dispatch.hpp"
#include "splitplan/plan/work.hpp"

namespace splitplan::dispatch {

Work work_of(const Problem& problem, const Constraints& constraints, const Profile& profile,
             const Candidate& candidate);

} // namespace splitplan::dispatch
