#pragma once

// The kernels that a problem is planned for: splitplan's own for its operation, or one of the user's that the problem
// only describes. Whatever depends on which it is goes through this interface.

#include "lib/base/datum.hpp"
#include "lib/base/keys.hpp"
#include "lib/cost/work.hpp"
#include "splitplan/plan/plan.hpp"

namespace splitplan {

/// All problems here are complete, and but for `settled` they are those of a plan.
class KernelFamily {
public:
    KernelFamily() = default;
    KernelFamily(const KernelFamily&) = delete;
    KernelFamily& operator=(const KernelFamily&) = delete;
    virtual ~KernelFamily() = default;

    /// If not, its plans cannot be run or emitted, and the cost model was not fitted to it.
    [[nodiscard]] virtual bool has_source() const = 0;

    /// The problem as a plan for this device states it.
    [[nodiscard]] virtual Problem settled(Problem problem, const Profile& profile) const = 0;

    [[nodiscard]] virtual std::vector<Candidate> listed(const Problem& problem, const Profile& profile) const = 0;
    [[nodiscard]] virtual Candidate chosen(const Problem& problem, const Profile& profile) const = 0;
    [[nodiscard]] virtual Work work(const Problem& problem, const Profile& profile,
                                    const Candidate& candidate) const = 0;

    /// Of a plan that has all but its workspace and launches.
    [[nodiscard]] virtual Lowered lowered(const Plan& plan) const = 0;

    /// What the chunks of its plans should be multiples of, beside `align`.
    [[nodiscard]] virtual u64 step(const Problem& problem) const = 0;

    [[nodiscard]] virtual Schedule read_schedule(const Problem& problem, const Keys& keys) const = 0;
    [[nodiscard]] virtual Properties write_schedule(const Problem& problem, const Schedule& schedule) const = 0;
};

const KernelFamily& kernels_for(const Problem& problem);

/// For whatever runs, times or emits a plan.
void require_source(const Problem& problem);

} // namespace splitplan
