#pragma once

#include "lib/ops/attention/problem.hpp"
#include "lib/reference/checker.hpp"

namespace splitplan::attention {

Checker checker();

/// Scores spread enough that a wrong weight shows. Pages are shuffled, and all that must not be read is NaN or -1.
void generate_inputs(const Problem& problem, HostBuffers& buffers, u64 seed);

/// Whether their scores stay within about 10. With a huge scale they cannot.
bool generates_small_scores(const Problem& problem);

/// The buffers must outlive the reference.
std::unique_ptr<Reference> make_reference(const Problem& problem, const HostBuffers& buffers, Origin origin);

/// Probes for inputs that `generate_inputs` made: each turns one key into the only one that a head attends to.
std::vector<Probe> make_probes(const Problem& problem, const HostBuffers& buffers, const Plan& plan, u64 most);

} // namespace splitplan::attention
