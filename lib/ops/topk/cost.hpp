#pragma once

#include "lib/cost/work.hpp"
#include "lib/ops/topk/coefficients.hpp"
#include "lib/ops/topk/tiling.hpp"

namespace splitplan::topk {

inline const CoefficientTable& coefficients_of(const Problem& /*problem*/) { return coefficients; }
Problem calibration_problem(const Problem& kind, u64 bytes, Draws& draws);

Work work_of(const Setting& setting, const Profile& profile, const Candidate& candidate, const Tiling& tiling);
Work work_of(const Problem& problem, const Constraints& constraints, const Profile& profile,
             const Candidate& candidate);

} // namespace splitplan::topk
