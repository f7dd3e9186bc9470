// Reading a saved plan: its decision is lowered anew, and what it states is compared with the result.

#include "lib/format/fields.hpp"
#include "lib/format/launches.hpp"
#include "lib/planner/audit.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/json/profile.hpp"
#include "splitplan/plan/batch.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

std::vector<std::string_view> keys_of(const Json& object) {
    std::vector<std::string_view> keys;
    for (const auto& member : object.get_ref<const Json::object_t&>()) {
        keys.emplace_back(member.first);
    }
    return keys;
}

/// Names the first value of `derived` that `saved` does not repeat, or a key that only `saved` has.
void require_match(const std::string& path, const Json* saved, const Json& derived) { // NOLINT(misc-no-recursion)
    if (saved != nullptr && derived.is_object() && saved->is_object()) {
        const Fields fields(path, *saved);
        fields.allow_only(keys_of(derived));
        for (const auto& [key, value] : derived.items()) {
            require_match(fmt::format("{}.{}", path, key), fields.find(key), value);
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

void require_matches(const Fields& saved, const Json& derived, std::initializer_list<const char*> keys) {
    for (const char* const key : keys) {
        if (derived.contains(key)) {
            require_match(key, saved.find(key), derived[key]);
        }
    }
}

/// `fields` holds `split`, `schedule` and `estimate`: it is a plan, its recommendation or one of its ranges.
Plan rebuild(const Problem& problem, const Device& device, const Fields& fields) {
    Candidate candidate;
    if (const auto length = length_to_split(problem)) {
        const Fields split("split", fields.need("split"));
        split.allow_only(name_list<"length", "splits", "chunk", "last_chunk", "padded_length", "padding">);
        candidate.split.splits = split.need("splits", &Fields::size);
        candidate.split.chunk = split.need("chunk", &Fields::size);
        audit_split(*length, candidate.split.splits, candidate.split.chunk, split.need("last_chunk", &Fields::size),
                    problem.constraints.policy == Policy::padded);
    }
    candidate.schedule = schedule_from_json(problem, fields.need("schedule"));
    Plan plan = make_plan(problem, device, candidate);
    const Fields estimate("estimate", fields.need("estimate"));
    estimate.allow_only(name_list<"time_us", "calibrated">);
    plan.estimate = {estimate.need("time_us", &Fields::real), estimate.need("calibrated", &Fields::flag)};
    return plan;
}

Candidate read_recommended(const Plan& plan, const Json& json) {
    const Fields fields("recommendation", json);
    fields.allow_only(name_list<"speedup", "policy", "split", "schedule", "estimate">);
    Problem problem = plan.problem;
    if (problem.constraints.policy == Policy::factor) { // In 0.2.1 its thresholds did not bound a recommendation.
        problem.constraints.min_size = problem.constraints.max_splits = std::nullopt;
    }
    const Plan other = rebuild(under_policy(std::move(problem), Policy::automatic), plan.device, fields);
    return {other.split, other.schedule, other.estimate.time_us};
}

std::vector<BatchRange> read_smaller(const Plan& plan, const Json& json) {
    if (!json.is_array()) {
        refuse("smaller: {} is not a list; plan again", in_quotes(to_text(json)));
    }
    std::vector<BatchRange> ranges;
    for (const Json& item : json) {
        const Fields fields("smaller", item);
        fields.allow_only(name_list<"batch", "split", "schedule", "estimate">);
        const u64 batch = fields.need("batch", &Fields::size);
        const u64 above = ranges.empty() ? batch_of(plan.problem) : ranges.back().batch;
        if (batch == 0 || batch >= above) {
            refuse("smaller: the batch {} is not between 0 and the {} before it; plan again", batch, above);
        }
        const Plan range = rebuild(with_batch(plan.problem, batch), plan.device, fields);
        ranges.push_back({batch, {range.split, range.schedule, range.estimate.time_us}});
    }
    return ranges;
}

/// 0.2.1 stated no padding for an only chunk that is longer than the axis.
void allow_unstated_padding(const Fields& saved, const Split& split, Json& derived) {
    if (split.splits == 1 && split.padding() != 0 && Fields("split", saved.need("split")).size("padding") == u64{0}) {
        derived["split"].update({{"last_chunk", split.length}, {"padded_length", split.length}, {"padding", 0}});
    }
}

} // namespace

bool is_plan(const Json& json) { return json.is_object() && (json.contains("schema") || json.contains("launches")); }

u64 saved_revision(const Json& json) { return Fields("plan", json).size("revision").value_or(1); }

Plan plan_from_json(const Json& json) {
    const Fields fields("plan", json);
    if (const u64 schema = fields.need("schema", &Fields::size); schema != plan_schema) {
        refuse("schema: this splitplan reads plans of schema {}, not {}; upgrade it or plan again", plan_schema,
               schema);
    }
    const Problem problem = problem_from_json(fields.need("problem"));
    const u64 revision = saved_revision(json);
    if (revision > revision_of(problem)) {
        refuse("revision: the plan is of revision {}, newer than this splitplan's {} for its operation; upgrade it or "
               "plan again",
               revision, revision_of(problem));
    }
    Plan plan = rebuild(problem, device_from_json(fields.need("device")), fields);
    if (const Json* const recommended = fields.find("recommended")) {
        plan.recommended = read_recommended(plan, *recommended);
    }
    if (problem.constraints.variable_batch) {
        plan.smaller = read_smaller(plan, fields.need("smaller"));
    }

    Json derived = plan_to_json(plan);
    allow_unstated_padding(fields, plan.split, derived);
    std::vector<std::string_view> keys = keys_of(derived);
    keys.emplace_back("choice");
    fields.allow_only(keys);
    if (revision == revision_of(problem)) {
        audit_launches(launches_from_json(fields.need("launches")), plan);
        require_matches(fields, derived, {"workspace_bytes", "launches"});
    }
    require_matches(fields, derived, {"policy", "split", "accumulator"});
    return plan;
}

} // namespace splitplan
