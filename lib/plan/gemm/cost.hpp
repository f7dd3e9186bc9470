#pragma once

#include "splitplan/plan/gemm/tiling.hpp"
#include "splitplan/plan/work.hpp"

namespace splitplan::gemm {

double time_us(const Setting& setting, const Schedule& schedule, const Tiling& tiling, const Profile& profile);

Work work_of(const Problem& problem, const Constraints& constraints, const Profile& profile,
             const Candidate& candidate);

} // namespace splitplan::gemm
