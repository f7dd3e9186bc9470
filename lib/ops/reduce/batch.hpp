#pragma once

// What `variable_batch` varies: the first axis, which must be kept and lie outermost in memory.

#include "lib/ops/reduce/problem.hpp"

namespace splitplan::reduce {

/// Refuses a problem whose first axis cannot vary.
u64 batch_size(const Problem& problem);

Problem with_batch_size(Problem problem, u64 size);

/// A batch of one has nothing to vary, and takes the kernels of a fixed size.
inline bool batch_varies(const Problem& problem, const Constraints& constraints) {
    return constraints.variable_batch && !problem.shape.empty() && problem.shape.front() > 1;
}

/// Makes a launch for the largest batch one for `live`, whose outputs take `tiles` of the kernel's tiles and `blocks`.
void cut_to_batch(Launch& launch, const Problem& live, u64 tiles, u64 blocks);

Lowered lower_for_batch(const Problem& problem, const Constraints& constraints, const Device& device,
                        const Split& split, const Schedule& schedule, u64 size);

} // namespace splitplan::reduce
