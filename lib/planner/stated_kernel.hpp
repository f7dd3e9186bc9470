#pragma once

// A kernel of the user's that splitplan does not see, whose figures `tile`, `blocks_per_cu` and `block_size` state.
// Its plans have a split, a grid and a workspace, but nothing to run. docs/own-kernel-plan.md is the manual.

#include "lib/planner/kernel_family.hpp"

namespace splitplan {

inline bool states_kernel(const Constraints& constraints) {
    return !constraints.tile.empty() || constraints.blocks_per_cu.has_value();
}

const KernelFamily& stated_kernel();

} // namespace splitplan
