#pragma once

#include "lib/ops/gemm/problem.hpp"
#include "lib/reference/checker.hpp"

namespace splitplan::gemm {

Checker checker();

void generate_inputs(const Problem& problem, HostBuffers& buffers, u64 seed);

/// The buffers must outlive the reference. Its probes put an infinity in x at the ends of each segment of K.
std::unique_ptr<Reference> make_reference(const Problem& problem, const HostBuffers& buffers, Origin origin);

} // namespace splitplan::gemm
