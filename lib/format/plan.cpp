#include "splitplan/json/plan.hpp"

#include "lib/format/fields.hpp"
#include "lib/format/launches.hpp"
#include "lib/ops/operation_type.hpp"
#include "lib/planner/kernel_family.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/json/profile.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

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

Json recommended_to_json(const Plan& plan, const Candidate& recommended) {
    // Of the times as they are printed, so that a saved plan gives the same figure.
    const double time_us = rounded(recommended.time_us);
    Json json = object_with_room(5);
    json.emplace("speedup", time_us > 0 ? rounded(rounded(plan.estimate.time_us) / time_us) : 1);
    json.emplace("policy", name_of(Policy::automatic));
    json.emplace("split", split_to_json(recommended.split));
    json.emplace("schedule", schedule_to_json(plan.problem, recommended.schedule));
    json.emplace("estimate", estimate_to_json({time_us, plan.estimate.calibrated}));
    return json;
}

Json smaller_to_json(const Plan& plan) {
    Json ranges = Json::array();
    for (const auto& [batch, candidate] : plan.smaller) {
        ranges.push_back({{"batch", batch},
                          {"split", split_to_json(candidate.split)},
                          {"schedule", schedule_to_json(plan.problem, candidate.schedule)},
                          {"estimate", estimate_to_json({candidate.time_us, plan.estimate.calibrated})}});
    }
    return ranges;
}

} // namespace

Json schedule_to_json(const Problem& problem, const Schedule& schedule) {
    return json_of(kernels_for(problem).write_schedule(problem, schedule));
}

Schedule schedule_from_json(const Problem& problem, const Json& json) {
    return kernels_for(problem).read_schedule(problem, Fields("schedule", json));
}

Json plan_to_json(const Plan& plan) {
    Json json = object_with_room(20);
    if (length_to_split(plan.problem)) {
        json.emplace("split", split_to_json(plan.split));
    }
    if (plan.recommended) {
        json.emplace("recommended", recommended_to_json(plan, *plan.recommended));
    }
    const Constraints asked = plan.problem.operation.type().split_constraints(plan.problem);
    for (const Threshold& threshold : thresholds_passed(plan.split, asked)) {
        json["thresholds_passed"].emplace(threshold.name, threshold.value);
    }
    json.emplace("schema", plan_schema);
    json.emplace("revision", revision_of(plan.problem));
    json.emplace("problem", problem_to_json(plan.problem));
    json.emplace("device", device_to_json(plan.device));
    json.emplace("policy", name_of(plan.problem.constraints.policy));
    add_properties(json, plan.problem.operation.type().describe(plan));
    json.emplace("schedule", schedule_to_json(plan.problem, plan.schedule));
    json.emplace("workspace_bytes", plan.workspace.bytes());
    json.emplace("workspace", workspace_to_json(plan.workspace));
    json.emplace("launches", launches_to_json(plan.launches));
    json.emplace("estimate", estimate_to_json(plan.estimate));
    if (plan.problem.constraints.variable_batch) {
        json.emplace("smaller", smaller_to_json(plan));
    }
    return json;
}

} // namespace splitplan
