#pragma once

#include "splitplan/plan/transfer/transfer.hpp"
#include "splitplan/plan/work.hpp"

namespace splitplan::transfer {

Work work_of(const Problem& problem, const Constraints& constraints, const Profile& profile,
             const Candidate& candidate);

} // namespace splitplan::transfer
