#include "lib/tune/user/user_json.hpp"

#include "lib/measure/bench.hpp"
#include "lib/planner/custom_operation.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

/// One that was refused may not have got so far.
bool has_split(const Plan& plan) {
    const auto length = length_to_split(plan.problem);
    return length && plan.split.length == *length;
}

} // namespace

Json call_to_json(const Plan& plan, const UserCall& call) {
    Json json = user_plan_to_json(plan);
    json["workspace_bytes"] = call.workspace_bytes;
    for (Json& launches = json["launches"]; const UserCall::Step& step : call.launches) {
        launches.push_back({{"name", call.build.kernels[launches.size()]},
                            {"grid", step.grid},
                            {"block", step.block},
                            {"shared_bytes", step.shared_bytes}});
    }
    return json;
}

Json kernel_to_json(const UserKernel& kernel) { return {{"file", kernel.file}, {"digest", kernel.digest}}; }

Json configuration_to_json(const TimedCandidate& candidate) {
    const Plan& plan = candidate.plan;
    Json json = object_with_room(20);
    json["parameters"] = parameters_to_json(candidate.user->call.build);
    if (has_split(plan)) {
        json["split"] = {{"splits", plan.split.splits}, {"chunk", plan.split.chunk}};
    }
    json["estimate_us"] = rounded(plan.estimate.time_us);
    json["registers"] = candidate.user->resources.registers;
    json["static_shared_bytes"] = candidate.user->resources.shared_bytes;
    json.update(timing_to_json(candidate.timing));
    return json;
}

Json user_record(const Json& labels, const TimedCandidate& candidate, const std::optional<TimedCandidate>& ours,
                 const Json& details, const UserKernel& kernel, CaseQueue& queue) {
    const Plan& plan = candidate.plan;
    const Timing& timing = candidate.timing;
    Json record = object_with_room(32);
    record["name"] = label_of(plan.problem);
    record.update(labels);
    record["verified"] = timing.ok();
    record["kernel"] = kernel_to_json(kernel);
    record.update(configuration_to_json(candidate));
    record.erase("split");
    record.erase("estimate_us");
    record["checked_against"] =
        !is_custom(plan.problem.operation) ? "reference" : (kernel.expected.empty() ? "first_configuration" : "expect");
    if (timing.ok()) {
        record.update(speed_to_json(timing.time.median, timing.floor_us, bytes_moved(plan.problem)));
        if (ours && ours->timing.ok()) {
            record["splitplan"] = comparison(ours->timing.time.median, timing.time.median);
        }
    }
    record.update(details);
    if (candidate.user->call.launches.empty()) {
        record["problem"] = problem_to_json(plan.problem);
    } else {
        record["plan"] = call_to_json(plan, candidate.user->call);
    }
    record["method"] = method_to_json(queue.method());
    record["machine"] = parse_json(queue.machine().json);
    return record;
}

std::string describe_configuration(const TimedCandidate& candidate) {
    std::string text;
    for (const auto& [name, value] : candidate.user->call.build.parameters) {
        text += fmt::format("{}={} ", name, value);
    }
    if (has_split(candidate.plan)) {
        text += fmt::format("splits={} ", candidate.plan.split.splits);
    }
    return text.empty() ? "the kernel" : text.substr(0, text.size() - 1);
}

} // namespace splitplan
