#pragma once

// A selecting block's two lists in shared memory. A step reads one and fills the other.

#include "kernels/topk/item_cut.hpp"

namespace splitplan::kernels {

template <class Config>
class ItemLists {
    using Ranking = typename Config::Ranking;
    using Position = typename Ranking::Position;

public:
    /// The whole block must make it.
    SPLITPLAN_FN ItemLists() {
        if (thread_index().x < SelectionScratch::lists) {
            SelectionScratch::of_block().list_counts[thread_index().x] = 0;
        }
        block_barrier();
    }

    template <class Listed>
    static SPLITPLAN_FN Listed* long_list() {
        return reinterpret_cast<Listed*>(shared_memory() + selection_scratch_bytes);
    }

    template <class Listed>
    static SPLITPLAN_FN Listed* short_list() {
        return reinterpret_cast<Listed*>(long_list<u8>() + long_list_bytes(Config::k, sizeof(typename Ranking::Entry)));
    }

    /// Lists the entries, or the ids, of the items that `cut` passes, in any order. Returns their number; the list is
    /// whole only if that fits the room. The whole block must call it.
    template <bool Entries, class Items, class Cut, class Listed>
    SPLITPLAN_FN u32 collect(const Items& items, const Cut& cut, Listed* list) {
        using Batch = typename Items::Batch;
        u32* const counter = &SelectionScratch::of_block().list_counts[used_++];
        items.for_each_batch([&](const Batch& batch, Position first) {
            const u32 passing = cut.passing(items, batch, first);
            // A whole wave's additions are made as one, and those of part of a wave one by one.
            if (passing == 0 && 2 * Config::k < greater(Config::block, 4 * Config::wave)) {
                return;
            }
            const u32 place = shared_add(counter, count_bits(passing));
            if (passing == 0 || place + count_bits(passing) > selection_room(Config::k)) {
                return;
            }
            append<Entries>(items, batch, first, passing, list + place);
        });
        block_barrier();
        return *counter;
    }

    /// Stands for a `collect` that another branch makes, so that each later counter is known when compiling.
    SPLITPLAN_FN void skip() { ++used_; }

private:
    /// A few items are worked out before any is stored, which leaves the stores nothing to branch around.
    template <bool Entries, class Items, class Listed>
    static SPLITPLAN_FN void append(const Items& items, const typename Items::Batch& batch, Position first, u32 passing,
                                    Listed* next) {
        constexpr u32 count = Items::Batch::count;
        constexpr u32 few = lesser(count, 4U);
        SPLITPLAN_UNROLL
        for (u32 begin = 0; begin < count; begin += few) {
            Position ids[few];
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < few; ++at) {
                ids[at] = items.id(first, begin + at);
            }
            SPLITPLAN_UNROLL
            for (u32 at = begin; at < lesser(begin + few, count); ++at) {
                const auto listed =
                    static_cast<Listed>(Entries ? Ranking::entry_of(batch.keys[at], ids[at - begin]) : ids[at - begin]);
                const bool passes = (passing & 1U << at) != 0;
                if (passes) {
                    *next = listed;
                }
                next += passes ? 1 : 0;
            }
        }
    }

    u32 used_ = 0; ///< Each list has a counter of its own, which saves a barrier.
};

} // namespace splitplan::kernels
