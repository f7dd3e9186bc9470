#include "splitplan/store/keys.hpp"

#include "splitplan/json/formats.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/plan/planner.hpp"
#include "splitplan/runtime/compile_cache.hpp"
#include "splitplan/runtime/source.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace splitplan {

std::string problem_key(const Problem& problem) {
    Json all = Json::object();
    std::visit([&]<class Op>(const Op& operation) { Format<Op>::write(operation, all); }, problem.operation);
    // Keys that are not set are left out, so that a release which adds one still finds the old timings.
    Json set = Json::object();
    for (const auto& [key, value] : all.items()) {
        if (!value.is_null() && value != false) {
            set[key] = value;
        }
    }
    return to_text(set);
}

std::string device_key(const Device& device) {
    return fmt::format("{} ({}, {})", device.name, device.architecture, device.compute_units);
}

std::string device_name_in(std::string_view key) { return std::string(key.substr(0, key.rfind(" ("))); }

std::string kernel_key(const Plan& plan) {
    std::string text = generate_source(plan.launches).text;
    for (const Launch& launch : plan.launches) {
        text += fmt::format("\n{} {} {} {} {} ", launch.grid, launch.block, launch.shared_bytes, launch.early,
                            launch.arguments.size());
        text.append(reinterpret_cast<const char*>(launch.arguments.data()), launch.arguments.size());
    }
    return digest(text);
}

Json candidate_to_json(const Plan& plan) {
    Json json = object_with_room(16);
    if (length_to_split(plan.problem)) {
        json["split"] = {{"splits", plan.split.splits}, {"chunk", plan.split.chunk}};
    }
    json["schedule"] = schedule_to_json(plan.problem.operation, plan.schedule);
    json["estimate_us"] = rounded(plan.estimate.time_us);
    return json;
}

Candidate candidate_from_json(const Problem& problem, const Json& json) {
    const Fields fields("candidate", json);
    Candidate candidate{.schedule = schedule_from_json(problem.operation, fields.need("schedule")),
                        .time_us = fields.need("estimate_us", &Fields::real)};
    if (const auto length = length_to_split(problem)) {
        const Fields split("split", fields.need("split"));
        candidate.split = {*length, split.need("splits", &Fields::size), split.need("chunk", &Fields::size), *length};
    }
    return candidate;
}

std::optional<Plan> with_candidate(const Plan& plan, const Candidate& candidate) {
    const Constraints& constraints = plan.problem.constraints;
    const bool same_split = candidate.split.splits == plan.split.splits && candidate.split.chunk == plan.split.chunk;
    // A choice that depends on times would differ from batch to batch.
    const bool breaks_invariance = constraints.batch_invariant && !(same_split && candidate.schedule == plan.schedule);
    if (breaks_invariance || (constraints.policy != Policy::automatic && !same_split)) {
        return std::nullopt;
    }
    try {
        Plan other = make_plan(plan.problem, plan.device, candidate);
        other.estimate.calibrated = plan.estimate.calibrated;
        other.recommended = plan.recommended;
        return other;
    } catch (const Error&) {
        return std::nullopt;
    }
}

} // namespace splitplan
