#pragma once

// What `tune --refresh` times.

#include "lib/measure/worker/supervisor.hpp"
#include "lib/tune/search.hpp"
#include "lib/tune/store/ranking.hpp"

namespace splitplan {

/// If too few still count, the best of the older ones make up the number.
Records best_few(Records records);

class Refresh {
public:
    /// Of splitplan's kernels, or of one kernel file. Refuses a store that is missing or holds no such timing.
    explicit Refresh(const std::string& store_path, const UserKernel* kernel = nullptr);
    Refresh(const Refresh&) = delete;
    Refresh& operator=(const Refresh&) = delete;
    ~Refresh() = default;

    /// How the store's latest row was timed.
    [[nodiscard]] const Conditions& latest_conditions() const { return records_.back().conditions; }

    /// Each stored problem that the machine can time, once for each set of limits that it was tuned under.
    [[nodiscard]] std::vector<Problem> problems(const Machine& machine) const;

    /// Those of the plan's problem and device that are allowed.
    [[nodiscard]] Records records_of(const Plan& plan, const std::function<bool(const Record&)>& is_allowed) const;

    /// The untuned plan, then the best few stored ones that keep its constraints.
    [[nodiscard]] TimedCandidates candidates(const Plan& untuned) const;

private:
    std::vector<Record> records_;
    RecordGroups by_problem_;
};

} // namespace splitplan
