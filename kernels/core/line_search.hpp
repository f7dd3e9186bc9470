#pragma once

#include "kernels/core/matrix_tile.hpp"
#include "kernels/core/work_line.hpp"

namespace splitplan::kernels {

/// Finds items on a `WorkLine` of fewer than 2^31 positions, whose sizes may be known only on the device. Each wave
/// does so by itself, so no barrier stands before its first load. The whole wave must construct it and call `find`.
///
/// `Config` names `wave`, `search_lanes` (that add up the line; 0 where it has a pitch) and `planned_starts` (whether
/// the planner has done that for them). `Items` has
///   count(), work(number)       at least one item, and each one's `Interval`
///   line(), pitch()             the `WorkLine`, and its pitch as a `Divisor`
///   lane_start(lane)            with `planned_starts`, where the lane's run of items starts
///   chunk_varies                whether the line is cut only once its items are known. If so, it is
///   fit(length, longest)        for the length of `line()` and the most work in an item. It may have a pitch.
template <class Config, class Items>
class LineSearch {
public:
    using Line = typename Items::Line;
    using Item = LineItem<u32>;

    static constexpr u32 anywhere = 0x7fffffff;

    explicit SPLITPLAN_FN LineSearch(Items items) : items_(items), line_(items.line()) {
        if constexpr (Config::planned_starts) {
            lane_start_ = items.lane_start(lane());
        } else if constexpr (lanes != 0) {
            const Totals totals = add_up_extents();
            if constexpr (Items::chunk_varies) {
                line_ = items.fit(totals.length, totals.longest);
                lane_start_ = line_.pitch == 0 ? lane_start_ : lane() * per_lane() * line_.pitch;
            }
        }
    }

    [[nodiscard]] SPLITPLAN_FN const Line& line() const { return line_; }

    /// The last item that starts at or before `position` and whose number is at most `number`.
    [[nodiscard]] SPLITPLAN_FN Item find(u32 position, u32 number) const {
        number = lesser(number, items_.count() - 1);
        if constexpr (lanes == 0) {
            number = lesser(number, items_.pitch().divide(position).quotient);
            return item_at(number, number * line_.pitch);
        } else {
            u32 owner = lane_start_ <= position && lane() * per_lane() <= number ? lane() : 0;
            SPLITPLAN_UNROLL
            for (int distance = 1; distance < Config::search_lanes; distance *= 2) {
                owner = greater(owner, shuffle_xor(owner, distance));
            }
            const u32 start = lanes == 1 ? 0 : shuffle_from<Config::wave>(lane_start_, owner);
            Item item = item_at(owner * per_lane(), start);
            while (item.number < number && line_.end_of(item) <= position) {
                item = after(item);
            }
            return item;
        }
    }

    /// There must be another item.
    [[nodiscard]] SPLITPLAN_FN Item after(const Item& item) const {
        return item_at(item.number + 1, line_.end_of(item));
    }

private:
    static constexpr u32 lanes = Config::search_lanes;

    static SPLITPLAN_FN u32 lane() { return thread_index().x % lanes; }

    [[nodiscard]] SPLITPLAN_FN u32 per_lane() const {
        return lanes < Config::wave ? 1 : (items_.count() + lanes - 1) / lanes;
    }

    [[nodiscard]] SPLITPLAN_FN Item item_at(u32 number, u32 start) const {
        return {number, start, items_.work(number)};
    }

    struct Totals {
        u32 length, longest;
    };

    /// Each lane takes a run of items and learns where it starts.
    SPLITPLAN_FN Totals add_up_extents() {
        const u32 last = items_.count() - 1;
        Totals totals{};
        SPLITPLAN_UNROLL_BY(4)
        for (u32 step = 0; step < per_lane(); ++step) {
            const u32 number = lane() * per_lane() + step;
            const Interval<u32> work = items_.work(lesser(number, last));
            totals = {totals.length + (number <= last ? line_.extent(work) : 0), greater(totals.longest, work.size())};
        }
        SPLITPLAN_UNROLL
        for (int distance = 1; distance < Config::search_lanes; distance *= 2) {
            const u32 other = shuffle_xor(totals.length, distance);
            lane_start_ += (lane() & distance) != 0 ? other : 0;
            totals.length += other;
            if constexpr (Items::chunk_varies) {
                totals.longest = greater(totals.longest, shuffle_xor(totals.longest, distance));
            }
        }
        return totals;
    }

    Items items_;
    Line line_;
    u32 lane_start_ = 0;
};

} // namespace splitplan::kernels
