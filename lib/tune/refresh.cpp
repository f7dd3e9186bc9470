#include "lib/tune/refresh.hpp"

#include "lib/tune/store/keys.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <unordered_set>

namespace splitplan {

namespace {

constexpr std::size_t most_refreshed = 4;

} // namespace

Records best_few(Records records) {
    Records best;
    while (best.size() < most_refreshed && !records.empty()) {
        const Records sound = rank(records).sound;
        best.insert(best.end(), sound.begin(), sound.end());
        const std::unordered_set<const Record*> seen(sound.begin(), sound.end());
        std::erase_if(records, [&](const Record* record) { return seen.contains(record) || !record->usable(); });
    }
    best.resize(std::min(best.size(), most_refreshed));
    return best;
}

Refresh::Refresh(const std::string& store_path, const UserKernel* kernel)
    : records_(splitplan::records_of(Store(store_path, Store::Mode::read))) {
    const auto is_wanted = [&](const Record& record) {
        if (!record.kernel || kernel == nullptr) {
            return !record.kernel && kernel == nullptr;
        }
        std::error_code missing;
        return record.kernel->digest == kernel->digest ||
               std::filesystem::equivalent(record.kernel->file, kernel->file, missing);
    };
    std::erase_if(records_, std::not_fn(is_wanted));
    if (records_.empty()) {
        refuse("store: {} holds no timing{} to refresh; tune some problems into it first", in_quotes(store_path),
               kernel != nullptr ? " of " + in_quotes(kernel->file) : "");
    }
    for (const Record& record : records_) {
        by_problem_.add(problem_key(record.problem) + record.conditions.device, record);
    }
}

std::vector<Problem> Refresh::problems(const Machine& machine) const {
    std::vector<Problem> problems;
    for (const std::string& key : by_problem_.keys()) {
        std::unordered_set<std::string> limits;
        for (const Record* const record : by_problem_.at(key)) {
            if (machine.profile && (record->emulated() || record->conditions.device != machine.profile->device.name)) {
                continue;
            }
            // A sweep's rows fix their splits, and a policy's row was timed only to compare with.
            Problem problem = under_policy(record->problem, Policy::automatic);
            const bool is_limit = record->untuned || limits.empty();
            if (is_limit && limits.insert(to_text(constraints_to_json(problem))).second) {
                problem.device = machine.profile ? "" : record->conditions.device;
                problems.push_back(std::move(problem));
            }
        }
    }
    if (problems.empty()) {
        refuse("store: it holds no time from a GPU like this one; refresh it where it was tuned");
    }
    return problems;
}

Records Refresh::records_of(const Plan& plan, const std::function<bool(const Record&)>& is_allowed) const {
    Records allowed = by_problem_.at(problem_key(plan.problem) + plan.device.name);
    prefer_gpu_times(allowed);
    std::erase_if(allowed, [&](const Record* record) { return !is_allowed(*record); });
    return allowed;
}

TimedCandidates Refresh::candidates(const Plan& untuned) const {
    const Records allowed =
        records_of(untuned, [&](const Record& record) { return with_record(untuned, record).has_value(); });
    TimedCandidates candidates{{candidate_for(untuned)}, allowed.size()};
    candidates.list.front().policies = {Policy::automatic};
    for (const Record* const record : best_few(allowed)) {
        add_once(candidates.list, candidate_for(with_record(untuned, *record).value_or(untuned)));
    }
    return candidates;
}

} // namespace splitplan
