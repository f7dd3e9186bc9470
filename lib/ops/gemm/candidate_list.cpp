#include "lib/ops/gemm/candidate_list.hpp"

#include "lib/ops/gemm/cost.hpp"

namespace splitplan::gemm {

namespace {

/// A batch-invariant plan has this chunk whatever m and n, unless the constraints give another.
constexpr u64 invariant_chunk = 4096;

/// With so few rows of x, a block of a direct mainloop can ask for all of its aligned rows at once.
bool gains_nothing_from_stages(const Setting& setting) {
    return setting.problem.m < 4 && !setting.weights.is_quantised() && !setting.problem.experts &&
           setting.problem.k * setting.element_bytes <= 32 << 10 && setting.has_aligned_rows();
}

} // namespace

CandidateList::CandidateList(const Problem& problem, const Constraints& constraints, const Profile& profile)
    : CandidateListOf(problem.k, constraints), setting(problem, constraints, profile.device),
      units(profile.device.compute_units), m(std::max<u64>(problem.m, 1)), n(std::max<u64>(problem.n, 1)),
      profile_(profile) {
    listed.reserve(64);
    if (constraints.batch_invariant) {
        const u64 chunk = constraints.max_workspace ? problem.k : invariant_chunk; // Partials grow with m.
        dictate(split_k(ceil_div(problem.k, std::max<u64>(chunk, 1))));
    }
}

Finish CandidateList::usual_finish(const Split& split, const Schedule& schedule) const {
    const bool whole =
        schedule.sharing == Sharing::per_tile ? split.splits == 1 : split.chunk % shared_pitch(setting) == 0;
    // One block merges a whole tile, so a large tile needs the second launch.
    const u64 outputs = schedule.tile_m * schedule.tile_n;
    const bool small = (outputs <= 2 * usual_block_size && split.splits <= most_single_launch_splits) ||
                       (setting.weights.is_quantised() && outputs * split.splits <= 16 * usual_block_size);
    const bool single = profile_.single_launch_finish && small && schedule.sharing == Sharing::per_tile &&
                        !setting.constraints.batch_invariant;
    return finish_for(!whole, setting.constraints, single ? Finish::single_launch : Finish::second_launch);
}

Split CandidateList::split_k(u64 splits) const {
    const Split split = split_near(splits, setting.k_tile);
    const u64 group = setting.weights.group_size;
    return group == 0 || split.chunk % group == 0 ? split : split_near(splits, group);
}

void CandidateList::add(const Split& split, const Schedule& schedule) {
    if (!setting.problem.experts) {
        score(split, schedule);
        return;
    }
    Schedule each = schedule;
    const kernels::RoutingLayout routing = setting.routing_layout(schedule);
    each.blocks = saturating_multiply(std::max<u64>(routing.bands, 1) * ceil_div(n, schedule.tile_n), split.splits);
    if (const Tiling tiling = tile(setting, split, each); routing.is_sorted && tiling.refusal.empty()) {
        // Each block has to sort the choices, so there are no more than run at once.
        each.blocks = units * resident_blocks(work_of(setting, each, tiling, profile_).main, profile_);
    }
    score(split, each);
}

void CandidateList::score(const Split& split, const Schedule& schedule) {
    const Tiling tiling = tile(setting, split, schedule);
    if (admits(tiling) &&
        (schedule.matrix != MatrixUnit::wgmma || kernels::has_group_registers(schedule.block_size, tiling.sums))) {
        listed.push_back({split, schedule, work_of(setting, schedule, tiling, profile_).time_us});
    }
}

std::vector<Candidate> candidates(const Problem& problem, const Constraints& constraints, const Profile& profile) {
    CandidateList list(problem, constraints, profile);
    if (!constraints.batch_invariant) { // The order in which a direct mainloop adds follows from its tile.
        add_direct_candidates(list);
    }
    if (list.listed.empty() || !gains_nothing_from_stages(list.setting)) {
        add_staged_candidates(list);
    }
    return std::move(list).take();
}

} // namespace splitplan::gemm
