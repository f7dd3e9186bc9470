#include "lib/planner/own_kernel_model.hpp"
#include "lib/planner/operations.hpp"

#include "kernels/core/partials.hpp"
#include "lib/ops/operation_type.hpp"
#include "lib/plan/partials.hpp"
#include "splitplan/plan/planning.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace splitplan {

namespace {

/// Every count up to this is tried, and then those that give each compute unit a whole number of blocks.
constexpr u64 dense_splits = 32;
constexpr u64 most_turns = 4;

/// The model was not fitted to the user's kernel, so a smaller gain than this does not pay for more splits.
constexpr double least_gain = 0.02;

// What is assumed of a kernel that splitplan cannot see: it loads 16 bytes at a time, and its merge is like ours.
constexpr double instructions_per_load = 8;
constexpr u64 most_merge_lanes = 256;

} // namespace

OwnKernelModel::OwnKernelModel(const Problem& problem, const KernelFigures& figures)
    : problem_(problem), figures_(figures), tiles_(problem.operation.type().tiles(problem.operation).value_or(Tiles{})),
      outputs_(std::accumulate(tiles_.outputs.begin(), tiles_.outputs.end(), tiles_.batches, saturating_multiply)),
      bytes_(real(bytes_moved(problem))) {}

u64 OwnKernelModel::workspace_bytes(const Split& split) const {
    return split.splits == 1 ? 0
                             : saturating_multiply(saturating_multiply(outputs_, split.splits), tiles_.partial_bytes);
}

// Tiles that run at once share what they read through the cache. Later ones read it again, unless it all fits.
double OwnKernelModel::passes(const Profile& profile, const Split& split) const {
    const double turns = real(blocks_with_work(split)) / real(figures_.blocks_per_cu * profile.device.compute_units);
    return bytes_ > real(profile.cache_bytes) ? std::clamp(turns, 1.0, real(figures_.readers)) : 1;
}

// A block whose chunk lies past its sequence's end leaves at once.
u64 OwnKernelModel::blocks_with_work(const Split& split) const {
    if (tiles_.lengths.empty() || split.chunk == 0) {
        return saturating_multiply(figures_.tiles, split.splits);
    }
    u64 chunks = 0;
    for (const u64 length : tiles_.lengths) {
        chunks += std::max<u64>(ceil_div(length, split.chunk), 1);
    }
    return figures_.tiles / tiles_.lengths.size() * chunks;
}

MergeWork OwnKernelModel::merge_work(const Split& split) const {
    const Finish finish = finish_for(split.splits > 1 && figures_.tiles != 0, problem_.constraints);
    if (finish == Finish::none) {
        return {};
    }
    const u64 lanes = std::min(std::bit_ceil(ceil_div(split.splits, 2)), most_merge_lanes);
    const double bytes = real(workspace_bytes(split));
    return {.finish = finish,
            .round_trips = real(ceil_div(split.splits, lanes * kernels::partials_in_flight(tiles_.partial_bytes))),
            .block_bytes = finish == Finish::single_launch ? bytes / real(figures_.tiles) : 0,
            .total_bytes = bytes,
            .tail_steps = real(std::countr_zero(lanes))};
}

Work OwnKernelModel::work(const Profile& profile, const Split& split) const {
    const u64 positions = split.end(0);
    const double loads = real(std::min(figures_.step, positions)) * figures_.position_bytes / real(vector_bytes) /
                         real(figures_.threads);
    const double steps = real(std::max<u64>(ceil_div(positions, figures_.step), 1));
    Work work;
    work.add_launch({.blocks = blocks_with_work(split),
                     .threads = ceil_multiple(figures_.threads, profile.device.wave_size),
                     .read_bytes = bytes_ * passes(profile, split),
                     .block_bytes = real(positions) * figures_.position_bytes,
                     .round_trips = steps,
                     .instructions = steps * std::max(loads, 1.0) * instructions_per_load,
                     .tail_steps = real(std::bit_width(figures_.threads - 1)),
                     .blocks_per_cu = figures_.blocks_per_cu},
                    profile);
    work.add_merge(merge_work(split), profile);
    return work;
}

std::vector<Candidate> OwnKernelModel::ranked_splits(const Profile& profile) const {
    const SplitRule rule = split_rule_of(problem_);
    std::vector<u64> counts(dense_splits);
    std::iota(counts.begin(), counts.end(), 1);
    for (u64 each = 1; each <= most_turns * figures_.blocks_per_cu && figures_.tiles != 0; ++each) {
        counts.push_back(each * profile.device.compute_units / figures_.tiles);
    }
    std::ranges::sort(counts);

    std::vector<Candidate> listed;
    for (const u64 count : counts) {
        const Split split = rule.near(count, figures_.step);
        // The first is kept in any case, so that lowering it names what is wrong.
        if (listed.empty() ||
            (split != listed.back().split && fits_workspace(workspace_bytes(split), problem_.constraints))) {
            listed.push_back({split, {}, work(profile, split).time_us});
        }
    }
    std::ranges::stable_sort(listed, {}, &Candidate::time_us);
    return listed;
}

Problem in_whole_steps(Problem problem, u64 step) {
    Constraints& constraints = problem.constraints;
    const u64 asked = constraints.align.value_or(1);
    const u64 align = checked_multiply(asked, step / std::gcd(asked, step), "align");
    constraints.align = align;
    if (constraints.policy == Policy::automatic && constraints.splits > u64{1} && !constraints.chunk) {
        const u64 steps = std::max<u64>(ceil_div(length_to_split(problem).value_or(0), align), 1);
        if (ceil_div(steps, ceil_div(steps, constraints.splits.value_or(1))) != constraints.splits) {
            constraints.policy = Policy::padded;
        }
    }
    return problem;
}

Candidate choose_split(std::span<const Candidate> ranked) {
    std::vector listed(ranked.begin(), ranked.end());
    std::erase_if(listed, [limit = listed.front().time_us * (1 + least_gain)](const Candidate& each) {
        return each.time_us > limit;
    });
    return std::ranges::min(listed, {}, [](const Candidate& each) { return each.split.splits; });
}

} // namespace splitplan
