#pragma once

#include "lib/ops/attention/operands.hpp"

namespace splitplan::attention {

/// Validates the problem and fills in its defaults. All that follows takes a complete problem.
Problem complete(Problem problem);

/// The most keys that a sequence attends to: at its live length, or at capacity if lengths are read on the device.
u64 split_length(const Problem& problem);
u64 bytes_moved(const Problem& problem);

/// The factor on the product of a query and a key as the cache holds it.
inline double score_scale(const Problem& problem) { return problem.scale.value_or(1) * problem.k_scale; }

u64 batch_size(const Problem& problem);
Problem with_batch_size(Problem problem, u64 batch);

using Candidate = CandidateOf<Schedule>;
std::vector<Candidate> candidates(const Problem& problem, const Constraints& constraints, const Profile& profile);

Lowered lower(const Problem& problem, const Constraints& constraints, const Device& device, const Split& split,
              const Schedule& schedule);
Lowered lower_for_batch(const Problem& problem, const Constraints& constraints, const Device& device,
                        const Split& split, const Schedule& schedule, u64 batch);

} // namespace splitplan::attention
