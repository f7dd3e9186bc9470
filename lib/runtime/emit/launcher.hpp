#pragma once

// The part of an emitted file that is particular to one plan: three C functions.

#include "splitplan/plan/plan.hpp"

namespace splitplan {

/// The functions' declarations, under comments that describe the problem, its buffers and each of its plans.
std::string declare_launcher(std::string_view name, std::span<const Plan> plans);

/// The plan's kernels and the functions' definitions.
std::string define_launcher(std::string_view name, const Plan& plan);

} // namespace splitplan
