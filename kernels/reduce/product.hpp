#pragma once

// The product of floats, as a reduction in the sense of reductions.hpp. It keeps the exponent apart, so it overflows or
// underflows only if the true product does. Scaling is exact: the fractions round as plain products would.

#include "kernels/core/scaled.hpp"
#include "kernels/reduce/reductions.hpp"

namespace splitplan::kernels {

/// `Fraction` is f32, f64, c64 or c128. `Exponent` is u32, or u64 if the product's exponent may not fit 32 bits.
template <class In, class Fraction, class Exponent, class Out>
struct Product {
    using Input = In;
    using Value = Scaled<Fraction, Exponent>;
    /// A `Value` without its padding. All but `lift` and `merge_loosely` give normalised ones.
    using State = Words<word_count<Fraction> + word_count<Exponent>>;
    using Output = Out;
    static constexpr bool commutative = true;
    static constexpr bool selects_by_wave_max = false;
    static constexpr Form form = is_same<In, bf16> && is_same<Fraction, f32> ? Form::bfloat_product : Form::opaque;

    /// A normalised fraction times this many factors is still a normal float: in f32, none is below 2^-24, and no
    /// bf16 below 2^-7.
    static constexpr int loose_factors = form == Form::bfloat_product ? 8 : 4;
    /// So is the product of this many normalised fractions.
    static constexpr int loose_states = 32;

    static SPLITPLAN_FN State identity() { return pack({convert<Fraction>(1.0F), 0}); }
    static SPLITPLAN_FN Input neutral() { return convert<Input>(1.0F); }
    static SPLITPLAN_FN State lift(Input element, u64 /*position*/) {
        return pack(with_exponent_type<Exponent>(factor(element)));
    }

    static SPLITPLAN_FN State merge(State a, State b) { return normalise(merge_loosely(a, b)); }
    static SPLITPLAN_FN State merge_loosely(State a, State b) { return pack(unpack(a) * unpack(b)); }
    static SPLITPLAN_FN State normalise(State state) { return pack(normalised(unpack(state))); }
    static SPLITPLAN_FN State relocate(State state, u64 /*scale*/, u64 /*offset*/) { return state; }

    static SPLITPLAN_FN Output finish(State state, u64 /*length*/) {
        using Wide = Conditional<(sizeof(Out) > sizeof(Fraction)), Out, Fraction>;
        const Value value = unpack(state);
        return convert<Out>(join_exponent(convert<Wide>(value.fraction), value.exponent));
    }

    template <class Element>
    static SPLITPLAN_FN Scaled<Fraction> factor(Element element) {
        if constexpr (is_same<In, f16> || is_float8<In> || (is_same<Fraction, f64> && !is_same<In, f64>)) {
            return {convert<Fraction>(element), 0}; // Its whole range is narrow enough.
        } else if constexpr (sizeof(In) > sizeof(Fraction)) {
            const auto wide = normalised(split_exponent(convert<Conditional<is_complex<In>, c128, f64>>(element)));
            return {convert<Fraction>(wide.fraction), wide.exponent};
        } else {
            return split_exponent(convert<Fraction>(element));
        }
    }

    static SPLITPLAN_FN State pack(Value value) {
        State state;
        copy_bytes(state.at, &value.fraction, sizeof(Fraction));
        copy_bytes(state.at + word_count<Fraction>, &value.exponent, sizeof(Exponent));
        return state;
    }

    static SPLITPLAN_FN Value unpack(State state) {
        Value value;
        copy_bytes(&value.fraction, state.at, sizeof(Fraction));
        copy_bytes(&value.exponent, state.at + word_count<Fraction>, sizeof(Exponent));
        return value;
    }
};

} // namespace splitplan::kernels
