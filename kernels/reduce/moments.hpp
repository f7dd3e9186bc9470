#pragma once

// The mean and the variance. The state sums deviations from a centre, and the centre follows the mean, so nothing
// large cancels. The sums are right for any centre: how well it is rounded does not matter, however far from zero.

#include "kernels/core/vector.hpp"
#include "kernels/platform/arithmetic.hpp"
#include "kernels/reduce/statistic.hpp"

namespace splitplan::kernels {

/// No element is neutral, so kernels ask `is_folded`.
template <class In, class Accumulator, class Out>
struct Moments : Statistic<In, Out, Form::moments> {
    using Real = Accumulator;
    static constexpr bool merges_lanes = true;

    struct alignas(16) State {
        Real count, centre;
        Real sum, squares; ///< Of element - centre.
    };

    static SPLITPLAN_FN State identity() { return {}; }

    static SPLITPLAN_FN State lift(In element, u64 /*position*/) {
        const auto value = convert<Real>(element);
        return absorb(started_at(identity(), value), Reals<Real, 1>{{value}});
    }

    static SPLITPLAN_FN State merge(State a, State b) {
        a = started_at(a, b.centre);
        const Real count = a.count + b.count;
        const Real centre = mean_near(a.centre, multiply_add(b.centre - a.centre, b.count, a.sum + b.sum), count);
        a = moved(a, centre);
        b = moved(b, centre);
        return {count, centre, a.sum + b.sum, a.squares + b.squares};
    }

    /// The lanes agree on the largest centre, find their mean from it, and move there. Then their sums just add up.
    template <int Lanes, int Apart>
    static SPLITPLAN_FN State merge_lanes(State state) {
        const Real top = merge_by_shuffle<RealMaximum, Lanes, Apart>(state.count == 0 ? lowest<Real>() : state.centre);
        const Real origin = top == lowest<Real>() ? 0 : top;
        state = started_at(state, origin);
        const auto first =
            merge_by_shuffle<RealSums, Lanes, Apart>(Reals<Real, 2>{{state.count, moved(state, origin).sum}});
        state = moved(state, mean_near(origin, first.at[1], first.at[0]));
        const auto second = merge_by_shuffle<RealSums, Lanes, Apart>(Reals<Real, 2>{{state.sum, state.squares}});
        return {first.at[0], state.centre, second.at[0], second.at[1]};
    }

    /// Gives an empty state its centre.
    static SPLITPLAN_FN State started_at(State state, Real centre) {
        state.centre = state.count == 0 ? centre : state.centre;
        return state;
    }

    /// Takes the first `live` groups of `Group` elements. The state must have been started, and must be `recentred`
    /// every few elements unless its centre is their mean.
    template <int Group = 1, int Count>
    static SPLITPLAN_FN State absorb(State state, const Reals<Real, Count>& reals, int live = Count / Group) {
        SPLITPLAN_UNROLL
        for (int at = 0; at < Count; ++at) {
            if (at / Group < live) {
                const Real deviation = reals.at[at] - state.centre;
                state.sum += deviation;
                state.squares = multiply_add(deviation, deviation, state.squares);
            }
        }
        state.count += static_cast<Real>(live * Group);
        return state;
    }

    /// The same for many elements, in two passes, of which the first finds the centre.
    template <int Group, int Count>
    static SPLITPLAN_FN State absorb_many(State state, const Reals<Real, Count>& reals, int live) {
        state = started_at(state, reals.at[0]);
        return absorb<Group>(moved(state, recentred(absorb<Group>(state, reals, live)).centre), reals, live);
    }

    static SPLITPLAN_FN State recentred(State state) {
        return moved(state, mean_near(state.centre, state.sum, state.count));
    }

    /// The sum of squared deviations from the mean, where `share` is one over the count. An element that is not finite
    /// shows in `sum` and gives NaN; any other NaN comes of squares that overflowed.
    static SPLITPLAN_FN Real spread(State state, Real share) {
        const Real squares = multiply_add(-state.sum * share, state.sum, state.squares);
        const Real zero_or_nan = state.sum * 0;
        return (is_nan(squares) || squares == lowest<Real>() ? highest<Real>() : greater<Real>(squares, 0)) +
               zero_or_nan;
    }

private:
    static SPLITPLAN_FN Real mean_near(Real centre, Real sum, Real count) {
        return multiply_add(sum, Real{normal_reciprocal(greater(static_cast<f32>(count), 1.0F))}, centre);
    }

    static SPLITPLAN_FN State moved(State state, Real centre) {
        const Real back = state.centre - centre;
        const Real sum = multiply_add(back, state.count, state.sum);
        return {state.count, centre, sum, multiply_add(back, state.sum + sum, state.squares)};
    }
};

/// `Scale` holds the bits of an f64: one over the length less the correction. With `Root`, the standard deviation.
template <class In, class Real, class Out, u64 Scale, bool Root>
struct Variance : Moments<In, Real, Out> {
    using Base = Moments<In, Real, Out>;

    static SPLITPLAN_FN Out finish(typename Base::State state, u64 /*length*/) {
        const Real share = normal_reciprocal(greater<Real>(state.count, 1));
        const Real variance = Base::spread(state, share) * static_cast<Real>(reinterpret_bits<f64>(Scale));
        return convert<Out>(Root ? square_root(variance) : variance);
    }
};

/// Elements that a state takes between two moves of its centre, unless one vector has more.
inline constexpr u32 recentring_period = 4;

/// The running moments down the columns of a vector, in the manner of `ColumnFolder`.
template <class Reduction, int Width>
class ColumnMoments {
    using Real = typename Reduction::Real;

public:
    /// Only the first `live` columns take their element.
    template <class Index>
    SPLITPLAN_FN void add(const Vector<typename Reduction::Input, Width>& vector, Index turn, Index live = Width) {
        SPLITPLAN_UNROLL
        for (int column = 0; column < Width; ++column) {
            const auto value = convert<Real>(vector[column]);
            if (static_cast<Index>(column) < live) {
                columns_[column] =
                    Reduction::absorb(Reduction::started_at(columns_[column], value), Reals<Real, 1>{{value}});
            }
        }
        if (turn % recentring_period == recentring_period - 1) {
            SPLITPLAN_UNROLL
            for (auto& column : columns_) {
                column = Reduction::recentred(column);
            }
        }
    }

    [[nodiscard]] SPLITPLAN_FN auto state(int column) const { return columns_[column]; }

private:
    typename Reduction::State columns_[Width] = {};
};

} // namespace splitplan::kernels
