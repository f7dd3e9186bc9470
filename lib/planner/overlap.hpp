#pragma once

#include "splitplan/plan/plan.hpp"

namespace splitplan {

/// Carries out the problem's `overlap`, if it asks for that and the device can start a launch early.
void add_overlap(std::span<Launch> launches, const Problem& problem, const Device& device);

} // namespace splitplan
