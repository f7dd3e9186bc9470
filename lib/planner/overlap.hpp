#pragma once

#include "splitplan/plan/plan.hpp"

namespace splitplan {

/// How often the launches that `add_overlap` makes have changed. A problem with `overlap` adds it to its revision.
inline constexpr u64 overlap_revisions = 1;

/// Carries out the problem's `overlap`, if it asks for that and the device can start a launch early.
void add_overlap(std::span<Launch> launches, const Problem& problem, const Device& device);

} // namespace splitplan
