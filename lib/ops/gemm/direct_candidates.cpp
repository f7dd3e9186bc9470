// A direct mainloop is fastest where a block asks for all of a few rows at once: the blocks then sweep w in order, and
// a compute unit that is served sooner takes more of them. So the search tries small tiles, and fits each block size to
// the length of their segments.

#include "lib/ops/gemm/candidate_list.hpp"
#include "lib/ops/gemm/thread_groups.hpp"

#include <bit>

namespace splitplan::gemm {

namespace {

constexpr u64 largest_matrix_tile_m = 16;
constexpr u64 largest_thread_group_n = 8;
constexpr u64 least_block_size = 128;
constexpr u64 largest_block_size = 512;

/// More take registers that further blocks would use better.
constexpr u64 most_listed_passes = 2;

/// Tiles that split m read w again, which pays only while there are at most this many for each compute unit.
constexpr u64 most_tiles_per_unit = 4;

/// Where K is split anyway, smaller tiles than this only read w more often.
constexpr u64 least_split_tile_m = 3;

/// Vectors that a lane asks for at once. Fewer leave registers for more blocks.
constexpr auto batch_loads = std::to_array<u64>({28, 16});

/// Of a lane in one step, as vectors, if the schedule has the tile of one thread group.
u64 loads_of(const ThreadGroupLimits& limits, const Schedule& schedule) {
    return limits.step_loads(schedule.tile_m, schedule.tile_n) + limits.scale_loads(schedule.tile_n) / 4;
}

class DirectSearch {
public:
    explicit DirectSearch(CandidateList& list) : list_(list), setting_(list.setting) {}

    void run() {
        Schedule schedule{.matrix = matrix_unit_of(setting_.device, setting_.problem.dtype),
                          .mainloop = Mainloop::direct};
        u64 last_tile_m = 0;
        const u64 largest = setting_.by_lanes(schedule) ? most_lane_rows : largest_matrix_tile_m;
        for (u64 most_m = largest; most_m >= (setting_.problem.experts ? least_band : 1); most_m /= 2) {
            schedule.tile_m = list_.tile_m_within(most_m);
            if (std::exchange(last_tile_m, schedule.tile_m) != schedule.tile_m) {
                add_tiles(schedule);
            }
        }
    }

private:
    /// A thread group's rows of w are from the first down to the second, by halves. A matrix unit has twice as many
    /// rows for w as for x. Where x is dearer, being gathered or having more bytes than w, more rows share it.
    [[nodiscard]] std::pair<u64, u64> thread_group_widths(const Schedule& schedule) const {
        const u64 filling = std::min({2 * std::bit_ceil(schedule.tile_m), largest_thread_group_n, list_.n});
        if (setting_.weights.is_quantised()) {
            return {4 * filling, filling / 2 + 1};
        }
        if (setting_.problem.experts && !setting_.by_lanes(schedule)) {
            return {2 * filling, filling / 2 + 1};
        }
        return {std::min(2 * filling, largest_thread_group_n), filling / 4 + 1};
    }

    void add_tiles(Schedule schedule) {
        const auto [widest, narrowest] = thread_group_widths(schedule);
        for (u64 thread_group_n = std::min(widest, list_.n); thread_group_n >= narrowest; thread_group_n /= 2) {
            schedule.tile_n = thread_group_n;
            const u64 tiles = list_.tiles_of(schedule);
            const bool splits_m = schedule.tile_m < list_.m && !setting_.problem.experts;
            if (splits_m && tiles > most_tiles_per_unit * list_.units && !setting_.by_lanes(schedule)) {
                continue;
            }
            if (!list_.may_choose_split()) {
                add_blocks(list_.split_k(1), schedule);
                continue;
            }
            const Split split = list_.split_k(std::max<u64>(list_.units / tiles, 1));
            if (split.splits == 1 || !splits_m ||
                (split.splits <= most_single_launch_splits && schedule.tile_m >= least_split_tile_m)) {
                add_blocks(split, schedule);
            }
            if (split.splits > 1 && 4 * tiles >= list_.units) {
                add_blocks(list_.split_k(1), schedule);
            }
        }
    }

    void add_blocks(const Split& split, const Schedule& schedule) {
        if (const auto threads = setting_.constraints.block_size) {
            add_batches(split, schedule, *threads);
            return;
        }
        if ((setting_.weights.is_quantised() || setting_.problem.experts) && add_single_batches(split, schedule)) {
            return;
        }
        // Every wave hands over all the tile's sums, which for a tall tile is worth it only while blocks are lacking.
        const bool tall = 2 * schedule.tile_m > largest_matrix_tile_m && list_.tiles_of(schedule) > 2 * list_.units;
        const u64 most_threads = std::min(tall ? least_block_size : largest_block_size, setting_.device.max_block_size);
        for (u64 threads = least_block_size; threads <= most_threads; threads *= 2) {
            add_batches(split, schedule, threads);
        }
    }

    /// Decoding takes as long for padding as for weights, so here the slices fit the segment whatever their number.
    /// False if it is too long for one batch.
    bool add_single_batches(const Split& split, Schedule schedule) {
        const ThreadGroupLimits limits(setting_, schedule);
        const u64 runs = std::max<u64>(ceil_div(split.end(0), limits.run), 1);
        const u64 step_loads = loads_of(limits, schedule);
        const u64 thread_group_n = schedule.tile_n;
        const std::size_t before = list_.listed.size();
        for (u64 unroll = 1; unroll <= max_unroll && unroll * step_loads <= batch_loads.front(); ++unroll) {
            schedule.slices = ceil_div(runs, unroll);
            const u64 threads = schedule.slices * limits.lanes;
            if (threads > std::min(largest_block_size, setting_.device.max_block_size) ||
                ceil_div(runs, schedule.slices) != unroll) {
                continue;
            }
            const u64 parts_n = std::max<u64>(least_block_size / threads, 1);
            schedule.block_size = ceil_multiple(threads * parts_n, setting_.device.wave_size);
            schedule.step = schedule.slices * limits.run;
            schedule.unroll = unroll;
            const bool may_pass = setting_.weights.is_quantised() && unroll <= 2 && thread_group_n <= limits.unit_n;
            for (schedule.passes = 1; schedule.passes <= (may_pass ? most_listed_passes : 1); ++schedule.passes) {
                schedule.tile_n = thread_group_n * parts_n * schedule.passes;
                if (schedule.passes > 1 && (schedule.tile_n > list_.n || list_.tiles_of(schedule) < 2 * list_.units)) {
                    break;
                }
                schedule.tile_n = std::min(schedule.tile_n, list_.n);
                schedule.finish = list_.usual_finish(split, schedule);
                list_.add(split, schedule);
            }
        }
        return list_.listed.size() != before;
    }

    /// The schedule has the tile of one thread group. Thread groups that a short segment has no use for take further
    /// rows of w, as do half of the others where there are tiles in plenty.
    void add_batches(const Split& split, Schedule schedule, u64 threads) {
        const ThreadGroupLimits limits(setting_, schedule);
        const u64 thread_groups = threads / limits.lanes;
        const u64 runs = std::max<u64>(ceil_div(split.end(0), limits.run), 1);
        const bool plenty = list_.tiles_of(schedule) > 2 * most_tiles_per_unit * list_.units;
        const u64 step_loads = loads_of(limits, schedule);

        const bool could_be_smaller = threads > least_block_size && !setting_.constraints.block_size;
        if (could_be_smaller && !plenty && thread_groups > std::bit_ceil(runs)) {
            return;
        }
        schedule.block_size = threads;
        schedule.slices = std::min(std::bit_floor(thread_groups), std::bit_ceil(plenty ? ceil_div(runs, 2) : runs));
        schedule.step = schedule.slices * limits.run;
        schedule.tile_n = std::min({schedule.tile_n * (thread_groups / schedule.slices), list_.n, max_tile_rows});
        schedule.finish = list_.usual_finish(split, schedule);
        const u64 steps = ceil_div(runs, schedule.slices);
        for (const u64 loads : batch_loads) {
            const u64 batches = ceil_div(steps, std::clamp<u64>(loads / step_loads, 1, max_unroll));
            const u64 unroll = ceil_div(steps, batches);
            if (std::exchange(schedule.unroll, unroll) != unroll) {
                list_.add(split, schedule);
            }
            if (batches == 1) {
                break;
            }
        }
    }

    CandidateList& list_;
    const Setting& setting_;
};

} // namespace

void add_direct_candidates(CandidateList& list) { DirectSearch(list).run(); }

} // namespace splitplan::gemm
