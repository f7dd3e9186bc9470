#pragma once

// Where to cut a block's items so that about the best so many pass. The keys are searched first, and then the ids of
// equal keys that the cut must part.

#include "kernels/topk/items.hpp"
#include "kernels/topk/radix_search.hpp"

namespace splitplan::kernels {

/// Passes the items with a higher key, and those with this key up to `last_id`.
template <class Ranking>
struct ItemCut {
    using Position = typename Ranking::Position;

    typename Ranking::Key key = Ranking::least_key;
    Position last_id = no_position<Position>();
    u32 count = 0; ///< That pass, if a search found the cut.

    [[nodiscard]] SPLITPLAN_FN bool parts_equal_keys() const { return last_id != no_position<Position>(); }

    /// A bit for each item of a batch that passes.
    template <class Items>
    [[nodiscard]] SPLITPLAN_FN u32 passing(const Items& items, const typename Items::Batch& batch,
                                           Position first) const {
        u32 mask = 0;
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Items::Batch::count; ++at) {
            mask |= batch.keys[at] >= key && batch.may_count(at) ? 1U << at : 0;
        }
        if (parts_equal_keys()) {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Items::Batch::count; ++at) {
                const Position id = items.id(first, at);
                mask &= ~(batch.keys[at] == key && id > last_id ? 1U << at : 0);
            }
        }
        return mask;
    }
};

/// Searches a thread's `Items`. The whole block must call each function.
template <class Config, class Items>
class CutFinder {
    using Ranking = typename Config::Ranking;
    using Key = typename Ranking::Key;
    using Position = typename Ranking::Position;
    using Batch = typename Items::Batch;

public:
    SPLITPLAN_FN explicit CutFinder(const Items& items) : items_(items) {}

    /// A cut that passes from `need` to `room` items. At least `need` must have a key of `floor` or higher. If fewer
    /// are known to be `above` the floor, the cut is among those that are on it.
    [[nodiscard]] SPLITPLAN_FN ItemCut<Ranking> find(Key floor, u32 need, u32 room, u32 above = ~0U) const {
        RadixSearch<Config, Key> keys{floor, ~Key{0}, above < need ? above : 0};
        if (above >= need) {
            keys.tighten(Keys{items_});
            if (keys.narrow(Keys{items_}, need, room)) {
                return cut_at(keys);
            }
        }
        return part_equal_keys(keys, need, room);
    }

    /// The same with no floor. If the items can be dealt into `Need` hands, the cut is no lower than the worst of the
    /// hands' best keys, which gives the bins a much smaller range.
    template <u32 Need>
    [[nodiscard]] SPLITPLAN_FN ItemCut<Ranking> find_among_all(u32 room) const {
        constexpr u32 hands = divide_up<u32>(Need, Config::block); // Of a thread.
        if constexpr (hands > 4 || hands > Batch::count || !Items::fills_hands(hands)) {
            return find(Ranking::least_key, Need, room);
        } else {
            Key best[hands] = {};
            items_.for_each_batch([&](const Batch& batch, Position /*first*/) {
                SPLITPLAN_UNROLL
                for (u32 at = 0; at < Batch::count; ++at) {
                    best[at % hands] = greater(best[at % hands], batch.keys[at]);
                }
            });
            RadixSearch<Config, Key> keys{best[0], best[0]};
            SPLITPLAN_UNROLL
            for (u32 hand = 1; hand < hands; ++hand) {
                keys = {lesser(keys.low, best[hand]), greater(keys.high, best[hand])};
            }
            keys.agree_on_range(greater(keys.low, Ranking::least_key), keys.high);
            return keys.narrow(Keys{items_}, Need, room) ? cut_at(keys) : part_equal_keys(keys, Need, room);
        }
    }

private:
    struct Keys {
        const Items& items;

        template <class Visit>
        SPLITPLAN_FN void for_each(Visit visit) const {
            items.for_each_batch([&](const Batch& batch, Position /*first*/) {
                SPLITPLAN_UNROLL
                for (u32 at = 0; at < Batch::count; ++at) {
                    visit(batch.keys[at], batch.may_count(at));
                }
            });
        }
    };

    /// Inverted, so that the better is higher.
    struct IdsWithKey {
        const Items& items;
        Key key;

        template <class Visit>
        SPLITPLAN_FN void for_each(Visit visit) const {
            items.for_each_batch([&](const Batch& batch, Position first) {
                SPLITPLAN_UNROLL
                for (u32 at = 0; at < Batch::count; ++at) {
                    const Position inverted = ~items.id(first, at);
                    visit(batch.keys[at] == key && batch.may_count(at) ? inverted : 0, true);
                }
            });
        }
    };

    static SPLITPLAN_FN ItemCut<Ranking> cut_at(const RadixSearch<Config, Key>& keys) {
        return {keys.low, no_position<Position>(), keys.above + keys.within};
    }

    [[nodiscard]] SPLITPLAN_FN ItemCut<Ranking> part_equal_keys(const RadixSearch<Config, Key>& keys, u32 need,
                                                                u32 room) const {
        const IdsWithKey tied{items_, keys.low};
        RadixSearch<Config, Position> ids{1, ~Position{0}, keys.above}; // Any other item gives 0.
        ids.tighten(tied);
        const bool counted = ids.narrow(tied, need, room);
        return {keys.low, static_cast<Position>(~ids.low), ids.above + (counted ? ids.within : 1)};
    }

    const Items& items_;
};

} // namespace splitplan::kernels
