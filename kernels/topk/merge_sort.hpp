#pragma once

// A block's sort of a list in shared memory, in few dependent steps. No two entries are equal, so an entry's place is
// the number of higher ones. Those are counted one by one in a first short run, and by binary search in each run that
// is merged with its own.

#include "kernels/topk/ranking.hpp"

namespace splitplan::kernels {

template <class Config, u32 Most>
class MergeSorter {
    using Entry = typename Config::Ranking::Entry;

public:
    /// Calls `emit(rank, entry)` for each of the `count` entries in `list`. It overwrites both lists, and the whole
    /// block must call it.
    template <class Emit>
    static SPLITPLAN_FN void sort(Entry* list, Entry* spare, u32 count, Emit emit) {
        merge<1>(list, spare, count, emit);
    }

private:
    /// How many runs of this length are merged at once. The last round takes more, if that saves a round.
    static SPLITPLAN_FN constexpr u32 ways_for(u32 run) {
        const u32 runs = divide_up(Most, run);
        if (run == 1) {
            return runs <= 2 * first_sorted_run ? runs : first_sorted_run;
        }
        return runs <= 6 ? runs : 4;
    }

    template <u32 Run, class Emit>
    static SPLITPLAN_FN void merge(Entry* from, Entry* to, u32 count, Emit emit) {
        constexpr u32 ways = ways_for(Run);
        constexpr bool last = Run * ways >= Most;
        SPLITPLAN_UNROLL_BY(1)
        for (u32 at = thread_index().x; at < count; at += Config::block) {
            const Entry entry = from[at];
            const u32 first = last ? 0 : at - at % (Run * ways);
            const u32 rank = first + count_higher<Run, ways>(from + first, count - first, at - first, entry);
            if constexpr (last) {
                emit(rank, entry);
            } else {
                to[rank] = entry;
            }
        }
        if constexpr (!last) {
            block_barrier();
            merge<Run * ways>(to, from, count, emit);
        }
    }

    /// In `Ways` sorted runs, which `count` may cut short. The entry itself is number `own`.
    template <u32 Run, u32 Ways>
    static SPLITPLAN_FN u32 count_higher(const Entry* runs, u32 count, u32 own, Entry entry) {
        u32 higher = own % Run;
        if constexpr (Run == 1) {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Ways; ++at) {
                const Entry other = runs[at];
                higher += at < count && other > entry ? 1 : 0;
            }
        } else {
            const auto is_higher = [&](u32 at) { return (at < count ? runs[at] : 0) > entry; };
            u32 next[Ways - 1];
            SPLITPLAN_UNROLL
            for (u32 way = 0; way < Ways - 1; ++way) {
                next[way] = (way < own / Run ? way : way + 1) * Run;
                higher -= next[way];
            }
            SPLITPLAN_UNROLL
            for (u32 step = Run / 2; step > 0; step /= 2) {
                SPLITPLAN_UNROLL
                for (u32 way = 0; way < Ways - 1; ++way) {
                    next[way] += is_higher(next[way] + step - 1) ? step : 0;
                }
            }
            SPLITPLAN_UNROLL
            for (u32 way = 0; way < Ways - 1; ++way) {
                higher += next[way] + (is_higher(next[way]) ? 1 : 0);
            }
        }
        return higher;
    }
};

} // namespace splitplan::kernels
