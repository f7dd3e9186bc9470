#pragma once

// A block's slice of a row's results, from the entries that its selection has left in the long list.

#include "kernels/topk/bitonic_sort.hpp"
#include "kernels/topk/item_lists.hpp"
#include "kernels/topk/merge_sort.hpp"

namespace splitplan::kernels {

template <class Config>
class ResultSlice {
    using Ranking = typename Config::Ranking;
    using Entry = typename Ranking::Entry;
    using Position = typename Ranking::Position;
    using Lists = ItemLists<Config>;
    static constexpr u32 k = Config::k;
    static constexpr u32 size = divide_up<u32>(k, Config::slices);
    static constexpr u32 room = sorting_room(k, size, Config::bitonic, Config::wave);

public:
    SPLITPLAN_FN ResultSlice(const TopKRow<Config>& row, u32 slice)
        : row_(row), begin_(slice * size), end_(Config::slices == 1 ? k : lesser(begin_ + size, k)) {}

    /// `floor` is the selection's. The whole block must call it.
    SPLITPLAN_FN void write(Lists& lists, u32 count, typename Ranking::Key floor) {
        Entry* list = Lists::template long_list<Entry>();
        Entry* spare = Lists::template short_list<Entry>();
        if constexpr (room < selection_room(k)) {
            count = keep_near(lists, count, floor);
            list = Lists::template short_list<Entry>();
            spare = Lists::template long_list<Entry>();
        }
        if constexpr (Config::bitonic) {
            sort_and_write_in_order(list, count);
        } else {
            MergeSorter<Config, room>::sort(list, spare, count, [&](u32 rank, Entry entry) {
                if (before_ + rank - begin_ < end_ - begin_) {
                    row_.write(before_ + rank, Ranking::position_in(entry));
                }
            });
        }
    }

private:
    /// What lies between two cuts. The upper one passes nothing if its count is 0.
    struct Band {
        ItemCut<Ranking> upper, lower;

        template <class Items>
        SPLITPLAN_FN u32 passing(const Items& items, const typename Items::Batch& batch, Position first) const {
            return lower.passing(items, batch, first) & ~(upper.count == 0 ? 0 : upper.passing(items, batch, first));
        }
    };

    /// Moves the slice's entries to the short list, with no more of their neighbours than can be sorted.
    SPLITPLAN_FN u32 keep_near(Lists& lists, u32 count, typename Ranking::Key floor) {
        constexpr u32 slack = (room - size) / 2;
        using Items = ThreadItems<Config, EntrySource<Config, selection_room(k)>>;
        const Items items({Lists::template long_list<Entry>(), count});
        Band band;
        SPLITPLAN_UNROLL_BY(1)
        for (bool upper = Config::slices > 1 && begin_ > slack;; upper = false) {
            band.lower = CutFinder<Config, Items>(items).find(floor, upper ? begin_ - slack : end_,
                                                              upper ? begin_ : band.upper.count + room);
            if (!upper) {
                break;
            }
            band.upper = band.lower;
        }
        before_ = band.upper.count;
        return lists.template collect<true>(items, band, Lists::template short_list<Entry>());
    }

    /// The positions pass through the long list, so that neighbouring threads write neighbouring results.
    SPLITPLAN_FN void sort_and_write_in_order(const Entry* list, u32 count) const {
        Position* const positions = Lists::template long_list<Position>();
        const auto slot_of = [](u32 result) { return result + result / 32; };
        BitonicSorter<Config, room>::sort(list, Lists::template short_list<Entry>(), count, [&](u32 rank, Entry entry) {
            if (const u32 result = before_ + rank - begin_; result < end_ - begin_) {
                positions[slot_of(result)] = Ranking::position_in(entry);
            }
        });
        block_barrier();
        constexpr u32 in_flight = lesser(divide_up<u32>(size, Config::block), 4U);
        SPLITPLAN_UNROLL_BY(1)
        for (u32 first = thread_index().x; first < end_ - begin_; first += in_flight * Config::block) {
            Position own[in_flight];
            typename Ranking::Element values[in_flight];
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < in_flight; ++at) {
                own[at] = positions[slot_of(lesser(first + at * Config::block, end_ - begin_ - 1))];
                values[at] = row_[own[at]];
            }
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < in_flight; ++at) {
                if (const u32 rank = begin_ + first + at * Config::block; rank < end_) {
                    row_.write(rank, own[at], values[at]);
                }
            }
        }
    }

    TopKRow<Config> row_;
    u32 begin_;
    u32 end_;
    u32 before_ = 0; ///< Entries that are better than all that are sorted.
};

} // namespace splitplan::kernels
