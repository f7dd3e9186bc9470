#pragma once

// What the kernels are told at run time.

#include "lib/ops/attention/tiling.hpp"

namespace splitplan::attention {

/// An input as the kernels find its rows.
struct Addressing {
    kernels::RowSpacing spacing;
    kernels::OriginStrides origins;
    u64 bytes;
};

Addressing query_addressing(const Problem& problem);
Addressing cache_addressing(const Problem& problem, const Buffer& cache);

/// Appends the arguments of either launch, and tells its kernel where the lengths are.
void pass_arguments(Launch& launch, const Setting& setting, const Schedule& schedule, const Tiling& tiling);

} // namespace splitplan::attention
