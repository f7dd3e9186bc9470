#pragma once

#include "splitplan/plan/plan.hpp"

namespace splitplan {

/// The few further choices that keep every smaller batch of a plan near the time of its own best plan.
std::vector<BatchRange> choose_batch_ranges(const Plan& plan, const Profile& profile);

} // namespace splitplan
