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
            Listed* next = list + place;
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Batch::count; ++at) {
                if ((passing & 1U << at) != 0) {
                    if constexpr (Entries) {
                        *next++ = Ranking::entry_of(batch.keys[at], items.id(first, at));
                    } else {
                        *next++ = items.id(first, at);
                    }
                }
            }
        });
        block_barrier();
        return *counter;
    }

    /// Stands for a `collect` that another branch makes, so that each later counter is known when compiling.
    SPLITPLAN_FN void skip() { ++used_; }

private:
    u32 used_ = 0; ///< Each list has a counter of its own, which saves a barrier.
};

} // namespace splitplan::kernels
