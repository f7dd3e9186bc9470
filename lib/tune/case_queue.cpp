#include "lib/tune/case_queue.hpp"

#include "lib/base/host/parallel.hpp"
#include "lib/measure/worker/stop_signals.hpp"
#include "lib/tune/store/keys.hpp"
#include "lib/tune/user/user_json.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

/// Enough plans are queued behind the first case to keep every core compiling.
constexpr u64 candidates_ahead_per_core = 4;
constexpr std::size_t most_cases_ahead = 256;

} // namespace

CaseQueue::CaseQueue(QueueSettings settings) : settings_(std::move(settings)) {
    if (settings_.store) {
        store_ = std::make_unique<Store>(*settings_.store, Store::Mode::write);
    }
}

Supervisor& CaseQueue::supervisor() { return supervisor_ ? *supervisor_ : supervisor_.emplace(settings_.worker); }

Profiles& CaseQueue::profiles() {
    if (profiles_) {
        return *profiles_;
    }
    const std::optional<Profile>& gpu = machine().profile;
    return gpu ? profiles_.emplace(*gpu) : profiles_.emplace();
}

TimingKey CaseQueue::key_of(const TimedCandidate& candidate) {
    return {problem_key(candidate.plan.problem),
            device_key(candidate.plan.device),
            machine().gpu,
            machine().compiler,
            to_text(method_to_json(method())),
            candidate.kernel};
}

/// splitplan's kernel is only a yardstick for a user's, and one time of it must not outdate its tuning.
bool CaseQueue::refreshes(const TimedCandidate& candidate) const {
    return settings_.refresh && (candidate.user || !settings_.worker.user);
}

/// Fills in the timing, if the store has it.
bool CaseQueue::resume(TimedCandidate& candidate) {
    const bool may_resume = store_ && !refreshes(candidate) && !candidate.resumed;
    if (const auto stored = may_resume ? store_->find(key_of(candidate)) : std::nullopt) {
        store_->decode([&] { candidate.timing = timing_from_json(parse_json(stored->record)); });
        const Outcome outcome = candidate.timing.outcome;
        candidate.resumed = !settings_.retry || (outcome != Outcome::faulted && outcome != Outcome::hung);
    }
    return candidate.resumed;
}

/// Returns the candidates that the store lacks.
std::vector<TimedCandidate*> CaseQueue::resume(std::vector<TimedCandidate>& candidates) {
    std::vector<TimedCandidate*> missing;
    for (TimedCandidate& candidate : candidates) {
        if (!resume(candidate)) {
            missing.push_back(&candidate);
        }
    }
    return missing;
}

void CaseQueue::add(std::vector<TimedCandidate> candidates, Report report) {
    StopSignals::throw_if_asked();
    for (const TimedCandidate* const candidate : resume(candidates)) {
        supervisor().expect(candidate->plan);
    }
    queued_candidates_ += candidates.size();
    cases_.push_back({std::move(candidates), std::move(report)});
    const u64 ahead = candidates_ahead_per_core * usable_cores();
    while (cases_.size() > most_cases_ahead || queued_candidates_ - cases_.front().candidates.size() >= ahead) {
        finish_first();
    }
}

void CaseQueue::drain() {
    while (!cases_.empty()) {
        finish_first();
    }
}

StoredTiming CaseQueue::row_of(const TimedCandidate& candidate, bool untuned) {
    const Timing& timing = candidate.timing;
    Json record = candidate.user ? configuration_to_json(candidate) : candidate_to_json(candidate.plan);
    if (candidate.user) {
        record["kernel"] = kernel_to_json(*settings_.worker.user);
    }
    record.update(timing_to_json(timing));
    record["constraints"] = constraints_to_json(candidate.plan.problem);
    record["untuned"] = untuned;
    record["refreshed"] = refreshes(candidate);
    // One date for a whole refresh keeps its cases of one problem from outdating each other.
    return {key_of(candidate), std::string(name_of(timing.outcome)),
            timing.ok() ? std::optional(timing.time.median) : std::nullopt, to_text(record),
            refreshes(candidate) ? started_at_ : ""};
}

void CaseQueue::keep(std::span<TimedCandidate* const> measured, const TimedCandidate* untuned) {
    if (store_) {
        std::vector<StoredTiming> rows;
        for (const TimedCandidate* const candidate : measured) {
            if (candidate->timing.lasting) {
                rows.push_back(row_of(*candidate, candidate == untuned));
            }
        }
        store_->add(rows);
    }
}

void CaseQueue::measure_now(const std::vector<TimedCandidate*>& candidates, const RaceLimits& limits) {
    StopSignals::throw_if_asked();
    std::vector<TimedCandidate*> missing = candidates;
    std::erase_if(missing, [&](TimedCandidate* candidate) { return resume(*candidate); });
    supervisor().measure(missing, nullptr, limits);
    keep(missing, nullptr);
}

void CaseQueue::finish_first() {
    auto [candidates, report] = std::move(cases_.front());
    cases_.pop_front();
    queued_candidates_ -= candidates.size();
    // Another writer, or an earlier case with the same launches, may have timed some since they were queued.
    const std::vector<TimedCandidate*> missing = resume(candidates);
    if (!missing.empty()) {
        supervisor().measure(missing, candidates.data(), {settings_.worker.budget_s});
    }
    keep(missing, candidates.size() > 1 || settings_.refresh ? candidates.data() : nullptr);
    report(candidates);
}

} // namespace splitplan
