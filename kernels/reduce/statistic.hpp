#pragma once

// Reductions whose state is several floats. A statistic has a `Real` and a `State` with `identity` and `merge`, and
//
//   absorb(state, reals)   the state with further elements
//
// which is far cheaper than a merge for each element.

#include "kernels/core/thread_group.hpp"
#include "kernels/core/vector.hpp"
#include "kernels/reduce/reductions.hpp"

namespace splitplan::kernels {

template <class Real, int Count>
struct Reals {
    Real at[Count];
};

template <class Real, class In, int Width>
SPLITPLAN_FN Reals<Real, Width> reals_of(const Vector<In, Width>& vector) {
    Reals<Real, Width> reals;
    SPLITPLAN_UNROLL
    for (int at = 0; at < Width; ++at) {
        reals.at[at] = convert<Real>(vector[at]);
    }
    return reals;
}

/// Sums side by side, for `merge_by_shuffle`.
struct RealSums {
    template <class Real, int Count>
    static SPLITPLAN_FN Reals<Real, Count> merge(Reals<Real, Count> a, const Reals<Real, Count>& b) {
        SPLITPLAN_UNROLL
        for (int at = 0; at < Count; ++at) {
            a.at[at] += b.at[at];
        }
        return a;
    }
};

/// The larger of two, or a NaN; also for `merge_by_shuffle`.
struct RealMaximum {
    static SPLITPLAN_FN f32 merge(f32 a, f32 b) { return max_or_nan(a, b); }
    static SPLITPLAN_FN f64 merge(f64 a, f64 b) { return b > a || is_nan(b) ? b : a; }
};

/// What they all have, as reductions in the sense of reductions.hpp.
template <class In, class Out, Form Kind = Form::statistic>
struct Statistic {
    using Input = In;
    using Output = Out;
    static constexpr bool commutative = true;
    static constexpr bool selects_by_wave_max = false;
    static constexpr Form form = Kind;

    static SPLITPLAN_FN In neutral() { return In{}; }

    template <class State>
    static SPLITPLAN_FN State relocate(State state, u64 /*scale*/, u64 /*offset*/) {
        return state;
    }
};

template <class Reduction>
inline constexpr bool is_statistic = Reduction::form == Form::statistic || Reduction::form == Form::moments;

/// Whether a kernel folds an element. It folds masked ones too, which saves a branch, where they can be neutral.
template <class Reduction>
SPLITPLAN_FN constexpr bool is_folded(bool live) {
    return Reduction::form != Form::moments || live;
}

} // namespace splitplan::kernels
