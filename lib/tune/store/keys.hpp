#pragma once

// A plan in the store's terms.

#include "splitplan/json/document.hpp"
#include "splitplan/plan/plan.hpp"

namespace splitplan {

/// What makes two problems the same, everywhere: the operation, `overlap` and `variable_batch`, as JSON. A name changes
/// no time, and other constraints only say which plans may answer, so a sweep over splits and a tuning of the same
/// tensors share their timings.
std::string problem_key(const Problem& problem);

/// The constraints that differ from the defaults, as a problem's keys.
Json constraints_to_json(const Problem& problem);

/// `problem_key` with the constraints that ask for another kernel and do not just steer the choice.
Json kernel_problem(const Problem& problem);
std::string kernel_problem_key(const Problem& problem);

std::string device_key(const Device& device);
std::string device_name_in(std::string_view key);

/// The key that a row which was stored under `key`, on the GPU named `gpu`, would get today. It differs where the GPU
/// has since been given a profile of its own.
std::string current_device_key(const std::string& key, const std::string& gpu);

/// Stands for the source of the plan's kernels and for how they are launched. It serves only to resume.
std::string kernel_key(const Plan& plan);

/// `split`, `schedule`, `estimate_us` and `revision`: with the problem and the device, enough to make the plan again.
Json candidate_to_json(const Plan& plan);

/// The plan with `candidate` in the place of its own. None if that would break the policy or a constraint.
std::optional<Plan> with_candidate(const Plan& plan, const Candidate& candidate);

} // namespace splitplan
