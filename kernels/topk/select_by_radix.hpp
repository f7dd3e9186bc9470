#pragma once

// A block selects from one row in up to three steps: the best groups, the best vectors of those, and the best elements
// of those. The best k elements lie in the k parts whose best elements are best, so each step keeps k items or a few
// more. It hands its cut's key to the next as a floor, which on unordered values leaves nothing to search for.

#include "kernels/topk/group_maxima.hpp"
#include "kernels/topk/radix_select.hpp"
#include "kernels/topk/sort_entries.hpp"

namespace splitplan::kernels {

template <class Config>
class RowSelection {
    using Ranking = typename Config::Ranking;
    using Key = typename Ranking::Key;
    using Entry = typename Ranking::Entry;
    using Position = typename Ranking::Position;
    using Item = RankedItem<Ranking>;
    using Cut = ItemCut<Ranking>;
    static constexpr u32 k = Config::k;
    static constexpr u32 room = selection_room(k);
    static constexpr u32 width = Config::width;

public:
    SPLITPLAN_FN explicit RowSelection(const TopKRow<Config>& row) : row_(row), vectors_(row) {}

    /// Leaves the entries of the best k elements, and maybe of a few more, in the long list. Returns their number.
    SPLITPLAN_FN u32 select(const typename Ranking::StoredKey* maxima) {
        if constexpr (Config::group == 0 && !Config::by_vectors) {
            return keep_elements<true>(EveryId<Position, Config::length>{}, 0);
        } else if constexpr (Config::group == 0) {
            return keep_vectors<true>(EveryId<Position, divide_up<u64>(Config::length + width - 1, width)>{});
        } else {
            Position* const list = Config::by_vectors ? long_list<Position>() : short_list<Position>();
            const u32 count = keep<true>(GroupSource<Config>{maxima, vectors_.count_of(Config::group)}, list);
            if constexpr (Config::by_vectors) {
                return keep_vectors<false>(PartIds<Position, room, Config::group / width>{list, count});
            } else {
                return keep_elements<false>(PartIds<Position, room, Config::group>{list, count}, vectors_.skew());
            }
        }
    }

    /// Writes this block's slice of the results. It first sets aside the entries that are well outside it.
    SPLITPLAN_FN void write_slice(u32 slice, u32 count) {
        constexpr u32 size = divide_up<u32>(k, Config::slices);
        const u32 begin = slice * size;
        const u32 end = lesser(begin + size, k);
        u32 before = 0;
        const auto emit = [&](u32 rank, Entry entry) {
            if (before + rank - begin < end - begin) {
                row_.write(before + rank, Ranking::position_in(entry));
            }
        };
        using Sorter = EntrySorter<Config, sorting_room(k, Config::slices)>;
        if constexpr (Config::slices == 1) {
            Sorter::sort(long_list<Entry>(), short_list<Entry>(), count, emit);
        } else {
            constexpr u32 slack = selection_slack(size);
            using Items = ThreadItems<Config, EntrySource<Config, room>>;
            const Items items({long_list<Entry>(), count});
            Cut upper;
            Cut lower;
            SPLITPLAN_UNROLL_BY(1)
            for (u32 need = begin > slack ? begin - slack : end;; need = end) {
                lower = CutFinder<Config, Items>(items).find(floor_, need, need + slack);
                if (need == end) {
                    break;
                }
                upper = lower;
            }
            before = upper.count;
            const u32 kept = collect(items, EntryList{short_list<Entry>()}, [&](const Item& item) {
                return lower.passes(item) && (before == 0 || !upper.passes(item));
            });
            Sorter::sort(short_list<Entry>(), long_list<Entry>(), kept, emit);
        }
    }

private:
    template <class Listed>
    static SPLITPLAN_FN Listed* long_list() {
        return reinterpret_cast<Listed*>(shared_memory() + selection_scratch_bytes);
    }

    template <class Listed>
    static SPLITPLAN_FN Listed* short_list() {
        return reinterpret_cast<Listed*>(long_list<u8>() + long_list_bytes(k, sizeof(Entry)));
    }

    template <bool First, class Ids>
    SPLITPLAN_FN u32 keep_vectors(const Ids& ids) {
        const u32 count = keep<First>(VectorSource<Config, Ids>{vectors_, ids}, short_list<Position>());
        return keep_elements<false>(PartIds<Position, room, width>{short_list<Position>(), count}, vectors_.skew());
    }

    template <bool First, class Ids>
    SPLITPLAN_FN u32 keep_elements(const Ids& ids, u32 skew) {
        return keep<First>(ElementSource<Config, Ids>{row_, skew, ids}, EntryList{long_list<Entry>()});
    }

    struct EntryList {
        Entry* entries;
    };

    static SPLITPLAN_FN void put(Position* ids, u32 at, const Item& item) { ids[at] = item.id; }
    static SPLITPLAN_FN void put(EntryList list, u32 at, const Item& item) {
        list.entries[at] = Ranking::entry_of(item.key, item.id);
    }

    /// One step. Lists the best k items of a source or more, or all that it has, and returns their number.
    template <bool First, class Source, class List>
    SPLITPLAN_FN u32 keep(const Source& source, List list) {
        using Items = ThreadItems<Config, Source>;
        const Items items(source);
        const CutFinder<Config, Items> finder(items);
        Cut cut;
        if constexpr (First && Source::most > room) {
            cut = finder.template find_among_all<k>(room);
        } else {
            const u32 count =
                collect(items, list, [&](const Item& item) { return item.key >= floor_ && item.may_count(); });
            if (Source::most <= room || count <= room) {
                lists_ += 1; // Which keeps the number of each later list a constant.
                return count;
            }
            cut = finder.find(floor_, k, room);
        }
        floor_ = cut.key;
        return collect(items, list, [&](const Item& item) { return cut.passes(item); });
    }

    /// Lists the items that pass, in any order. Returns their number, and the list is whole only if that fits its room.
    template <class Items, class List, class Passes>
    SPLITPLAN_FN u32 collect(const Items& items, List list, Passes passes) {
        u32* const counter = &SelectionScratch::of_block().list_counts[lists_++];
        items.for_each_batch([&](const typename Items::Batch& batch) {
            u32 own = 0;
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Items::batch; ++at) {
                own += passes(batch[at]) ? 1 : 0;
            }
            if (own == 0) {
                return;
            }
            if (u32 place = shared_add(counter, own); place + own <= room) {
                SPLITPLAN_UNROLL
                for (u32 at = 0; at < Items::batch; ++at) {
                    if (passes(batch[at])) {
                        put(list, place++, batch[at]);
                    }
                }
            }
        });
        block_barrier();
        return *counter;
    }

    TopKRow<Config> row_;
    RowVectors<Config> vectors_;
    Key floor_ = Ranking::least_key; ///< At least k elements have this key or a higher one.
    u32 lists_ = 0;                  ///< Each has a counter of its own, which saves a barrier.
};

template <class Config>
struct SelectByRadix {
    using Parameters = TopKParameters<Config>;
    using Index = typename Config::Index;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        const auto block = block_number<Index>(Config::grid_x, Config::grid_y);
        const Index row = block / Config::slices;
        if (thread_index().x < SelectionScratch::lists) {
            SelectionScratch::of_block().list_counts[thread_index().x] = 0;
        }
        block_barrier();
        RowSelection<Config> selection(TopKRow<Config>(parameters, row));
        if constexpr (Config::group != 0) {
            prefetch(parameters.workspace); // So that the parameters and the address's translation are at hand.
            wait_for_previous_launch();
        }
        if (row < parameters.rows()) {
            const u32 count = selection.select(maxima_of_row(parameters, row));
            selection.write_slice(static_cast<u32>(block % Config::slices), count);
        }
    }
};

} // namespace splitplan::kernels
