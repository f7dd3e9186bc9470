#pragma once

#include "kernels/core/exponential.hpp"
#include "kernels/reduce/statistic.hpp"

namespace splitplan::kernels {

template <class In, class Accumulator, class Out>
struct LogSumExp : Statistic<In, Out> {
    using Real = Accumulator;
    static constexpr bool merges_lanes = true;

    struct alignas(2 * sizeof(Real)) State {
        Real max; ///< Never -inf, so that a masked element less it is not NaN.
        Real sum; ///< Of exp(element - max).
    };

    static SPLITPLAN_FN State identity() {
        return {static_cast<Real>(is_same<Real, f32> ? -3.4028234663852886e38 : -1.7976931348623157e308), 0};
    }

    static SPLITPLAN_FN In neutral() { return lowest<In>(); }

    static SPLITPLAN_FN State lift(In element, u64 /*position*/) {
        const auto value = convert<Real>(element);
        return value == lowest<Real>() ? identity() : State{value, 1};
    }

    /// Only the side with the lower maximum is scaled. `b.max` may be -inf.
    static SPLITPLAN_FN State merge(State a, State b) {
        const bool rises = b.max > a.max;
        const Real scale = exponential(rises ? a.max - b.max : b.max - a.max);
        return {RealMaximum::merge(a.max, b.max), multiply_add(rises ? a.sum : b.sum, scale, rises ? b.sum : a.sum)};
    }

    /// The maximum first, so that each lane scales its sum once.
    template <int Lanes, int Apart>
    static SPLITPLAN_FN State merge_lanes(State state) {
        const Real max = merge_by_shuffle<RealMaximum, Lanes, Apart>(state.max);
        const Reals<Real, 1> sum{{state.sum * exponential(state.max - max)}};
        return {max, merge_by_shuffle<RealSums, Lanes, Apart>(sum).at[0]};
    }

    /// An element of +inf makes the sum NaN.
    template <int Count>
    static SPLITPLAN_FN State absorb(State state, const Reals<Real, Count>& reals) {
        Real max = state.max;
        SPLITPLAN_UNROLL
        for (int at = 0; at < Count; ++at) {
            max = RealMaximum::merge(max, reals.at[at]);
        }
        Real sum = state.sum * exponential(state.max - max);
        SPLITPLAN_UNROLL
        for (int at = 0; at < Count; ++at) {
            sum += exponential(reals.at[at] - max);
        }
        return {max, sum};
    }

    static SPLITPLAN_FN Out finish(State state, u64 /*length*/) {
        return convert<Out>(state.max == highest<Real>() ? state.max : state.max + logarithm(state.sum));
    }
};

} // namespace splitplan::kernels
