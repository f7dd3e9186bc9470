#pragma once

#include "splitplan/kernels/core/packet.hpp"
#include "splitplan/kernels/reduce/arg_reductions.hpp"

namespace splitplan::kernels {

/// Merges `Count` leaves pairwise: a shorter dependency chain than a running total, and less rounding error.
template <int First, int Count, class Leaf, class Merge>
SPLITPLAN_FN auto merge_pairwise(Leaf leaf, Merge merge) {
    if constexpr (Count == 1) {
        return leaf(First);
    } else {
        return merge(merge_pairwise<First, Count / 2>(leaf, merge),
                     merge_pairwise<First + Count / 2, Count / 2>(leaf, merge));
    }
}

/// One thread's running reduction over packets of neighbouring elements, which must come in rising position.
template <class Reduction, int Width, class = void>
class PacketFolder {
public:
    using State = typename Reduction::State;

    template <class Index>
    SPLITPLAN_FN void add(const Packet<typename Reduction::Input, Width>& packet, Index first) {
        if constexpr (Width == 1) {
            state_ = Reduction::append(state_, packet[0], first);
        } else {
            const State whole = merge_pairwise<0, Width>([&](int at) { return Reduction::lift(packet[at], at); },
                                                         [](State a, State b) { return Reduction::merge(a, b); });
            state_ = Reduction::merge(state_, Reduction::relocate(whole, 1, first));
        }
    }

    [[nodiscard]] SPLITPLAN_FN State state() const { return state_; }

private:
    State state_ = Reduction::identity();
};

/// Tracks only which packet is best, and looks inside that one at the end.
template <class In, bool Largest, class Index, class Out, int Width>
class PacketFolder<ArgSelect<In, Largest, Index, Out>, Width, Conditional<(Width > 2), void, int>> {
public:
    using Reduction = ArgSelect<In, Largest, Index, Out>;
    using State = typename Reduction::State;
    using Order = typename Reduction::Order;

    SPLITPLAN_FN void add(const Packet<In, Width>& packet, Index first) {
        const auto value = merge_pairwise<0, Width>([&](int at) { return widen(packet[at]); }, Order{});
        if (Order::beats(value, best_.value)) {
            best_ = {first, value};
            holder_ = packet;
        }
    }

    [[nodiscard]] SPLITPLAN_FN State state() const {
        u32 within = 0;
        SPLITPLAN_UNROLL
        for (int at = Width - 1; at >= 0; --at) {
            const auto value = widen(holder_[at]);
            within = value == best_.value || is_nan(value) ? at : within;
        }
        return {best_.key + within, best_.value};
    }

private:
    State best_ = Reduction::identity();
    Packet<In, Width> holder_{};
};

} // namespace splitplan::kernels
