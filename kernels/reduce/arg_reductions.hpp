#pragma once

// argmin and argmax, as reductions in the sense of reductions.hpp.
//
// Their identity is the worst value at position 0. If any element is better, it loses; if none is, 0 is the answer.
// So the worst value is also harmless at any other position, which is what masked elements hold.

#include "splitplan/kernels/core/operators.hpp"

namespace splitplan::kernels {

/// Maps a 32-bit value to an unsigned rank, higher for better, and back. Both zeros share a rank, as do all NaNs.
template <class Value, bool Largest>
struct Rank {
    static constexpr u32 sign = 0x80000000U;
    static constexpr u32 flip = (Largest ? 0U : ~0U) ^ (is_signed_integer<Value> ? sign : 0U);

    static SPLITPLAN_FN u32 of(Value value) {
        if constexpr (is_float<Value>) {
            const auto bits = reinterpret_bits<u32>(value + 0.0F);
            return is_nan(value) ? ~0U : (bits >= sign ? ~bits : bits | sign) ^ flip;
        } else {
            return static_cast<u32>(value) ^ flip;
        }
    }

    static SPLITPLAN_FN Value value_of(u32 rank) {
        const u32 bits = rank ^ flip;
        if constexpr (is_float<Value>) {
            return reinterpret_bits<Value>(bits >= sign ? bits ^ sign : ~bits);
        } else {
            return static_cast<Value>(bits);
        }
    }
};

template <class In, bool Largest, class Index, class Out>
struct ArgSelect {
    using Input = In;
    using Value = Widened<In>;
    using Order = Extreme<Value, Largest>;
    using State = KeyValue<Index, Value>;
    using Output = Out;
    static constexpr bool commutative = true;
    static constexpr bool selects_by_wave_max = sizeof(State) == 8;

    static SPLITPLAN_FN State identity() { return {0, widen(neutral())}; }
    static SPLITPLAN_FN Input neutral() { return Order::template identity<Input>(); }
    static SPLITPLAN_FN State lift(Input element, Index position) { return {position, widen(element)}; }
    static SPLITPLAN_FN State merge(State a, State b) { return ArgExtreme<Largest>{}(a, b); }

    static SPLITPLAN_FN State append(State state, Input element, Index at) {
        const Value value = widen(element);
        const bool wins = Order::beats(value, state.value);
        return {wins ? at : state.key, wins ? value : state.value};
    }

    static SPLITPLAN_FN State relocate(State state, Index scale, Index offset) {
        return {state.key * scale + offset, state.value};
    }

    static SPLITPLAN_FN State select_in_wave(State state) {
        const u32 rank = Rank<Value, Largest>::of(state.value);
        const u32 best = wave_max(rank);
        return {~wave_max(rank == best ? ~state.key : 0U), Rank<Value, Largest>::value_of(best)};
    }

    static SPLITPLAN_FN Output finish(State state, u64 /*length*/) { return convert<Output>(state.key); }
};

/// For bytes on an axis of at most 2^24: the byte's rank above the inverted position, in one word. The best
/// element is then a plain maximum, which keeps a byte's arithmetic cheaper than reading it.
template <class In, bool Largest, class Out>
struct PackedArgSelect {
    using Input = In;
    using State = u32;
    using Output = Out;
    static constexpr bool commutative = true;
    static constexpr bool selects_by_wave_max = true;
    static constexpr u32 position_mask = 0x00ffffffU;

    static SPLITPLAN_FN State identity() { return position_mask; }
    static SPLITPLAN_FN Input neutral() { return Extreme<In, Largest>::identity(); }

    static SPLITPLAN_FN State lift(Input element, u64 position) {
        constexpr u32 flip = Rank<Widened<In>, Largest>::flip | position_mask;
        return (static_cast<u32>(widen(element)) << 24) ^ (flip ^ static_cast<u32>(position));
    }

    static SPLITPLAN_FN State merge(State a, State b) { return greater(a, b); }
    static SPLITPLAN_FN State append(State state, Input element, u64 at) { return merge(state, lift(element, at)); }

    static SPLITPLAN_FN State relocate(State state, u64 scale, u64 offset) {
        const u32 position = ~state * static_cast<u32>(scale) + static_cast<u32>(offset);
        return (state & ~position_mask) | (~position & position_mask);
    }

    static SPLITPLAN_FN State select_in_wave(State state) { return wave_max(state); }
    static SPLITPLAN_FN Output finish(State state, u64 /*length*/) { return convert<Output>(~state & position_mask); }
};

} // namespace splitplan::kernels
