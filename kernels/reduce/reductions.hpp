#pragma once

// A reduction is a state with an identity, a merge and a finish. Lanes, waves, blocks and splits share the merge.
//
//   identity()                      the state of no elements
//   neutral()                       an element that changes no result: it stands in for masked ones
//   lift(element, position)         the state of one element
//   merge(a, b)                     associative; `a` comes first along the axis unless `commutative`
//   relocate(state, scale, offset)  the state if each position p had been `p * scale + offset`
//   finish(state, length)           the result

#include "kernels/core/operators.hpp"

namespace splitplan::kernels {

/// What a kernel may assume of a state, to compute it a faster way.
enum class Form : u8 { opaque, integer_sum, packed_position, bfloat_product, statistic, moments };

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

/// Reduces with an associative operator that has a static `identity()`.
template <class In, class Operator, class Out = In, bool Commutative = true>
struct Fold {
    using Input = In;
    using State = accumulator_t<Operator, decltype(Operator::identity())>;
    using Output = Out;
    static constexpr bool commutative = Commutative;
    static constexpr bool selects_by_wave_max = false;
    static constexpr Form form = is_integer<State> && is_same<Operator, Plus<State>> ? Form::integer_sum : Form::opaque;

    static SPLITPLAN_FN State identity() { return Operator::identity(); }

    static SPLITPLAN_FN Input neutral() {
        if constexpr (is_same<Input, State>) {
            return identity();
        } else {
            return Operator::template identity<Input>();
        }
    }

    template <class Element>
    static SPLITPLAN_FN State lift(Element element, u64 /*position*/) {
        return convert<State>(element);
    }
    static SPLITPLAN_FN State merge(State a, State b) { return Operator{}(a, b); }

    static SPLITPLAN_FN State relocate(State state, u64 /*scale*/, u64 /*offset*/) { return state; }
    static SPLITPLAN_FN Output finish(State state, u64 /*length*/) { return convert<Output>(state); }
};

template <class In, class Accumulator, class Out>
struct Mean : Fold<In, Plus<Accumulator>, Out> {
    static SPLITPLAN_FN Out finish(Accumulator sum, u64 length) {
        if constexpr (is_complex<Accumulator>) {
            const auto count = static_cast<decltype(sum.real)>(length);
            return convert<Out>(Accumulator{sum.real / count, sum.imag / count});
        } else if constexpr (is_same<Widened<Accumulator>, f32>) {
            // Markstein's correction rounds as a division does, at a fraction of the cost where rows are short.
            const auto count = static_cast<f32>(length);
            const f32 rough = widen(sum) * (1 / count);
            const f32 corrected = multiply_add(multiply_add(-rough, count, widen(sum)), 1 / count, rough);
            return convert<Out>(is_nan(corrected) ? rough : corrected);
        } else {
            return convert<Out>(convert<f64>(sum) / static_cast<f64>(length));
        }
    }
};

/// `all` or `any`. The state is non-zero once an element has settled the answer.
template <class In, bool All, class Out>
struct Truth : Fold<In, Maximum<u32>, Out> {
    static SPLITPLAN_FN In neutral() { return convert<In>(Bool{All}); }
    template <class Element>
    static SPLITPLAN_FN u32 lift(Element element, u64 /*position*/) {
        return (convert<Bool>(element).byte != 0) != All;
    }

    static SPLITPLAN_FN Out finish(u32 state, u64 /*length*/) { return convert<Out>(Bool{(state != 0) != All}); }
};

} // namespace splitplan::kernels
