#include "lib/ops/attention/cost.hpp"
#include "lib/ops/attention/flash_attention.hpp"
#include "lib/ops/attention/schedules.hpp"
#include "lib/plan/candidate_list.hpp"
#include "lib/plan/sharing.hpp"

#include <cmath>

namespace splitplan::attention {

namespace {

using kernels::tile_keys;

/// A batch-invariant plan has this shape whatever the batch, unless the constraints give another.
constexpr u64 invariant_chunk = 512;
constexpr u64 invariant_waves = 4;

/// With lengths on the device, a block takes a whole sequence only if one at capacity is this few steps.
constexpr u64 short_capacity_steps = 8;

/// Where blocks stage the steps, it is the shape that is fastest for such a batch.
constexpr u64 invariant_batch = 32;
constexpr u64 invariant_length = 4096;

class CandidateList : public CandidateListOf<Schedule> {
public:
    CandidateList(const Setting& setting, const Profile& profile)
        : CandidateListOf(setting.longest, setting.constraints), setting_(setting), profile_(profile) {
        if (setting.constraints.batch_invariant) {
            dictate(invariant_split());
        } else if (setting.constraints.policy == Policy::flash_attention) {
            dictate(flash_attention_split(setting.problem, setting.constraints, profile.device));
        }
        std::vector<Schedule> schedules = list_schedules(setting.problem, setting.constraints, profile);
        if (setting.constraints.batch_invariant) {
            schedules = {invariant_schedule(std::move(schedules))};
        }
        for (const Schedule& schedule : schedules) {
            if (may_choose_split()) {
                add_splits(schedule);
            } else {
                add(split_near(1, tile_keys), schedule);
            }
        }
    }

private:
    /// The chunk must not depend on the other sequences, so it is constant or follows from a length that all have.
    [[nodiscard]] Split invariant_split() const {
        Constraints constraints = setting_.constraints;
        const u64 limit = constraints.max_splits.value_or(0);
        const bool follows_longest = !constraints.chunk && constraints.policy != Policy::none && !may_choose_split();
        if (constraints.policy == Policy::flash_attention || (follows_longest && setting_.ragged)) {
            refuse("batch_invariant: these splits would depend on the rest of the batch; use policy 'auto' with no "
                   "splits, or give chunk");
        }
        if (!may_choose_split()) {
            return split_near(1, tile_keys);
        }
        const u64 for_limit = limit == 0 ? 0 : ceil_div(setting_.problem.keys_of(setting_.problem.kv_len), limit);
        constraints.chunk = ceil_multiple(std::max({invariant_chunk, for_limit, constraints.min_size.value_or(0)}),
                                          constraints.align.value_or(1), "align");
        return SplitRule(setting_.longest, constraints).near(1, 1);
    }

    [[nodiscard]] Schedule invariant_schedule(std::vector<Schedule> schedules) const {
        const Constraints& constraints = setting_.constraints;
        const u64 most_threads = constraints.block_size.value_or(invariant_waves * profile_.device.wave_size);
        std::erase_if(schedules, [&](const Schedule& each) {
            return each.staging == Staging::per_wave && (each.unroll > 1 || each.block_size > most_threads);
        });
        if (schedules.back().staging == Staging::per_wave) {
            return schedules.back();
        }
        Problem typical = setting_.problem;
        typical.batch = invariant_batch;
        typical.kv_len = invariant_length;
        typical.kv_lens.reset();
        const Setting setting(typical, constraints, profile_.device);
        const Split split = SplitRule(setting.longest, {.chunk = invariant_chunk}).near(1, 1);
        return std::ranges::min(schedules, {}, [&](const Schedule& each) {
            const Tiling tiling = tile(setting, split, each);
            return tiling.refusal.empty() ? work_of(setting, each, tiling, profile_).time_us : HUGE_VAL;
        });
    }

    /// Tries the cuts that give each compute unit a whole number of blocks, or a simple fraction of one.
    void add_splits(const Schedule& schedule) {
        const Problem& problem = setting_.problem;
        const Split whole = split_near(1, tile_keys);
        const BlockShape shape = shape_of(problem, profile_.device, schedule);
        const std::size_t listed_before = listed.size();
        if (shape.refusal.empty() && problem.batch != 0) {
            add_cuts(schedule, shape);
        }
        const bool may_be_skewed =
            problem.device_lengths && setting_.may_share() && setting_.longest > short_capacity_steps * shape.step_keys;
        if (!may_be_skewed || listed.size() == listed_before) {
            add(whole, schedule);
        }
    }

    void add_cuts(const Schedule& schedule, const BlockShape& shape) {
        const Problem& problem = setting_.problem;
        const u64 resident = resident_blocks(schedule, shape, profile_);
        const bool across = setting_.may_share() && (problem.batch > 1 || problem.device_lengths);
        // Chunks cut from the longest sequence, or from the capacity, would leave a short one's blocks idle.
        const bool only_across = across && problem.device_lengths;
        const u64 line_length = across ? shared_line_length(setting_, shape) : 0;
        const u64 least_count =
            schedule.matrix == MatrixUnit::wgmma && setting_.longest > most_group_segment_keys
                ? ceil_div(std::max(line_length, problem.batch * setting_.longest), most_group_segment_keys * 7 / 8)
                : 1;
        Schedule shared = schedule;
        shared.sharing = Sharing::across_sequences;
        u64 last_splits = 1;
        u64 last_chunk = 0;
        for (const u64 quarters : {1U, 2U, 4U, 8U, 12U, 16U, 24U, 32U, 48U, 64U}) {
            const u64 blocks = profile_.device.compute_units * quarters / 4;
            const u64 count = std::max(blocks / (problem.kv_heads * shape.passes), least_count);
            const Split split = split_near(count / problem.batch, tile_keys);
            if (!only_across && quarters <= 16 * resident && split.splits > last_splits) {
                last_splits = split.splits;
                add(split, schedule);
            }
            if (across && quarters <= 4 * resident) {
                const Split even = split_across_items(setting_.longest, line_length, count, tile_keys);
                if (even.chunk != std::exchange(last_chunk, even.chunk)) {
                    add(even, shared);
                }
            }
        }
    }

    void add(const Split& split, Schedule schedule) {
        if (const Tiling tiling = tile(setting_, split, schedule); admits(tiling)) {
            schedule.finish = tiling.finish();
            listed.push_back({split, schedule, work_of(setting_, schedule, tiling, profile_).time_us});
        }
    }

    const Setting& setting_;
    const Profile& profile_;
};

} // namespace

std::vector<Candidate> candidates(const Problem& problem, const Constraints& constraints, const Profile& profile) {
    const Setting setting(problem, constraints, profile.device);
    return CandidateList(setting, profile).take();
}

} // namespace splitplan::attention
