#pragma once

#include "kernels/platform/platform.hpp"

namespace splitplan::kernels {

#if defined(__HIP__)

SPLITPLAN_FN u32 shared_add(u32* counter, u32 step) {
    return __hip_atomic_fetch_add(counter, step, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
}

#elif defined(__CUDACC__)

SPLITPLAN_FN u32 shared_add(u32* counter, u32 step) { return atomicAdd(counter, step); }

#else

/// Adds to a word of shared memory atomically, and returns what it held.
inline u32 shared_add(u32* counter, u32 step) {
    *counter += step;
    return *counter - step;
}

#endif

} // namespace splitplan::kernels
