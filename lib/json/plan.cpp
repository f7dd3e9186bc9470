#include "splitplan/json/plan.hpp"

#include "splitplan/json/formats.hpp"
#include "splitplan/json/launches.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/json/profile.hpp"
#include "splitplan/plan/audit.hpp"
#include "splitplan/plan/own_kernel.hpp"
#include "splitplan/plan/planner.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

constexpr u64 plan_schema = 1;

Json split_to_json(const Split& split) {
    Json json = object_with_room(6);
    json.emplace("length", split.length);
    json.emplace("splits", split.splits);
    json.emplace("chunk", split.chunk);
    json.emplace("last_chunk", split.last_chunk());
    json.emplace("padded_length", split.padded_length);
    json.emplace("padding", split.padding());
    return json;
}

Json workspace_to_json(const Workspace& workspace) {
    Json regions = Json::array();
    for (const WorkspaceRegion& region : workspace.regions) {
        Json& json = regions.emplace_back(object_with_room(5));
        json.emplace("name", region.name);
        json.emplace("offset", region.offset);
        json.emplace("bytes", region.bytes);
        json.emplace("zeroed", region.zeroed);
        json.emplace("layout", region.layout);
    }
    return regions;
}

Json estimate_to_json(const Estimate& estimate) {
    Json json = object_with_room(2);
    json.emplace("time_us", rounded(estimate.time_us));
    json.emplace("calibrated", estimate.calibrated);
    return json;
}

/// Names the first value of `derived` that `saved` does not repeat.
void require_match(const std::string& path, const Json* saved, const Json& derived) { // NOLINT(misc-no-recursion)
    if (saved != nullptr && derived.is_object() && saved->is_object()) {
        for (const auto& [key, value] : derived.items()) {
            require_match(fmt::format("{}.{}", path, key), Fields(path, *saved).find(key), value);
        }
    } else if (saved != nullptr && derived.is_array() && saved->is_array() && saved->size() == derived.size()) {
        for (std::size_t at = 0; at < derived.size(); ++at) {
            require_match(fmt::format("{}[{}]", path, at), &(*saved)[at], derived[at]);
        }
    } else if (saved == nullptr || *saved != derived) {
        refuse("{}: the plan says {}, but its problem, split and schedule need {}; plan again with constraints instead "
               "of editing",
               path, saved != nullptr ? in_quotes(to_text(*saved)) : "nothing", in_quotes(to_text(derived)));
    }
}

/// `fields` holds `split`, `schedule` and `estimate`: it is a plan, or its recommendation.
Plan rebuild(const Problem& problem, const Device& device, const Fields& fields) {
    Candidate candidate;
    if (const auto length = length_to_split(problem)) {
        const Fields split("split", fields.need("split"));
        candidate.split.splits = split.need("splits", &Fields::size);
        candidate.split.chunk = split.need("chunk", &Fields::size);
        audit_split(*length, candidate.split.splits, candidate.split.chunk, split.need("last_chunk", &Fields::size),
                    problem.constraints.policy == Policy::padded);
    }
    if (!problem.constraints.for_own_kernel()) {
        candidate.schedule = schedule_from_json(problem.operation, fields.need("schedule"));
    }
    Plan plan = make_plan(problem, device, candidate);
    const Fields estimate("estimate", fields.need("estimate"));
    plan.estimate = {estimate.need("time_us", &Fields::real), estimate.need("calibrated", &Fields::flag)};
    return plan;
}

} // namespace

Json schedule_to_json(const Operation& operation, const Schedule& schedule) {
    return std::visit(
        [&]<class Op>(const Op&) { return Format<Op>::write_schedule(std::get<typename Op::Schedule>(schedule)); },
        operation);
}

Json schedule_to_json(const Problem& problem, const Split& split, const Schedule& schedule) {
    const Constraints& figures = problem.constraints;
    if (!figures.for_own_kernel()) {
        return schedule_to_json(problem.operation, schedule);
    }
    return {{"tile", figures.tile},
            {"blocks_per_cu", figures.blocks_per_cu.value_or(0)},
            {"block_size", figures.block_size.value_or(0)},
            {"finish", name_of(own_kernel_finish(figures, split))}};
}

Schedule schedule_from_json(const Operation& operation, const Json& json) {
    return std::visit(
        [&]<class Op>(const Op&) -> Schedule { return Format<Op>::read_schedule(Fields("schedule", json)); },
        operation);
}

Json plan_to_json(const Plan& plan) {
    const Operation& operation = plan.problem.operation;
    Json json = object_with_room(16);
    json.emplace("schema", plan_schema);
    json.emplace("problem", problem_to_json(plan.problem));
    json.emplace("device", device_to_json(plan.device));
    json.emplace("policy", name_of(plan.problem.constraints.policy));
    if (length_to_split(plan.problem)) {
        json.emplace("split", split_to_json(plan.split));
    }
    std::visit([&]<class Op>(const Op& each) { Format<Op>::describe(each, plan, json); }, operation);
    json.emplace("schedule", schedule_to_json(plan.problem, plan.split, plan.schedule));
    json.emplace("workspace_bytes", plan.workspace.bytes());
    json.emplace("workspace", workspace_to_json(plan.workspace));
    json.emplace("launches", launches_to_json(plan.launches));
    json.emplace("estimate", estimate_to_json(plan.estimate));
    if (plan.recommended) {
        Json recommended = object_with_room(4);
        recommended.emplace("policy", name_of(Policy::automatic));
        recommended.emplace("split", split_to_json(plan.recommended->split));
        recommended.emplace("schedule",
                            schedule_to_json(plan.problem, plan.recommended->split, plan.recommended->schedule));
        recommended.emplace("estimate", estimate_to_json({plan.recommended->time_us, plan.estimate.calibrated}));
        json.emplace("recommended", std::move(recommended));
    }
    return json;
}

bool is_plan(const Json& json) { return json.is_object() && (json.contains("schema") || json.contains("launches")); }

Plan plan_from_json(const Json& json) {
    const Fields fields("plan", json);
    if (const u64 schema = fields.need("schema", &Fields::size); schema != plan_schema) {
        refuse("schema: this splitplan reads plans of schema {}, not {}; upgrade it or plan again", plan_schema,
               schema);
    }
    Plan plan = rebuild(problem_from_json(fields.need("problem")), device_from_json(fields.need("device")), fields);
    if (const Json* const recommended = fields.find("recommended")) {
        const Plan other =
            rebuild(under_policy(plan.problem, Policy::automatic), plan.device, Fields("recommended", *recommended));
        plan.recommended = Candidate{other.split, other.schedule, other.estimate.time_us};
    }
    audit_launches(launches_from_json(fields.need("launches")), plan);
    const Json derived = plan_to_json(plan);
    for (const char* const key : {"policy", "split", "accumulator", "workspace_bytes", "launches"}) {
        if (derived.contains(key)) {
            require_match(key, fields.find(key), derived[key]);
        }
    }
    if (plan.problem.constraints.for_own_kernel()) {
        require_match("schedule", fields.find("schedule"), derived["schedule"]);
    }
    return plan;
}

} // namespace splitplan
