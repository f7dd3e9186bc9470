#pragma once

// A block selects from one row in up to four steps: groups, subgroups, vectors and elements, each among the parts of
// what the step before has kept. The best k elements lie in the k parts whose best elements are best, so a step keeps k
// items or a few more. It hands its cut's key on as a floor, which on unordered values leaves nothing to search for.

#include "kernels/topk/group_maxima.hpp"
#include "kernels/topk/result_slice.hpp"

namespace splitplan::kernels {

template <class Config>
class RowSelection {
    using Ranking = typename Config::Ranking;
    using Entry = typename Ranking::Entry;
    using Position = typename Ranking::Position;
    using Lists = ItemLists<Config>;
    static constexpr u32 k = Config::k;
    static constexpr u32 room = selection_room(k);
    static constexpr u32 width = Config::width;

public:
    SPLITPLAN_FN RowSelection(const TopKRow<Config>& row, Lists& lists) : vectors_(row), lists_(lists) {}

    /// Leaves the entries of the best k elements, and maybe of a few more, in the long list. Returns their number.
    SPLITPLAN_FN u32 select(const typename Ranking::StoredKey* maxima) {
        if constexpr (Config::group == 0) {
            return keep_within<true, 0>(nullptr, 0);
        } else {
            // The lists take turns, and the last step fills the long one.
            constexpr bool starts_long = Config::by_vectors == (Config::subgroup == 0);
            Position* const groups =
                starts_long ? Lists::template long_list<Position>() : Lists::template short_list<Position>();
            const u32 count =
                keep_maxima<true, Config::group>(maxima, EveryId<Position, Config::most_groups>{}, groups);
            if constexpr (Config::subgroup == 0) {
                return keep_within<false, Config::group>(groups, count);
            } else {
                Position* const subgroups =
                    starts_long ? Lists::template short_list<Position>() : Lists::template long_list<Position>();
                const auto ids = parts_of<Config::group, Config::subgroup>(groups, count);
                return keep_within<false, Config::subgroup>(
                    subgroups, keep_maxima<false, Config::subgroup>(maxima + Config::most_groups, ids, subgroups));
            }
        }
    }

    /// At least k elements have this key or a higher one.
    [[nodiscard]] SPLITPLAN_FN typename Ranking::Key floor() const { return cut_.key; }

private:
    template <u32 Size, u32 Part>
    using Parts = Conditional<Size == 0, EveryId<Position, divide_up<u64>(Config::length + width - 1, Part)>,
                              PartIds<Position, room, Size / Part>>;

    /// The runs of `Part` elements in the listed runs of `Size`, or in the whole row if that is 0.
    template <u32 Size, u32 Part>
    static SPLITPLAN_FN Parts<Size, Part> parts_of([[maybe_unused]] const Position* list, [[maybe_unused]] u32 count) {
        if constexpr (Size == 0) {
            return {};
        } else {
            return {list, count};
        }
    }

    template <bool First, u32 Size, class Ids>
    SPLITPLAN_FN u32 keep_maxima(const typename Ranking::StoredKey* maxima, const Ids& ids, Position* list) {
        return keep<First, false>(MaximaSource<Config, Ids, Size>{maxima, vectors_.count_of(Size), ids}, list);
    }

    /// The steps that read the input.
    template <bool First, u32 Size>
    SPLITPLAN_FN u32 keep_within(const Position* list, u32 count) {
        if constexpr (Config::by_vectors) {
            Position* const vectors = Lists::template short_list<Position>();
            const VectorSource<Config, Parts<Size, width>> source{vectors_, parts_of<Size, width>(list, count)};
            return keep_elements<false, width>(vectors, keep<First, false>(source, vectors));
        } else {
            return keep_elements<First, Size>(list, count);
        }
    }

    template <bool First, u32 Size>
    SPLITPLAN_FN u32 keep_elements(const Position* list, u32 count) {
        constexpr u32 each = element_slot_width(Parts<Size, 1>::most, width, Config::block);
        const ElementSource<Config, Parts<Size, each>, each> source{vectors_, parts_of<Size, each>(list, count)};
        return keep<First, true>(source, Lists::template long_list<Entry>());
    }

    /// One step. Lists the best k items of a source or a few more, or all that it has, and returns their number.
    template <bool First, bool Entries, class Source, class Listed>
    SPLITPLAN_FN u32 keep(const Source& source, Listed* list) {
        using Items = ThreadItems<Config, Source>;
        const Items items(source);
        const CutFinder<Config, Items> finder(items);
        if constexpr (First && Items::most > room) {
            cut_ = finder.template find_among_all<k>(room);
        } else {
            // After a cut among equal keys too many are likely to be on the floor, so those above it are counted.
            const bool strictly = Items::most > room && cut_.parts_equal_keys() && cut_.key + 1 != 0;
            const u32 count =
                lists_.template collect<Entries>(items, ItemCut<Ranking>{cut_.key + (strictly ? 1 : 0)}, list);
            if (Items::most <= room || (count <= room && (count >= k || !strictly))) {
                lists_.skip();
                return count;
            }
            cut_ = finder.find(cut_.key, k, room, count);
        }
        return lists_.template collect<Entries>(items, cut_, list);
    }

    RowVectors<Config> vectors_;
    Lists& lists_;
    ItemCut<Ranking> cut_; ///< That of the last search.
};

template <class Config>
struct SelectByRadix {
    using Parameters = TopKParameters<Config>;
    using Index = typename Config::Index;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        const auto block = block_number<Index>(Config::grid_x, Config::grid_y);
        const Index number = block / Config::slices;
        const TopKRow<Config> row(parameters, number);
        ItemLists<Config> lists;
        if constexpr (Config::group != 0) {
            prefetch(parameters.workspace); // So that the parameters and the address's translation are at hand.
            wait_for_previous_launch();
        }
        if (number < parameters.rows()) {
            RowSelection<Config> selection(row, lists);
            const u32 count = selection.select(maxima_of_row(parameters, number));
            ResultSlice<Config>(row, static_cast<u32>(block % Config::slices)).write(lists, count, selection.floor());
        }
    }
};

} // namespace splitplan::kernels
