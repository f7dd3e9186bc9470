#pragma once

// A block's sort of a list in shared memory, in few instructions. Each thread holds a run of neighbouring places, and
// meets its partners by shuffles within a wave and through shared memory beyond.

#include "kernels/topk/entry_run.hpp"
#include "kernels/topk/ranking.hpp"

namespace splitplan::kernels {

/// `Size` is a power of two, and a wave or more.
template <class Config, u32 Size>
class BitonicSorter {
    using Entry = typename Config::Ranking::Entry;
    static constexpr u32 wave = Config::wave;
    static constexpr u32 threads = bitonic_threads(Size, Config::block, wave);
    static constexpr u32 each = Size / threads;
    using Run = EntryRun<Entry, each>;

public:
    /// Calls `emit(rank, entry)` for the `count` entries in `list`, and with 0 for the other places. `exchange` has
    /// room for `Size` and may be the list. Both are free by the time of the first call. The whole block must call it.
    template <class Emit>
    static SPLITPLAN_FN void sort(const Entry* list, Entry* exchange, u32 count, Emit emit) {
        const u32 thread = thread_index().x;
        const bool takes_part = threads == Config::block || thread < threads;
        Run run{};
        if (takes_part) {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < each; ++at) {
                run.at[at] = at * threads + thread < count ? list[at * threads + thread] : 0;
            }
            run.sort();
            SPLITPLAN_UNROLL_BY(1)
            for (u32 sorted = 1; sorted < wave; sorted *= 2) {
                meet_in_wave<true>(run, 2 * sorted - 1, sorted);
                finish_merge(run, sorted / 2);
            }
        }
        SPLITPLAN_UNROLL_BY(1)
        for (u32 sorted = wave; sorted < threads; sorted *= 2) {
            meet_in_block<true>(run, 2 * sorted - 1, sorted, exchange, takes_part);
            SPLITPLAN_UNROLL_BY(1)
            for (u32 apart = sorted / 2; apart >= wave; apart /= 2) {
                meet_in_block<false>(run, apart, apart, exchange, takes_part);
            }
            if (takes_part) {
                finish_merge(run, wave / 2);
            }
        }
        block_barrier();
        if (takes_part) {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < each; ++at) {
                emit(thread * each + at, run.at[at]);
            }
        }
    }

private:
    /// The stages of a merge from threads `apart` down.
    static SPLITPLAN_FN void finish_merge(Run& run, u32 apart) {
        SPLITPLAN_UNROLL_BY(1)
        for (; apart != 0; apart /= 2) {
            meet_in_wave<false>(run, apart, apart);
        }
        run.sort_bitonic();
    }

    /// Compares the run with that of thread `thread ^ mask`. The thread without the bit `side` keeps the higher
    /// entries.
    template <bool Reversed>
    static SPLITPLAN_FN void meet_in_wave(Run& run, u32 mask, u32 side) {
        const Run before = run;
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < each; ++at) {
            keep(run.at[at], of_partner(before.at[Reversed ? each - 1 - at : at], mask), side);
        }
    }

    template <bool Reversed>
    static SPLITPLAN_FN void meet_in_block(Run& run, u32 mask, u32 side, Entry* exchange, bool takes_part) {
        const u32 thread = thread_index().x;
        block_barrier();
        if (takes_part) {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < each; ++at) {
                exchange[at * threads + thread] = run.at[at];
            }
        }
        block_barrier();
        if (takes_part) {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < each; ++at) {
                keep(run.at[at], exchange[(Reversed ? each - 1 - at : at) * threads + (thread ^ mask)], side);
            }
        }
    }

    static SPLITPLAN_FN void keep(Entry& own, Entry other, u32 side) {
        own = (own < other) == ((thread_index().x & side) == 0) ? other : own;
    }

    static SPLITPLAN_FN Entry of_partner(Entry entry, u32 mask) {
        auto words = reinterpret_bits<Words<word_count<Entry>>>(entry);
        SPLITPLAN_UNROLL
        for (int word = 0; word < word_count<Entry>; ++word) {
            words.at[word] = shuffle_xor(words.at[word], static_cast<int>(mask));
        }
        return reinterpret_bits<Entry>(words);
    }
};

} // namespace splitplan::kernels
