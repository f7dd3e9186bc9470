#pragma once

// What a block selects among. An *item* is a group, a vector or an element of a row: the key of its best element, and
// an id that rises along the row. Of items with equal keys the one with the lower id is better.
//
// A *source* gives items by slot. It has at most `most` slots, and `read(first, items)` fills in those of the slots
// `first`, `first + block` and so on. A slot without an item has the key 0 and the id `none`.

#include "kernels/topk/row_vectors.hpp"

namespace splitplan::kernels {

template <class Ranking>
struct RankedItem {
    static constexpr auto none = ~typename Ranking::Position{0};

    typename Ranking::Key key = 0;
    typename Ranking::Position id = none;

    /// Where no element has the key 0, every test of the key rules an empty slot out already.
    [[nodiscard]] SPLITPLAN_FN bool may_count() const { return Ranking::least_key != 0 || id != none; }
};

/// The ids from 0 up. They have no bound but `Most`, so a source must still check them against the row.
template <class Position, u64 Most>
struct EveryId {
    static constexpr u64 most = Most;

    SPLITPLAN_FN Position operator[](Position slot) const { return slot; }
};

/// The ids of the parts of the `count` items in a list, each of which has `Parts`.
template <class Position, u32 Room, u32 Parts>
struct PartIds {
    static constexpr u64 most = u64{Room} * Parts;
    const Position* list;
    u32 count;

    SPLITPLAN_FN Position operator[](Position slot) const {
        return slot / Parts < count ? list[slot / Parts] * Parts + slot % Parts : ~Position{0};
    }
};

template <class Config>
struct GroupSource {
    using Ranking = typename Config::Ranking;
    using Position = typename Ranking::Position;
    static constexpr u64 most = Config::most_groups;
    const typename Ranking::StoredKey* maxima;
    Position groups;

    template <u32 Count>
    SPLITPLAN_FN void read(Position first, RankedItem<Ranking> (&items)[Count]) const {
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Count; ++at) {
            const Position slot = first + at * Config::block;
            items[at] = slot < groups ? RankedItem<Ranking>{maxima[slot], slot} : RankedItem<Ranking>{};
        }
    }
};

template <class Config, class Ids>
struct VectorSource {
    using Ranking = typename Config::Ranking;
    using Position = typename Ranking::Position;
    static constexpr u64 most = Ids::most;
    static constexpr u32 most_in_flight = 10;
    RowVectors<Config> vectors;
    Ids ids;

    template <u32 Count>
    SPLITPLAN_FN void read(Position first, RankedItem<Ranking> (&items)[Count]) const {
        constexpr u32 in_flight = divide_up(Count, divide_up(Count, most_in_flight));
        const Position end = vectors.count_of(Config::width);
        SPLITPLAN_UNROLL
        for (u32 begin = 0; begin < Count; begin += in_flight) {
            Position numbers[in_flight];
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < in_flight; ++at) {
                numbers[at] = begin + at < Count ? ids[first + (begin + at) * Config::block] : vectors.none;
            }
            typename Ranking::Key keys[in_flight];
            vectors.read(numbers, keys);
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < in_flight; ++at) {
                if (begin + at < Count) {
                    items[begin + at] = {keys[at], numbers[at] < end ? numbers[at] : vectors.none};
                }
            }
        }
    }
};

/// `Ids` counts from the row's first vector; an item's id is its position.
template <class Config, class Ids>
struct ElementSource {
    using Ranking = typename Config::Ranking;
    using Position = typename Ranking::Position;
    static constexpr u64 most = Ids::most;
    TopKRow<Config> row;
    u32 skew;
    Ids ids;

    template <u32 Count>
    SPLITPLAN_FN void read(Position first, RankedItem<Ranking> (&items)[Count]) const {
        typename Ranking::Element elements[Count] = {};
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Count; ++at) {
            items[at].id = ids[first + at * Config::block] - skew;
            if (items[at].id < Config::length) {
                elements[at] = row[items[at].id];
            }
        }
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Count; ++at) {
            const bool live = items[at].id < Config::length;
            items[at] = {live ? Ranking::key_of(elements[at]) : 0, live ? items[at].id : items[at].none};
        }
    }
};

template <class Config, u32 Room>
struct EntrySource {
    using Ranking = typename Config::Ranking;
    static constexpr u64 most = Room;
    const typename Ranking::Entry* list;
    u32 count;

    template <u32 Count>
    SPLITPLAN_FN void read(typename Ranking::Position first, RankedItem<Ranking> (&items)[Count]) const {
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Count; ++at) {
            const auto slot = first + at * Config::block;
            const auto entry = slot < count ? list[slot] : 0;
            items[at] = {Ranking::key_in(entry), slot < count ? Ranking::position_in(entry) : items[at].none};
        }
    }
};

/// A thread's items of a source. They are read once if they fit its registers, and else in each pass.
template <class Config, class Source>
class ThreadItems {
    using Position = typename Config::Ranking::Position;
    static constexpr u64 slots = divide_up<u64>(Source::most, Config::block);
    static constexpr bool held = slots <= most_held_items(sizeof(typename Config::Ranking::Entry));

public:
    using Item = RankedItem<typename Config::Ranking>;
    static constexpr u64 most = Source::most;
    static constexpr u32 batch = held ? static_cast<u32>(slots) : 8;
    using Batch = Item[batch];

    SPLITPLAN_FN explicit ThreadItems(const Source& source) : source_(source) {
        if constexpr (held) {
            source.read(thread_index().x, items_);
        }
    }

    /// The whole wave must call it.
    template <class Visit>
    SPLITPLAN_FN void for_each_batch(Visit visit) const {
        if constexpr (held) {
            visit(items_);
        } else {
            SPLITPLAN_UNROLL_BY(1)
            for (Position first = 0; first < most; first += batch * Config::block) {
                Batch items;
                source_.read(first + thread_index().x, items);
                visit(items);
            }
        }
    }

    template <class Visit>
    SPLITPLAN_FN void for_each(Visit visit) const {
        for_each_batch([&](const Batch& items) {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < batch; ++at) {
                if (items[at].may_count()) {
                    visit(items[at]);
                }
            }
        });
    }

private:
    Source source_;
    Item items_[held ? batch : 1];
};

} // namespace splitplan::kernels
