#pragma once

// `variable_batch`, with a reduction's rules.

#include "lib/ops/normalisation/problem.hpp"

namespace splitplan::normalisation {

u64 batch_size(const Problem& problem);
Problem with_batch_size(Problem problem, u64 size);
Lowered lower_for_batch(const Problem& problem, const Constraints& constraints, const Device& device,
                        const Split& split, const Schedule& schedule, u64 size);

} // namespace splitplan::normalisation
