#pragma once

// A plan in the store's terms.

#include "splitplan/json/document.hpp"
#include "splitplan/plan/plan.hpp"

namespace splitplan {

/// The operation alone, as JSON. A name changes no time, and constraints act only through the kernel's key, so a
/// sweep over splits and a tuning of the same tensors share their timings.
std::string problem_key(const Problem& problem);

std::string device_key(const Device& device);
std::string device_name_in(std::string_view key);

/// Stands for the source of the plan's kernels and for how they are launched.
std::string kernel_key(const Plan& plan);

/// `split`, `schedule` and `estimate_us`: with the problem and the device, enough to make the plan again.
Json candidate_to_json(const Plan& plan);
Candidate candidate_from_json(const Problem& problem, const Json& json);

/// The plan with `candidate` in the place of its own. None if that would break the policy or a constraint.
std::optional<Plan> with_candidate(const Plan& plan, const Candidate& candidate);

} // namespace splitplan
