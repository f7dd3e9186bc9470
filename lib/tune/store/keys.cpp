#include "lib/tune/store/keys.hpp"

#include "lib/format/fields.hpp"
#include "lib/ops/operation_type.hpp"
#include "lib/runtime/compile_cache.hpp"
#include "lib/runtime/local_profile.hpp"
#include "lib/runtime/source.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/plan/planning.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

/// The profiles that came after 0.2.1, and those that it used for their GPUs.
constexpr auto later_profiles =
    std::to_array<std::string_view>({"b200", "l40s", "mi300a", "mi325x", "mi350x", "rtx4090", "rtx5090"});
constexpr auto stand_in_profiles = std::to_array<std::string_view>({"local", "mi300x", "mi355x"});

Json operation_to_json(const Problem& problem) {
    const Json all = json_of(problem.operation.type().write(problem.operation));
    // Keys that are not set are left out, so that a release which adds one still finds the old timings.
    Json set = Json::object();
    for (const auto& [key, value] : all.items()) {
        if (!value.is_null() && value != false) {
            set[key] = value;
        }
    }
    // With either of these the same split and schedule take another time, which must not outdate the usual one.
    if (problem.overlap) {
        set["overlap"] = true;
    }
    if (problem.constraints.variable_batch) {
        set["variable_batch"] = true;
    }
    return set;
}

} // namespace

std::string problem_key(const Problem& problem) { return to_text(operation_to_json(problem)); }

Json constraints_to_json(const Problem& problem) {
    static const Json usual = problem_to_json({.constraints = complete(Constraints{})});
    const Json all = problem_to_json({.constraints = problem.constraints});
    Json set = Json::object();
    for (const auto& [key, value] : all.items()) {
        if (value != usual.value(key, Json())) {
            set[key] = value;
        }
    }
    return set;
}

Json kernel_problem(const Problem& problem) {
    const Constraints& all = problem.constraints;
    Json json = operation_to_json(problem);
    const Constraints kept{
        .batch_invariant = all.batch_invariant, .tile = all.tile, .blocks_per_cu = all.blocks_per_cu};
    if (kept != Constraints{}) {
        json.update(constraints_to_json({.constraints = complete(kept)}));
    }
    return json;
}

std::string kernel_problem_key(const Problem& problem) { return to_text(kernel_problem(problem)); }

std::string device_key(const Device& device) {
    return fmt::format("{} ({}, {})", device.name, device.architecture, device.compute_units);
}

std::string device_name_in(std::string_view key) { return std::string(key.substr(0, key.rfind(" ("))); }

std::string current_device_key(const std::string& key, const std::string& gpu) {
    if (std::ranges::count(stand_in_profiles, device_name_in(key)) == 0) {
        return key;
    }
    for (const std::string_view name : later_profiles) {
        const Device& device = find_builtin_profile(name)->device;
        std::string current = device_key(device);
        if (names_profile(gpu, device.name) && key.ends_with(current.substr(device.name.size()))) {
            return current;
        }
    }
    return key;
}

std::string kernel_key(const Plan& plan) {
    std::string text = fmt::format("{}\n{}", revision_of(plan.problem), generate_source(plan.launches).text);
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
    json["schedule"] = schedule_to_json(plan.problem, plan.schedule);
    json["estimate_us"] = rounded(plan.estimate.time_us);
    json["revision"] = revision_of(plan.problem);
    return json;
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
        other.smaller = plan.smaller;
        return other;
    } catch (const Error&) {
        return std::nullopt;
    }
}

} // namespace splitplan
