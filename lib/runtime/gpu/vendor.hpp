#pragma once

// gpu.cpp and compiler.cpp are written against HIP and built twice. Each of these headers supplies HIP's names and,
// in `splitplan::vendor`, the few things that HIP has no common name for.

#if defined(SPLITPLAN_CUDA)
#include "splitplan/runtime/gpu/vendor_cuda.hpp"
#else
#include "splitplan/runtime/gpu/vendor_hip.hpp"
#endif

namespace splitplan {

const Compiler& run_time_compiler();

} // namespace splitplan
