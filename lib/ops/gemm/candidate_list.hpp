#pragma once

#include "lib/ops/gemm/tiling.hpp"
#include "lib/plan/candidate_list.hpp"

namespace splitplan::gemm {

/// With more, the one block that merges in a single launch is slower than a second launch.
inline constexpr u64 most_single_launch_splits = 32;

/// An expert's rows of w pass through the cache once for each band, so a routing that is skewed needs bands this tall.
inline constexpr u64 least_band = 8;

/// The candidates so far, and what the searches for each mainloop have in common.
class CandidateList : public CandidateListOf<Schedule> {
public:
    CandidateList(const Problem& problem, const Constraints& constraints, const Profile& profile);

    /// The split that is dictated, or else one into at most `splits` chunks of whole K-tiles.
    [[nodiscard]] Split split_k(u64 splits) const;

    /// For a schedule that has its sharing and its tile.
    [[nodiscard]] Finish usual_finish(const Split& split, const Schedule& schedule) const;

    [[nodiscard]] u64 tiles_of(const Schedule& schedule) const {
        return std::max<u64>(setting.usual_bands(schedule.tile_m), 1) * ceil_div(n, schedule.tile_n);
    }

    /// The rows of x that a tile takes, if that is at most `most`.
    [[nodiscard]] u64 tile_m_within(u64 most) const {
        return setting.problem.experts ? std::min(m, most) : ceil_div(m, ceil_div(m, most));
    }

    /// Scores and lists it, if it can run.
    void add(const Split& split, const Schedule& schedule);

    const Setting setting;
    const u64 units;
    const u64 m, n; ///< At least 1.

private:
    void score(const Split& split, const Schedule& schedule);

    const Profile& profile_;
};

void add_direct_candidates(CandidateList& list);
void add_staged_candidates(CandidateList& list);

} // namespace splitplan::gemm
