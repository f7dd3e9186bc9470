#pragma once

// The records of a user's kernel.

#include "lib/tune/case_queue.hpp"

namespace splitplan {

/// `labels` and `details` are objects of further keys. `ours` is splitplan's own kernel on the same problem.
Json user_record(const Json& labels, const TimedCandidate& candidate, const std::optional<TimedCandidate>& ours,
                 const Json& details, const UserKernel& kernel, CaseQueue& queue);

/// `parameters`, `split`, `estimate_us`, the compiled kernel's resources and the timing.
Json configuration_to_json(const TimedCandidate& candidate);

Json kernel_to_json(const UserKernel& kernel);

/// A record's `plan`.
Json call_to_json(const Plan& plan, const UserCall& call);

/// Such as `BLOCK=128 UNROLL=2 splits=8`.
std::string describe_configuration(const TimedCandidate& candidate);

} // namespace splitplan
