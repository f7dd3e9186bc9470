#include "splitplan/tune/compare.hpp"

#include "splitplan/bench/bench.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/plan/planner.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

/// Fewer samples say nothing about their own noise.
constexpr u64 least_samples = 3;

Verdict verdict_on(const Statistics& before, const Statistics& after, double noise) {
    if (std::min(before.samples, after.samples) < least_samples) {
        return Verdict::inconclusive;
    }
    if (after.low > before.high * (1 + noise)) {
        return Verdict::slower;
    }
    return before.low > after.high * (1 + noise) ? Verdict::faster : Verdict::inconclusive;
}

Json side_to_json(const SavedResult& result) {
    Json json = timing_to_json(result.timing.value_or(Timing{}));
    if (length_to_split(result.problem)) {
        json["splits"] = result.split.splits;
    }
    json["gpu"] = result.gpu;
    return json;
}

} // namespace

Comparison::Comparison(const SavedResult* old_result, const SavedResult* new_result, const Thresholds& thresholds)
    : before(old_result), after(new_result) {
    if (after == nullptr) {
        verdict = Verdict::removed;
    } else if (!after->usable()) {
        verdict = Verdict::failed;
        regression = thresholds.fail_over && (before == nullptr || before->usable());
    } else if (before == nullptr || !before->usable()) {
        verdict = before == nullptr ? Verdict::added : Verdict::fixed;
    } else if (before->timing && after->timing && before->time_us() > 0) {
        verdict = verdict_on(before->timing->time, after->timing->time, thresholds.noise);
        change = after->time_us() / before->time_us() - 1;
        regression = verdict == Verdict::slower && change > thresholds.fail_over.value_or(HUGE_VAL);
    }
}

std::string comparison_key(Problem problem) {
    problem.name = problem.device = "";
    return to_text(problem_to_json(problem));
}

Json comparison_to_json(const Comparison& comparison) {
    const Problem& problem = (comparison.after != nullptr ? comparison.after : comparison.before)->problem;
    Json json{{"name", label_of(problem)}, {"verdict", name_of(comparison.verdict)}};
    if (comparison.change) {
        json["change"] = rounded(*comparison.change);
    }
    json["regression"] = comparison.regression;
    if (comparison.before != nullptr) {
        json["old"] = side_to_json(*comparison.before);
    }
    if (comparison.after != nullptr) {
        json["new"] = side_to_json(*comparison.after);
    }
    json["problem"] = problem_to_json(problem);
    return json;
}

} // namespace splitplan
