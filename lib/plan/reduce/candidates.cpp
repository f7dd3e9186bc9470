#include "splitplan/plan/reduce/cost.hpp"

#include <algorithm>
#include <bit>

namespace splitplan::reduce {

namespace {

constexpr u64 cache_line_bytes = 128;

/// A batch-invariant schedule is the best one for this many contiguous rows of the same length and type.
constexpr u64 invariant_batch = 32;

class CandidateList {
public:
    CandidateList(const Problem& problem, const Constraints& constraints, const Profile& profile)
        : setting_(problem, constraints, profile.device), scorer_(problem, setting_, profile), profile_(profile),
          rule_(setting_.geometry.length, constraints) {}

    std::vector<Candidate> list() && {
        const Geometry& geometry = setting_.geometry;
        for (const u64 block_size : block_sizes()) {
            if (setting_.has_rows()) {
                add_rows(Pattern::rows, block_size);
            }
            if (setting_.has_slabs()) {
                add_short_rows(block_size);
            }
            if (setting_.has_columns()) {
                add_columns(Pattern::columns, block_size, ceil_div(setting_.row_elements(), setting_.packet_width));
            }
            if (setting_.has_skewed_columns() && geometry.reduced.front().input_stride % setting_.packet_width != 0) {
                add_columns(Pattern::skewed_columns, block_size,
                            ceil_div(setting_.row_elements() - 1, setting_.packet_width) + 1);
            }
            if (setting_.has_narrow_columns() && setting_.row_elements() % setting_.packet_width != 0) {
                add_splits({Pattern::narrow_columns, block_size, 1});
            }
        }
        if (listed_.empty() || !(setting_.has_rows() || setting_.has_columns())) {
            for (const u64 block_size : block_sizes()) {
                add_rows(Pattern::strided_rows, block_size);
                if (geometry.outputs > 1) {
                    add_columns(Pattern::strided_columns, block_size, geometry.outputs);
                }
            }
        }
        if (listed_.empty() && least_workspace_) {
            refuse("max_workspace: these splits need {} bytes; raise max_workspace or use fewer splits",
                   *least_workspace_);
        }
        if (listed_.empty()) {
            refuse("{}", last_refusal_);
        }
        return std::move(listed_);
    }

    /// Adds the candidate, or refuses it for the reason that `lower` will give.
    std::vector<Candidate> adopt(const Candidate& candidate) && {
        const Tiling tiling = tile(setting_, candidate.split, candidate.schedule);
        if (!tiling.refusal.empty()) {
            refuse("{}", tiling.refusal);
        }
        return {{candidate.split, candidate.schedule, scorer_.time_us(candidate.split, candidate.schedule, tiling)}};
    }

private:
    [[nodiscard]] std::vector<u64> block_sizes() const {
        if (setting_.constraints.block_size) {
            return {*setting_.constraints.block_size};
        }
        const u64 largest = std::min<u64>(std::bit_floor(profile_.device.max_block_size), 1024);
        std::vector<u64> sizes;
        for (u64 size = std::min<u64>(128, largest); size <= largest; size *= 2) {
            sizes.push_back(size);
        }
        return sizes;
    }

    void add_rows(Pattern pattern, u64 block_size) {
        const u64 width = pattern == Pattern::rows || setting_.fixed_order ? setting_.packet_width : 1;
        const u64 loads = std::max<u64>(ceil_div(setting_.geometry.length, width), 1);
        const u64 most = std::min(std::bit_ceil(loads), largest_team(block_size));
        for (u64 lanes = most; lanes >= std::max<u64>(most / 16, 1); lanes /= 2) {
            if (lanes == most || loads / lanes <= (lanes >= 8 ? 32 : 4)) {
                add_splits({pattern, block_size, lanes});
            }
        }
    }

    void add_short_rows(u64 block_size) {
        const Split whole = rule_.near(1, 1);
        const u64 slab_bytes = setting_.geometry.kept.front().input_stride * setting_.element_bytes;
        const u64 slab_outputs = setting_.geometry.outputs / setting_.geometry.kept.front().size;
        for (const u64 unroll : {1U, 2U, 4U, 8U}) {
            const u64 outputs = block_size * unroll * 16 / slab_bytes * slab_outputs;
            if (outputs == 0 || (block_size > 256 && !setting_.constraints.block_size)) {
                continue;
            }
            const u64 lanes =
                std::min(std::bit_floor(std::max<u64>(block_size / outputs, 1)), largest_team(block_size));
            if (lanes <= 16) {
                add(whole, {Pattern::short_rows, block_size, lanes, unroll});
            }
        }
    }

    void add_columns(Pattern pattern, u64 block_size, u64 row_lanes) {
        if (row_lanes <= block_size) {
            add_splits({pattern, block_size, row_lanes});
        }
        const u64 rows = std::max<u64>(setting_.geometry.length / setting_.group, 1);
        for (u64 lanes = 4; lanes < row_lanes && lanes <= block_size; lanes *= 2) {
            if (block_size / lanes <= rows || lanes * 2 > std::min(block_size, row_lanes)) {
                add_splits({pattern, block_size, lanes});
            }
        }
    }

    /// Tries the split counts that give each compute unit a whole number of blocks, or a simple fraction of one.
    void add_splits(Schedule schedule) {
        schedule.unroll = 1;
        const Split whole = rule_.near(1, granule(schedule));
        schedule.finish =
            whole.splits == 1 ? Finish::none : setting_.constraints.finish.value_or(Finish::second_launch);
        const Tiling tiling = tile(setting_, whole, schedule);
        if (!tiling.refusal.empty()) {
            last_refusal_ = tiling.refusal;
            return;
        }
        add_unrolls(whole, schedule);
        if (rule_.fixes_count() || tiling.tiles == 0) {
            return;
        }
        const u64 loads = loads_per_thread(setting_, whole, schedule, tiling);
        u64 previous = 1;
        for (const u64 quarters : {1U, 2U, 4U, 8U, 12U, 16U, 24U, 32U, 64U, 128U, 256U, 512U}) {
            const u64 wanted = std::min(profile_.device.compute_units * quarters / 4 / tiling.tiles, loads);
            if (wanted > previous) {
                const Split split = rule_.near(wanted, granule(schedule));
                if (split.splits > previous) {
                    add_unrolls(split, schedule);
                    previous = split.splits;
                }
            }
        }
    }

    /// Chunks that are multiples of this start on a cache line, or on a whole row.
    [[nodiscard]] u64 granule(const Schedule& schedule) const {
        if (schedule.pattern == Pattern::narrow_columns) {
            return setting_.group * setting_.packet_width;
        }
        if (is_columns(schedule.pattern)) {
            return schedule.pattern == Pattern::strided_columns ? 1 : setting_.group;
        }
        if (const u64 run = setting_.geometry.reduced.back().size;
            schedule.pattern == Pattern::rows &&
            setting_.geometry.length / run * setting_.geometry.outputs >= profile_.device.compute_units &&
            run < setting_.geometry.length) {
            return run;
        }
        return std::max<u64>(cache_line_bytes / setting_.element_bytes, 1);
    }

    void add_unrolls(const Split& split, Schedule schedule) {
        schedule.finish =
            split.splits == 1 ? Finish::none : setting_.constraints.finish.value_or(Finish::second_launch);
        const Tiling tiling = tile(setting_, split, schedule);
        if (!tiling.refusal.empty()) {
            last_refusal_ = tiling.refusal;
            return;
        }
        const u64 loads = std::max<u64>(loads_per_thread(setting_, split, schedule, tiling), 1);
        for (const u64 most : {4U, 8U}) {
            const u64 unroll = ceil_div(loads, ceil_div(loads, most));
            if (unroll == schedule.unroll && most != 4) {
                continue;
            }
            schedule.unroll = loads > 4 * most ? most : unroll;
            add(split, schedule);
            if (schedule.finish != Finish::none && !setting_.constraints.finish && profile_.single_launch_finish) {
                Schedule single = schedule;
                single.finish = Finish::single_launch;
                add(split, single);
            }
        }
    }

    void add(const Split& split, const Schedule& schedule) {
        const Tiling tiling = tile(setting_, split, schedule);
        if (!tiling.refusal.empty()) {
            last_refusal_ = tiling.refusal;
        } else if (tiling.workspace_bytes > setting_.constraints.max_workspace.value_or(~u64{0})) {
            least_workspace_ = std::min(least_workspace_.value_or(~u64{0}), tiling.workspace_bytes);
        } else {
            listed_.push_back({split, schedule, scorer_.time_us(split, schedule, tiling)});
        }
    }

    Setting setting_;
    Scorer scorer_;
    const Profile& profile_;
    SplitRule rule_;
    std::vector<Candidate> listed_;
    std::string_view last_refusal_;
    std::optional<u64> least_workspace_;
};

Candidate invariant_candidate(Problem problem, Constraints constraints, const Profile& profile) {
    const u64 length = split_length(problem);
    const u64 rows =
        std::clamp<u64>(max_tensor_bytes / input_bytes(problem) / std::max<u64>(length, 1), 1, invariant_batch);
    problem.shape = {rows, length};
    problem.axes = {1};
    problem.strides = {length, 1};
    constraints.max_workspace = std::nullopt;
    return std::ranges::min(CandidateList(problem, constraints, profile).list(), {}, &Candidate::time_us);
}

} // namespace

std::vector<Candidate> candidates(const Problem& problem, const Constraints& constraints, const Profile& profile) {
    CandidateList list(problem, constraints, profile);
    if (constraints.batch_invariant && needs_fixed_order(problem, constraints)) {
        return std::move(list).adopt(invariant_candidate(problem, constraints, profile));
    }
    return std::move(list).list();
}

} // namespace splitplan::reduce
