#pragma once

// What a block selects among. An *item* is a group, a vector or an element of a row: the key of its best element, and
// an id that rises along the row. Of items with equal keys the one with the lower id is better.
//
// A *source* has `slots` slots of `width` items each. `read(first, batch)` adds to a batch those of the slots `first`,
// `first + block` and so on, and `id(slot)` is that of a slot's first item.

#include "kernels/topk/row_vectors.hpp"

namespace splitplan::kernels {

/// Up to 32 items of a thread. Ids are worked out again where they are needed, which halves the registers.
template <class Ranking, u32 Count>
struct ItemBatch {
    using Key = typename Ranking::Key;
    static constexpr u32 count = Count;

    Key keys[Count];
    u32 present = 0;

    /// An item that is not there has the key 0. One that is there stays so.
    SPLITPLAN_FN void set(u32 at, bool is_there, Key key) {
        keys[at] = key;
        present |= is_there ? 1U << at : 0;
    }

    /// Where no element has the key 0, every test of the key rules out an item that is not there.
    [[nodiscard]] SPLITPLAN_FN bool may_count(u32 at) const {
        return Ranking::least_key != 0 || (present >> at & 1) != 0;
    }
};

/// The ids from 0 up. A source must check them against the row.
template <class Position, u64 Most>
struct EveryId {
    static constexpr u64 most = Most;

    [[nodiscard]] SPLITPLAN_FN bool has(Position /*slot*/) const { return true; }
    SPLITPLAN_FN Position operator[](Position slot) const { return slot; }
};

/// The ids of the parts of the `count` items in a list, each of which has `Parts`.
template <class Position, u32 Room, u32 Parts>
struct PartIds {
    static constexpr u64 most = u64{Room} * Parts;
    const Position* list;
    u32 count;

    [[nodiscard]] SPLITPLAN_FN bool has(Position slot) const { return slot / Parts < count; }
    SPLITPLAN_FN Position operator[](Position slot) const {
        return list[lesser<Position>(slot / Parts, Room - 1)] * Parts + slot % Parts;
    }
};

/// Groups or subgroups of `Size` elements, whose keys the first launch has left.
template <class Config, class Ids, u32 Size>
struct MaximaSource {
    using Position = typename Config::Ranking::Position;
    static constexpr u64 slots = Ids::most;
    static constexpr u32 width = 1;
    const typename Config::Ranking::StoredKey* maxima;
    Position end;
    Ids ids;

    [[nodiscard]] SPLITPLAN_FN Position id(Position slot) const { return ids[slot]; }

    template <class Batch>
    SPLITPLAN_FN void read(Position first, Batch& batch) const {
        constexpr auto least_end = static_cast<Position>(divide_up<u64>(Config::length, Size)); // Saves most tests.
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Batch::count; ++at) {
            const Position slot = first + at * Config::block;
            const Position number = ids.has(slot) ? ids[slot] : no_position<Position>();
            const bool is_there = number < greater(least_end, end);
            batch.set(at, is_there, is_there ? maxima[number] : 0);
        }
    }
};

template <class Config, class Ids>
struct VectorSource {
    using Position = typename Config::Ranking::Position;
    static constexpr u64 slots = Ids::most;
    static constexpr u32 width = 1;
    static constexpr u32 most_in_flight = Config::block > 512 ? 8 : 10;
    RowVectors<Config> vectors;
    Ids ids;

    [[nodiscard]] SPLITPLAN_FN Position id(Position slot) const { return ids[slot]; }

    template <class Batch>
    SPLITPLAN_FN void read(Position first, Batch& batch) const {
        constexpr u32 in_flight = divide_up(Batch::count, divide_up(Batch::count, most_in_flight));
        SPLITPLAN_UNROLL
        for (u32 begin = 0; begin < Batch::count; begin += in_flight) {
            Position numbers[in_flight];
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < in_flight; ++at) {
                const Position slot = first + (begin + at) * Config::block;
                numbers[at] = begin + at < Batch::count && ids.has(slot) ? ids[slot] : no_position<Position>();
            }
            typename Batch::Key keys[in_flight];
            vectors.read(numbers, keys);
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < in_flight; ++at) {
                if (begin + at < Batch::count) {
                    batch.set(begin + at, numbers[at] < vectors.count_of(Config::width), keys[at]);
                }
            }
        }
    }
};

/// A slot is an element or a whole vector. `Ids` counts slots from the row's first vector; an item's id is its
/// position.
template <class Config, class Ids, u32 Width>
struct ElementSource {
    using Ranking = typename Config::Ranking;
    using Position = typename Ranking::Position;
    static constexpr u64 slots = Ids::most;
    static constexpr u32 width = Width;
    RowVectors<Config> vectors;
    Ids ids;

    [[nodiscard]] SPLITPLAN_FN Position id(Position slot) const { return ids[slot] * Width - vectors.skew(); }

    template <class Batch>
    SPLITPLAN_FN void read(Position first, Batch& batch) const {
        constexpr u32 count = Batch::count / Width;
        Position numbers[count];
        Vector<typename Ranking::Element, Width> loaded[count];
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < count; ++at) {
            const Position slot = first + at * Config::block;
            numbers[at] = ids.has(slot) ? ids[slot] : no_position<Position>();
            loaded[at] = vectors.template load<Width>(numbers[at]);
        }
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Batch::count; ++at) {
            const bool is_there = vectors.template is_whole<Width>(numbers[at / Width]);
            batch.set(at, is_there, is_there ? Ranking::key_of(loaded[at / Width][static_cast<int>(at % Width)]) : 0);
        }
        if (Width > 1 && vectors.is_ragged()) {
            read_ends(numbers, batch);
        }
    }

    /// The vectors that lie partly in the row, by the element.
    template <u32 Count, class Batch>
    SPLITPLAN_FN void read_ends(const Position (&numbers)[Count], Batch& batch) const {
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Count; ++at) {
            if (numbers[at] < vectors.count_of(Width) && !vectors.template is_whole<Width>(numbers[at])) {
                SPLITPLAN_UNROLL
                for (u32 part = 0; part < Width; ++part) {
                    const Position number = numbers[at] * Width + part;
                    const bool is_there = vectors.template is_whole<1>(number);
                    const auto key = Ranking::key_of(vectors.template load<1>(number)[0]);
                    batch.set(at * Width + part, is_there, is_there ? key : 0);
                }
            }
        }
    }
};

template <class Config, u32 Room>
struct EntrySource {
    using Ranking = typename Config::Ranking;
    using Position = typename Ranking::Position;
    static constexpr u64 slots = Room;
    static constexpr u32 width = 1;
    const typename Ranking::Entry* list;
    u32 count;

    [[nodiscard]] SPLITPLAN_FN Position id(Position slot) const {
        return Ranking::position_in(list[lesser<Position>(slot, Room - 1)]);
    }

    template <class Batch>
    SPLITPLAN_FN void read(Position first, Batch& batch) const {
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Batch::count; ++at) {
            const Position slot = first + at * Config::block;
            batch.set(at, slot < count, slot < count ? Ranking::key_in(list[slot]) : 0);
        }
    }
};

/// A thread's items of a source. They are read once if they fit its registers, and else in each pass.
template <class Config, class Source>
class ThreadItems {
    using Position = typename Config::Ranking::Position;
    static constexpr u32 width = Source::width;
    static constexpr u64 slots = divide_up<u64>(Source::slots, Config::block);
    static constexpr bool held = slots * width <= most_held_items(sizeof(typename Config::Ranking::Key), Config::block);
    static constexpr u32 batch_slots = held ? static_cast<u32>(slots) : streamed_slots(width);

public:
    static constexpr u64 most = Source::slots * width;
    using Batch = ItemBatch<typename Config::Ranking, batch_slots * width>;

    SPLITPLAN_FN explicit ThreadItems(const Source& source) : source_(source) {
        if constexpr (held) {
            source.read(own_slot(), held_);
        }
    }

    /// Whether every thread has so many items.
    static SPLITPLAN_FN constexpr bool fills_hands(u32 hands) {
        return u64{divide_up(hands, width)} * Config::block < Source::slots;
    }

    /// Calls `visit(batch, first)`, where `first` is the batch's first slot. The whole wave must call it.
    template <class Visit>
    SPLITPLAN_FN void for_each_batch(Visit visit) const {
        if constexpr (held) {
            visit(held_, own_slot());
        } else {
            SPLITPLAN_UNROLL_BY(1)
            for (Position first = 0; first < Source::slots; first += batch_slots * Config::block) {
                Batch batch;
                source_.read(first + own_slot(), batch);
                visit(batch, first + own_slot());
            }
        }
    }

    /// That of an item that is not there is any number.
    [[nodiscard]] SPLITPLAN_FN Position id(Position first, u32 at) const {
        return source_.id(first + at / width * Config::block) + at % width;
    }

private:
    /// The remainder tells the compiler its range, from which it knows of most slots that they are there.
    static SPLITPLAN_FN Position own_slot() { return thread_index().x % Config::block; }

    Source source_;
    Conditional<held, Batch, u8> held_;
};

} // namespace splitplan::kernels
