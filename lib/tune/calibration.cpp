#include "lib/tune/calibration.hpp"

#include "lib/format/fields.hpp"
#include "lib/planner/candidate_work.hpp"
#include "lib/planner/kernel_family.hpp"
#include "lib/tune/case_json.hpp"
#include "lib/tune/search.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/json/profile.hpp"
#include "splitplan/plan/planning.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

constexpr u64 candidates_per_problem = 14;
constexpr u64 most_problems = 2000;

/// Fewer say too little of an operation to call it calibrated.
constexpr std::ptrdiff_t least_problems = 4;

void require_comparable(const Fields& record, const Device& timed, const Device& device) {
    if (const Json* const machine = record.find("machine");
        machine != nullptr && Fields("machine", *machine).flag("emulated") == true) {
        refuse("machine: the emulator's times say nothing about a GPU; give records from the GPU itself");
    }
    if (const Json* const json = record.find("method")) {
        if (const Fields method("method", *json); method.text("cache") != "cold" || method.text("launch") != "graph") {
            refuse("method: the model is of graphs on a cold cache; time again without cache and launch");
        }
    }
    if (timed.architecture != device.architecture || timed.compute_units != device.compute_units) {
        refuse("device: the times are of {}, which is not like {}; name its profile with device", timed.name,
               device.name);
    }
}

/// None if today's kernels cannot run it.
std::optional<Candidate> read_candidate(const Problem& problem, const Device& device, const Fields& fields) {
    Candidate candidate{.schedule = schedule_from_json(problem, fields.need("schedule"))};
    if (length_to_split(problem)) {
        const Fields split("split", fields.need("split"));
        candidate.split.splits = split.need("splits", &Fields::size);
        candidate.split.chunk = split.need("chunk", &Fields::size);
    }
    try {
        candidate.split = make_plan(problem, device, candidate).split;
    } catch (const Error&) {
        return std::nullopt;
    }
    return candidate;
}

} // namespace

void Calibration::add(const Json& record) {
    const Fields fields("record", record);
    if (fields.has("kernel") || (fields.has("error") && !fields.has("plan"))) {
        return; // A user's kernel, or a refused case.
    }
    const Fields plan("plan", fields.need("plan"));
    require_comparable(fields, device_from_json(plan.need("device")), start_.device);
    const Problem problem = problem_from_json(plan.need("problem"));
    if (const Json* const machine = fields.find("machine")) {
        gpu_ = Fields("machine", *machine).text("gpu").value_or(gpu_);
    }

    TimedProblem timed{.table = &coefficients_of(problem.operation)};
    std::vector<Candidate> candidates;
    const auto take = [&](const Fields& decision, const Fields& timing) {
        const double time_us = timing.real("time_us").value_or(0);
        if (time_us > 0 && kernels_for(problem).has_source()) {
            const std::optional<Candidate> candidate = read_candidate(problem, start_.device, decision);
            if (candidate && work_of(problem, start_, *candidate).time_us > 0) {
                candidates.push_back(*candidate);
                timed.times_us.push_back(time_us);
            }
        }
    };
    if (const Json* const listed = fields.find("candidates")) {
        for (const Json& each : *listed) {
            take({"candidate", each}, {"candidate", each});
        }
    } else {
        take(plan, fields);
    }
    if (!candidates.empty()) {
        timed.estimates_us = [problem, candidates](const Profile& profile) {
            std::vector<double> estimates(candidates.size());
            std::ranges::transform(candidates, estimates.begin(),
                                   [&](const Candidate& each) { return work_of(problem, profile, each).time_us; });
            return estimates;
        };
        problems_.push_back(std::move(timed));
    }
}

void Calibration::measure(CaseQueue& queue, std::chrono::duration<double> budget,
                          const std::function<void(const Json& record)>& report) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point began = Clock::now();
    Profile profile = start_;
    bool refitted = false;
    for (u64 round = 0; round == 0 || (Clock::now() - began < budget && problems_.size() < most_problems); ++round) {
        // So that a poor start does not decide which candidates are seen.
        if (!refitted && !problems_.empty() && Clock::now() - began > budget / 3) {
            profile = fit();
            refitted = true;
        }
        for (const Problem& problem : calibration_problems(round)) {
            TimedCandidates chosen = select_candidates(make_plan(problem, profile), profile, candidates_per_problem);
            queue.add(std::move(chosen.list), [&, considered = chosen.considered](auto timed) {
                const Json record = tune_record(Json::object(), timed, considered, queue);
                report(record);
                add(record);
            });
        }
    }
    queue.drain();
}

Profile Calibration::fit() const {
    if (problems_.empty()) {
        refuse("from: there is no time to fit; give records of tune, sweep or bench");
    }
    Profile profile = fit_profile(problems_, start_);
    profile.calibrated_operations.clear();
    for (const CoefficientGroup& group : profile.coefficients) {
        if (std::ranges::count(problems_, group.table, &TimedProblem::table) >= least_problems) {
            profile.calibrated_operations.emplace_back(group.table->name);
        }
    }
    profile.calibrated = !profile.calibrated_operations.empty();
    return profile;
}

std::string Calibration::describe(const Profile& profile) const {
    std::vector<std::string> parts;
    for (const CoefficientGroup& group : profile.coefficients) {
        if (const Accuracy accuracy = accuracy_of(problems_, *group.table, profile); accuracy.problems != 0) {
            parts.push_back(fmt::format("{} {}, {:.3f}, {:.1f}%", group.table->name, accuracy.problems, accuracy.regret,
                                        100 * accuracy.median_error));
        }
    }
    return fmt::format("Fitted to timings on {}. Problems, regret and median error: {}.", gpu_, fmt::join(parts, "; "));
}

} // namespace splitplan
