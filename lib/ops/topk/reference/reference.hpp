#pragma once

#include "lib/ops/topk/problem.hpp"
#include "lib/reference/checker.hpp"

namespace splitplan::topk {

Checker checker();

void generate_inputs(const Problem& problem, HostBuffers& buffers, u64 seed);

/// The buffers must outlive the reference.
std::unique_ptr<Reference> make_reference(const Problem& problem, const HostBuffers& buffers, Origin origin);

} // namespace splitplan::topk
