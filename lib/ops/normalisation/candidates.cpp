#include "lib/ops/normalisation/block_shapes.hpp"
#include "lib/ops/normalisation/cost.hpp"
#include "lib/ops/reduce/tiling.hpp"
#include "lib/plan/candidate_list.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace splitplan::normalisation {

namespace {

/// A batch-invariant schedule is the best one for this many contiguous rows of the same length and type.
constexpr u64 invariant_rows = 32;

/// Past this estimate the compiler stops saving registers, and a kernel spills or leaves too few waves to hide memory.
constexpr u64 most_row_registers = 104;

/// So much in flight for each thread hides memory.
constexpr u64 enough_bytes = 64;

/// Each turn is a further copy of the code.
constexpr u64 most_turns = 8;

/// Lists, for each shape of a block, the splits and the ways to keep a chunk.
class RowSearch : public CandidateListOf<Schedule> {
public:
    RowSearch(const Setting& setting, const Profile& profile)
        : CandidateListOf(setting.geometry.length, setting.constraints), setting_(setting), profile_(profile) {}

    void add_all() {
        for (const Schedule& shape : block_shapes(setting_, split_near(1, setting_.full_width).end(0))) {
            if (shape.pattern == Pattern::short_rows) {
                add(split_near(1, 1), shape);
            } else {
                add_splits(shape);
            }
        }
    }

    /// Scores and lists it, if it can run.
    void add(const Split& split, const Schedule& schedule) {
        if (const Tiling tiling = tile(setting_, split, schedule); admits(tiling)) {
            Candidate candidate{split, schedule};
            const Work work = work_of(setting_, profile_, candidate, tiling);
            candidate.time_us = work.time_us;
            // Blocks that wait for each other must run together, or else they lose patience and repeat each other's
            // work.
            if (schedule.finish != Finish::single_launch || setting_.constraints.finish || tiling.blocks == 0 ||
                split.splits <= profile_.device.compute_units * ceil_div(resident_blocks(work.main, profile_), 2)) {
                listed.push_back(candidate);
            }
        }
    }

private:
    /// Only rows that are few, or too long for a block to keep. Along them, a block then takes one row, or several that
    /// share long factors.
    [[nodiscard]] bool may_gain_by_split(const Schedule& schedule, const Tiling& tiling) const {
        const u64 row_bytes = setting_.geometry.length * setting_.element_bytes;
        const bool are_few = tiling.tiles < 2 * profile_.device.compute_units;
        if (schedule.pattern == Pattern::columns) {
            return are_few || tiling.loads > 2 * most_held_vectors;
        }
        const bool is_long = row_bytes > profile_.unit_shared_bytes;
        const bool is_alone = schedule.lanes == reduce::largest_thread_group(schedule.block_size);
        return is_alone ? are_few || is_long : are_few && is_long && factors_of(setting_.op) != 0;
    }

    /// Splits that give each compute unit half a block, a block, and so on up, and those whose chunks a block can keep.
    void add_splits(const Schedule& schedule) {
        constexpr u64 line_bytes = 128;
        const u64 joined = setting_.positions_to_join(schedule.width);
        const u64 multiple = schedule.pattern == Pattern::rows ? line_bytes / setting_.element_bytes : joined;
        const Split fewest = split_near(joined > 1 ? 2 : 1, multiple);
        const Tiling tiling = add_finishes(fewest, schedule);
        if (!may_choose_split() || tiling.blocks == 0 || !tiling.refusal.empty() ||
            !may_gain_by_split(schedule, tiling)) {
            return;
        }
        std::vector<u64> counts;
        for (const u64 halves : {1U, 2U, 4U, 6U, 8U, 16U, 32U}) {
            counts.push_back(std::min(profile_.device.compute_units * halves / 2 / tiling.tiles, tiling.loads));
        }
        if (tiling.loads > most_held_vectors / 4) {
            for (const u64 bytes : {32U, 64U, 128U, 192U, 256U}) {
                const u64 kept = std::min(bytes / load_bytes(schedule), 2 * most_held_vectors);
                counts.push_back(
                    std::min(ceil_div(tiling.loads, kept) * fewest.splits, profile_.device.compute_units * 16));
            }
        }
        std::ranges::sort(counts);
        u64 previous = fewest.splits;
        for (const u64 count : counts) {
            if (const Split split = split_near(std::max<u64>(count, 1), multiple); split.splits > previous) {
                previous = split.splits;
                add_finishes(split, schedule);
            }
        }
    }

    Tiling add_finishes(const Split& split, Schedule schedule) {
        if (split.splits > 1 && profile_.single_launch_finish && !setting_.constraints.finish) {
            schedule.finish = Finish::single_launch;
            add_batches(split, schedule);
        }
        schedule.finish = finish_for(split.splits > 1, setting_.constraints);
        return add_batches(split, schedule);
    }

    [[nodiscard]] u64 load_bytes(const Schedule& schedule) const { return schedule.width * setting_.element_bytes; }

    [[nodiscard]] bool fits_registers(const Split& split, const Schedule& schedule) const {
        const Tiling tiling = tile(setting_, split, schedule);
        return tiling.refusal.empty() &&
               registers_of(setting_, schedule, tiling) <=
                   std::min(most_row_registers, profile_.unit_registers / schedule.block_size);
    }

    /// A batch of the whole chunk, batches of about enough bytes, and several whole rows at once. If none of them fits
    /// the registers, a small batch.
    Tiling add_batches(const Split& split, Schedule schedule) {
        const Tiling tiling = tile(setting_, split, schedule);
        if (!admits(tiling)) {
            return tiling;
        }
        const u64 enough = std::min(enough_bytes / load_bytes(schedule), most_held_vectors);
        const auto even_batch = [&](u64 most) { return ceil_div(tiling.loads, ceil_div(tiling.loads, most)); };
        std::set<u64> unrolls{tiling.loads, even_batch(std::min(2 * enough, most_held_vectors)), even_batch(enough),
                              even_batch(enough / 2)};
        for (u64 turns = 2; split.splits == 1 && turns <= std::min({most_turns, tiling.tiles, enough / tiling.loads});
             turns *= 2) {
            unrolls.insert(turns * tiling.loads);
        }
        std::erase_if(unrolls, [&](u64 unroll) {
            schedule.unroll = unroll;
            return !fits_registers(split, schedule);
        });
        if (unrolls.empty()) {
            unrolls.insert(even_batch(enough / 4));
        }
        for (const u64 unroll : unrolls) {
            schedule.unroll = unroll;
            add(split, schedule);
            add_parking(split, schedule);
        }
        return tiling;
    }

    /// As many batches as leave room for half of a compute unit's threads, and for a cache, if they are much of a
    /// chunk.
    void add_parking(const Split& split, Schedule schedule) {
        const Tiling tiling = tile(setting_, split, schedule);
        const u64 threads = std::max(profile_.unit_threads / 2, schedule.block_size);
        const u64 room = std::min(profile_.unit_shared_bytes * 6 / 7 / threads,
                                  profile_.device.max_shared_bytes / schedule.block_size);
        schedule.parked = std::min(room / parked_bytes(setting_, schedule, tiling), tiling.batches - 1);
        if (schedule.parked != 0 && schedule.finish != Finish::second_launch && tiling.batches <= 4 * schedule.parked) {
            add(split, schedule);
        }
    }

    const Setting& setting_;
    const Profile& profile_;
};

std::vector<Candidate> search_rows(const Problem& problem, const Constraints& constraints, const Profile& profile) {
    const Setting setting(problem, constraints, profile.device);
    RowSearch search(setting, profile);
    search.add_all();
    return std::move(search).take();
}

Candidate invariant_choice(Problem problem, Constraints constraints, const Profile& profile) {
    const u64 length = split_length(problem);
    problem.shape = {
        std::clamp<u64>(max_tensor_bytes / size_of(problem.dtype) / std::max<u64>(length, 1), 1, invariant_rows),
        length};
    problem.axes = {1};
    problem.strides = {length, 1};
    constraints.max_workspace = std::nullopt;
    return std::ranges::min(search_rows(problem, constraints, profile), {}, &Candidate::time_us);
}

} // namespace

std::vector<Candidate> candidates(const Problem& problem, const Constraints& constraints, const Profile& profile) {
    if (!constraints.batch_invariant) {
        return search_rows(problem, constraints, profile);
    }
    const Setting setting(problem, constraints, profile.device);
    RowSearch search(setting, profile);
    const Candidate only = invariant_choice(problem, constraints, profile);
    search.add(only.split, only.schedule);
    return std::move(search).take();
}

} // namespace splitplan::normalisation
