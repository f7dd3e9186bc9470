#pragma once

#include "lib/tune/range.hpp"
#include "lib/tune/refresh.hpp"
#include "lib/tune/user/configurations.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

struct SearchLimits {
    std::optional<u64> candidates; ///< Without this or a budget: a tenth of the space, or 256 if that is more.
    std::optional<double> budget_s;
    u64 seed = 1;
};

/// What `run`, `bench`, `tune` and `sweep` do with a user's kernel, for one problem.
class UserTuner {
public:
    struct Listener {
        std::function<void(const Json& record)> write;
        std::function<void(const std::string& message, Status status)> complain;
    };

    /// `labels` are the first keys of each record.
    UserTuner(const UserSetup& setup, Problem problem, CaseQueue& queue, Json labels, Listener listener);

    /// The first configuration. The worker then has its outputs.
    void check();

    /// The store's fastest configuration, or else the first. Returns it, and splitplan's kernel if that was timed.
    std::vector<TimedCandidate> bench(const Store* store);

    /// One record, of the fastest configuration that it finds.
    void tune(const SearchLimits& limits);

    /// The same, of the best few that were stored, with the source as it is now.
    void refresh(const Refresh& stored);

    /// A record for each configuration of `Space::sets_of`.
    void sweep(const Shard& shard, u64 first_turn);

private:
    std::optional<TimedCandidate> stored_best(const Store& store);
    void write(const TimedCandidate& candidate, const Json& details);
    void write_winner(std::span<const TimedCandidate> timed, Json details);
    void write_only(TimedCandidate& candidate, const Json& details);
    void review(const TimedCandidate& candidate);
    void conclude() const;

    const UserSetup& setup_;
    CaseQueue& queue_;
    Json labels_;
    Listener listener_;
    Configurations configurations_;
    std::optional<TimedCandidate> ours_;
    std::string first_refusal_;
    bool any_ran_ = false;
};

} // namespace splitplan
