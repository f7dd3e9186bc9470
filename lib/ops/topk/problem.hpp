#pragma once

#include "lib/ops/reduce/problem.hpp"
#include "splitplan/plan/topk/topk.hpp"

namespace splitplan::topk {

/// Validates the problem and fills in its defaults. All that follows takes a complete problem.
Problem complete(Problem problem);

/// A reduction of the same input along the same axis.
reduce::Problem input_of(const Problem& problem);

/// The same for the values, which are contiguous and have `k` along the axis.
reduce::Problem values_of(const Problem& problem);

u64 split_length(const Problem& problem);
std::vector<Buffer> buffers_of(const Problem& problem);
u64 bytes_moved(const Problem& problem);

/// With the thresholds of MIGraphX's `rewrite_topk`, where the policy is `factor` and has none of its own.
Constraints with_factor_defaults(const Problem& problem, Constraints constraints);

using Candidate = CandidateOf<Schedule>;
std::vector<Candidate> candidates(const Problem& problem, const Constraints& constraints, const Profile& profile);

Lowered lower(const Problem& problem, const Constraints& constraints, const Device& device, const Split& split,
              const Schedule& schedule);

/// The size of axis 0, which `variable_batch` lets a call lower.
u64 batch_of(const Problem& problem);
Problem with_batch(Problem problem, u64 batch);
Lowered lower_for_batch(const Problem& problem, const Constraints& constraints, const Device& device,
                        const Split& split, const Schedule& schedule, u64 batch);

} // namespace splitplan::topk
