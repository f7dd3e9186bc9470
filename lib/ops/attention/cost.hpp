#pragma once

#include "lib/cost/work.hpp"
#include "lib/ops/attention/coefficients.hpp"
#include "lib/ops/attention/tiling.hpp"

namespace splitplan::attention {

/// Blocks of this schedule that one compute unit holds at once.
u64 resident_blocks(const Schedule& schedule, const BlockShape& shape, const Profile& profile);

Work work_of(const Setting& setting, const Schedule& schedule, const Tiling& tiling, const Profile& profile);

inline const CoefficientTable& coefficients_of(const Problem& /*problem*/) { return coefficients; }
Problem calibration_problem(const Problem& kind, u64 bytes, Draws& draws);

Work work_of(const Problem& problem, const Constraints& constraints, const Profile& profile,
             const Candidate& candidate);

} // namespace splitplan::attention
