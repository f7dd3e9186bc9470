#pragma once

#include "splitplan/json/document.hpp"
#include "splitplan/plan/plan.hpp"

namespace splitplan {

inline constexpr u64 plan_schema = 1;

Json plan_to_json(const Plan& plan);

Json schedule_to_json(const Problem& problem, const Schedule& schedule);
Schedule schedule_from_json(const Problem& problem, const Json& json);

/// Tells a plan from a problem.
bool is_plan(const Json& json);

/// The revision of the kernels that a saved plan was made for. A plan that names none is of revision 1.
u64 saved_revision(const Json& json);

/// Rebuilds a plan from its problem, device, split and schedule, and refuses it unless those are sound and
/// everything that decides what runs matches them. So no edit can make a plan read or write out of bounds.
/// A plan of an older revision gets today's launches and workspace, whatever it states; a newer one is refused.
Plan plan_from_json(const Json& json);

} // namespace splitplan
