#include "lib/tune/search.hpp"

#include "lib/measure/bench.hpp"
#include "lib/tune/store/keys.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

#include <map>

namespace splitplan {

namespace {

/// Hands out candidates in turn by estimate and by novelty. The best estimates alone would be near copies of each
/// other, and would miss the winner just where the model is wrong.
class CandidatePicker {
public:
    CandidatePicker(const Problem& problem, std::span<const Candidate> by_estimate) {
        for (const Candidate& candidate : by_estimate) {
            Entry& entry = left_.emplace_back(Entry{candidate, {}});
            entry.traits.push_back(&uses_[std::to_string(entry.candidate.split.splits)]);
            const Json schedule = schedule_to_json(problem, entry.candidate.schedule);
            for (const auto& [key, value] : schedule.items()) {
                entry.traits.push_back(&uses_[key + to_text(value)]);
            }
        }
    }

    std::optional<Candidate> next() {
        if (left_.empty()) {
            return std::nullopt;
        }
        const auto chosen = taken_++ % 2 == 0 ? left_.begin() : std::ranges::min_element(left_, {}, &Entry::rarest_use);
        for (u64* const uses : chosen->traits) {
            ++*uses;
        }
        const Candidate candidate = chosen->candidate;
        left_.erase(chosen);
        return candidate;
    }

private:
    /// A trait is a split count, or the value of one field of the schedule.
    struct Entry {
        Candidate candidate;
        std::vector<u64*> traits;

        [[nodiscard]] u64 rarest_use() const {
            return *std::ranges::min(traits, {}, [](const u64* uses) { return *uses; });
        }
    };

    std::map<std::string, u64> uses_;
    std::vector<Entry> left_;
    u64 taken_ = 0;
};

void add_policy(std::vector<TimedCandidate>& candidates, const Plan& untuned, const Profile& profile, Policy policy) {
    Plan plan = untuned;
    try {
        if (policy != untuned.problem.constraints.policy) {
            plan = make_plan(under_policy(untuned.problem, policy), profile);
        }
    } catch (const Error&) {
        return; // The operation or the device has no such plan.
    }
    const auto within_constraints = with_candidate(untuned, {plan.split, plan.schedule, plan.estimate.time_us});
    TimedCandidate candidate = candidate_for(within_constraints.value_or(plan));
    candidate.eligible = within_constraints.has_value();
    add_once(candidates, std::move(candidate)).policies.push_back(policy);
}

} // namespace

TimedCandidate candidate_for(Plan plan) {
    std::string kernel = kernel_key(plan);
    return {.plan = std::move(plan), .kernel = std::move(kernel)};
}

TimedCandidate& add_once(std::vector<TimedCandidate>& candidates, TimedCandidate candidate) {
    const auto same = std::ranges::find(candidates, candidate.kernel, &TimedCandidate::kernel);
    return same != candidates.end() ? *same : candidates.emplace_back(std::move(candidate));
}

TimedCandidates select_candidates(const Plan& untuned, const Profile& profile, u64 most) {
    const std::vector<Candidate> listed = list_candidates(untuned.problem, profile);
    TimedCandidates candidates{{candidate_for(untuned)}, listed.size()};
    add_policy(candidates.list, untuned, profile, Policy::automatic);
    for (const Policy policy : fixed_policies) {
        add_policy(candidates.list, untuned, profile, policy);
    }
    CandidatePicker picker(untuned.problem, listed);
    for (auto candidate = picker.next(); candidate && candidates.list.size() < most; candidate = picker.next()) {
        if (std::optional<Plan> plan = with_candidate(untuned, *candidate)) {
            add_once(candidates.list, candidate_for(std::move(*plan)));
        }
    }
    return candidates;
}

} // namespace splitplan
