#include "lib/measure/bench.hpp"

#include "lib/measure/fixture.hpp"
#include "lib/measure/worker/compilers.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/plan/planning.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

/// A plan with no launch takes no time, which must not be divided by.
constexpr double least_us = 1e-3;

/// A fixed policy can be a thousand times slower than the plan; this bounds the time spent to show it.
constexpr double policy_sampling_us = 100'000;
constexpr u64 least_policy_samples = 3;

/// Another plan for the same problem, which the record lists under `group` and `name`.
struct Rival {
    std::string group;
    std::string name;
    Plan plan;
};

/// The fixed policies and the operation's modes. One that the constraints or the device rule out is left out.
std::vector<Rival> rivals_of(const Plan& plan, const Profile& profile) {
    std::vector<Rival> rivals;
    const auto add = [&](const char* group, std::string_view name, const Problem& problem) {
        try {
            rivals.push_back({group, std::string(name), make_plan(problem, profile)});
        } catch (const Error&) { // NOLINT(bugprone-empty-catch)
        }
    };
    for (const Policy policy : fixed_policies) {
        add("policies", name_of(policy), under_policy(plan.problem, policy));
    }
    for (const auto& [mode, problem] : in_each_mode(plan.problem)) {
        add("modes", mode, problem);
    }
    return rivals;
}

Plan with_other_overlap(const Plan& plan) {
    Problem problem = plan.problem;
    problem.overlap = !problem.overlap;
    return make_plan(problem, plan.device, {plan.split, plan.schedule, plan.estimate.time_us});
}

Json rival_to_json(const Plan& rival, double rival_us, double plan_us) {
    Json json = length_to_split(rival.problem) ? Json{{"splits", rival.split.splits}}
                                               : Json{{"launches", rival.launches.size()}};
    json.update(comparison(rival_us, plan_us));
    return json;
}

std::string fastest_of(const Json& group) {
    const auto fastest = std::min_element(group.begin(), group.end(), // NOLINT(*-use-ranges): the key is needed.
                                          [](const Json& a, const Json& b) { return a["time_us"] < b["time_us"]; });
    return fastest.key();
}

// A runtime has limits of its own, as on pitches. A call that it refuses costs only the comparison.
Json time_runtime(const Session& session, const Sampler& sampler, const ByteMove& move, const Calls& calls, u64 samples,
                  double plan_us) {
    const auto call = [&](std::span<void* const> buffers) {
        session.gpu().enqueue(move, static_cast<std::byte*>(buffers.front()), static_cast<std::byte*>(buffers.back()));
    };
    try {
        return comparison(median_of(sampler.prepare(call, calls), samples), plan_us);
    } catch (const Error& error) {
        return {{"refused", error.what()}};
    }
}

} // namespace

Bench::Bench(const Session& session, Compilers& compilers, const Method& method, BenchmarkDriver& driver)
    : session_(session), compilers_(compilers), method_(method), driver_(driver) {}

Json Bench::measure(const Plan& plan, const Profile& profile, bool with_policies) {
    session_.require_device(plan.device);
    session_.require_memory(total_bytes(buffers_of(plan.problem)));
    const std::vector<Rival> rivals = with_policies ? rivals_of(plan, profile) : std::vector<Rival>{};
    std::vector plans{plan};
    std::ranges::transform(rivals, std::back_inserter(plans), &Rival::plan);
    if (chain_) {
        plans.push_back(with_other_overlap(plan));
    }
    compilers_.compile_all(session_.kind(), plans);

    const Sampler& sampler = sampler_ ? *sampler_ : sampler_.emplace(session_, profile, method_);
    const u64 bytes = bytes_moved(plan.problem);
    Fixture fixture(session_, sampler, plan.problem);
    const Sampler::Rotation rotation = fixture.rotation();
    const double floor_us = fixture.floor_us();
    const std::string label = label_of(plan.problem);

    Json record{{"name", label}, {"verified", true}};
    const auto passes = [&](const Plan& checked, const Program& program, const std::string& name) {
        const auto error = fixture.find_error(checked, program, Fixture::Check::thorough);
        if (error) {
            record["verified"] = false;
            record["error"] = fmt::format("{}: {}", name, *error);
        }
        return !error;
    };
    const auto checked_time = [&](const Plan& timed, const std::string& name,
                                  u64 samples) -> std::optional<Statistics> {
        const Program program(session_, timed);
        if (!passes(timed, program, name)) {
            return std::nullopt;
        }
        return driver_.run(name, sampler.prepare(program, fixture.calls()), samples, bytes, floor_us);
    };

    if (const auto time = checked_time(plan, label, method_.samples)) {
        record.update(statistics_to_json(*time));
        record.update(speed_to_json(time->median, floor_us, bytes));
        if (chain_ && passes(plans.back(), Program(session_, plans.back()), label + "/overlap")) {
            chain_->add(session_, plan, plans.back(), fixture);
        }
        for (const auto& [group, name, other] : rivals) {
            const u64 affordable =
                runs_within(policy_sampling_us, other.estimate.time_us * static_cast<double>(rotation.calls));
            const u64 samples = std::min(std::max(affordable, least_policy_samples), method_.samples);
            const auto other_time = other.launches == plan.launches
                                        ? time
                                        : checked_time(other, fmt::format("{}/{}", label, name), samples);
            if (other_time) {
                record[group][name] = rival_to_json(other, other_time->median, time->median);
            }
        }
        if (record.contains("modes")) {
            record["fastest_mode"] = fastest_of(record["modes"]);
        }
        if (const auto move = runtime_call_for(plan.problem); move && bytes != 0) {
            record["runtime"] = time_runtime(session_, sampler, *move, fixture.calls(), method_.samples, time->median);
        }
    }
    record["plan"] = plan_to_json(plan);
    record["method"] = {{"cache", name_of(method_.cache)},
                        {"launch", name_of(method_.launch)},
                        {"samples", method_.samples},
                        {"calls", rotation.calls},
                        {"copies", rotation.copies},
                        {"evicted_bytes", sampler.evicted_bytes()},
                        {"timer", session_.emulated() ? "host_clock" : "device_events"}};
    record["machine"] = machine_to_json(session_);
    return record;
}

ChainTimes Bench::measure_chain() {
    if (!chain_ || !sampler_) {
        fail("the chain has no problem");
    }
    const auto time = [&](std::optional<bool> overlap) {
        return driver_.run("chain", chain_->prepare(session_, *sampler_, overlap), method_.samples, 0, 0);
    };
    const Statistics as_given = time(std::nullopt);
    const auto all_us = [&](bool overlap) {
        return chain_->all_have(overlap) ? as_given.median : time(overlap).median;
    };
    return {as_given, all_us(true), all_us(false)};
}

Json comparison(double other_us, double plan_us) {
    return {{"time_us", rounded(other_us)},
            {"slowdown", rounded(std::max(other_us, least_us) / std::max(plan_us, least_us))}};
}

Json speed_to_json(double time_us, double floor_us, u64 bytes) {
    time_us = std::max(time_us, least_us);
    return {{"floor_us", rounded(floor_us)},
            {"floor_share", rounded(floor_us / time_us)},
            {"bytes", bytes},
            {"gbs", rounded(static_cast<double>(bytes) / time_us / 1000)}};
}

Json machine_to_json(const Session& session) {
    Json json{{"backend", name_of(session.kind())}, {"emulated", session.emulated()}};
    if (const auto& facts = session.facts()) {
        json.update({{"gpu", facts->device.name},
                     {"architecture", facts->device.architecture},
                     {"compute_units", facts->device.compute_units},
                     {"memory_bytes", facts->memory_bytes},
                     {"runtime", facts->runtime}});
    }
    json["splitplan"] = SPLITPLAN_VERSION;
    return json;
}

std::string label_of(const Problem& problem) {
    if (!problem.name.empty()) {
        return problem.name;
    }
    const std::vector<Buffer> buffers = buffers_of(problem);
    const auto sizes_of = [](const Buffer& buffer) {
        return buffer.shape.empty() ? "scalar" : fmt::format("{}", fmt::join(buffer.shape, "x"));
    };
    const bool has_second_input = buffers.size() > 1 && buffers[1].access == Access::read;
    return fmt::format("{}-{}-{}{}", problem_to_json(problem)["op"].get<std::string>(), name_of(buffers[0].dtype),
                       sizes_of(buffers[0]), has_second_input ? fmt::format("-{}", sizes_of(buffers[1])) : "");
}

} // namespace splitplan
