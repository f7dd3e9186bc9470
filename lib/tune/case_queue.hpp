#pragma once

#include "lib/measure/worker/supervisor.hpp"
#include "lib/tune/store/store.hpp"

namespace splitplan {

struct QueueSettings {
    WorkerSettings worker;
    std::optional<std::string> store;
    bool retry = false;   ///< Whether to measure again what the store has as a fault or a hang.
    bool refresh = false; ///< Whether to measure everything again, and to outdate the problems' other rows.
};

/// A queue of cases, each some plans of one problem. It takes what it can from the store, compiles the next cases
/// while one is measured, and reports them in order, each only after it is in the store.
class CaseQueue {
public:
    /// Opens the store, but not yet the GPU.
    explicit CaseQueue(QueueSettings settings);

    /// These open the GPU.
    const Machine& machine() { return supervisor().machine(); }
    Profiles& profiles();
    Supervisor& supervisor();

    [[nodiscard]] const TuningMethod& method() const { return settings_.worker.method; }

    using Report = std::function<void(std::span<const TimedCandidate>)>;

    /// May measure and report earlier cases. A case with no candidate only keeps its place in the order.
    void add(std::vector<TimedCandidate> candidates, Report report);

    /// Measures and reports all that is queued.
    void drain();

    /// Races candidates of one problem that the store lacks, ahead of the queue, and stores them.
    void measure_now(const std::vector<TimedCandidate*>& candidates, const RaceLimits& limits = {});

private:
    struct Case {
        std::vector<TimedCandidate> candidates;
        Report report;
    };

    TimingKey key_of(const TimedCandidate& candidate);
    [[nodiscard]] bool refreshes(const TimedCandidate& candidate) const;
    bool resume(TimedCandidate& candidate);
    std::vector<TimedCandidate*> resume(std::vector<TimedCandidate>& candidates);
    void keep(std::span<TimedCandidate* const> measured, const TimedCandidate* untuned);
    StoredTiming row_of(const TimedCandidate& candidate, bool untuned);
    void finish_first();

    QueueSettings settings_;
    std::string started_at_ = time_now();
    std::unique_ptr<Store> store_;
    std::optional<Supervisor> supervisor_;
    std::optional<Profiles> profiles_;
    std::deque<Case> cases_;
    std::size_t queued_candidates_ = 0;
};

} // namespace splitplan
