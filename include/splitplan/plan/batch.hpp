#pragma once

// A problem with `variable_batch` stands for every leading size, its batch, from 1 up to its own.

#include "splitplan/plan/plan.hpp"

namespace splitplan {

/// The leading size of a complete problem: its rows, `m` or `batch`. Refuses a problem in which that cannot vary.
u64 batch_of(const Problem& problem);

/// The same problem with another leading size.
Problem with_batch(Problem problem, u64 batch);

/// The plans that serve the batches between them, largest first: the plan itself, then one for each of its `smaller`.
std::vector<Plan> plans_by_batch(const Plan& plan);

/// The launches of a call on `batch`, which is at most the plan's own. They have its kernels and use its workspace.
std::vector<Launch> launches_for_batch(const Plan& plan, u64 batch);

} // namespace splitplan
