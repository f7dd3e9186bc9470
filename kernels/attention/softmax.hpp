#pragma once

// Attention as a reduction. Scores are in base 2.

#include "kernels/core/numbers.hpp"

namespace splitplan::kernels {

/// The row max of no keys. It is finite, so that the difference of two such row maxima is not NaN.
inline constexpr f32 no_row_max = -3.4028234e38F;

/// Weights, which are at most 1, are multiplied by this before they are rounded to `Element`. That gives them the whole
/// of f16's range, without which those below 2^-25 would be lost. The other types have the range of f32.
template <class Element>
inline constexpr f32 weight_scale = is_same<Element, f16> ? 32768.0F : 1.0F;

template <bool BFloat>
SPLITPLAN_FN u32 as_pair_of_halves(f32 low, f32 high) {
    if constexpr (rounds_pairs<BFloat>) {
        return round_pair<BFloat>(low, high);
    } else {
        using Element = Conditional<BFloat, bf16, f16>;
        return pair_halves(convert<Element>(low).bits, convert<Element>(high).bits, false);
    }
}

/// Four neighbouring outputs of one head, over some of its keys.
struct SoftmaxState {
    f32 row_max; ///< The largest score, or nearly: see `RowSoftmax`.
    f32 row_sum; ///< Of the weights, which are 2^(score - row max).
    f32 sums[4]; ///< Of the values times their weights and `weight_scale`.
};

struct Softmax {
    static SPLITPLAN_FN SoftmaxState identity() { return {no_row_max, 0, {}}; }

    template <int Count>
    static SPLITPLAN_FN SoftmaxState merge_all(const SoftmaxState (&states)[Count]) {
        SoftmaxState merged = identity();
        SPLITPLAN_UNROLL
        for (const SoftmaxState& state : states) {
            merged.row_max = max_or_nan(merged.row_max, state.row_max);
        }
        SPLITPLAN_UNROLL
        for (const SoftmaxState& state : states) {
            const f32 weight = fast_exp2(state.row_max - merged.row_max);
            merged.row_sum = multiply_add(state.row_sum, weight, merged.row_sum);
            SPLITPLAN_UNROLL
            for (int at = 0; at < 4; ++at) {
                merged.sums[at] = multiply_add(state.sums[at], weight, merged.sums[at]);
            }
        }
        return merged;
    }

    static SPLITPLAN_FN SoftmaxState merge(const SoftmaxState& a, const SoftmaxState& b) {
        const SoftmaxState both[] = {a, b};
        return merge_all(both);
    }
};

/// The running row max and row sum of one row, whose scores are spread over the lanes that differ in the bits from
/// `First` up to `End`. The whole wave must make each call.
///
/// A `Lazy` row max stays as it is until a score passes it by more than `Operand` has room for, so that the row's sums
/// seldom need to be rescaled.
template <class Operand, int First, int End, bool Lazy = false>
struct RowSoftmax {
    f32 row_max = no_row_max;
    f32 row_sum = 0; ///< Of this lane's keys only, until `total`.

    /// Turns `score(0)` up to `score(Count - 1)` into scaled weights. Returns the factor on the sums so far.
    template <int Count, class Score>
    SPLITPLAN_FN f32 weigh(Score score) {
        f32 largest = row_max;
        SPLITPLAN_UNROLL
        for (int at = 0; at < Count; ++at) {
            largest = max_or_nan(largest, score(at));
        }
        largest = across_lanes<true>(largest);
        largest = Lazy && largest - row_max < slack ? row_max : largest;
        const f32 decay = fast_exp2(row_max - largest);
        row_max = largest;
        f32 sum = 0;
        SPLITPLAN_UNROLL
        for (int at = 0; at < Count; ++at) {
            const f32 weight = fast_exp2(score(at) - largest);
            sum = at == 0 ? weight : sum + weight;
            score(at) = weight * weight_scale<Operand>;
        }
        row_sum = multiply_add(row_sum, decay, sum);
        return decay;
    }

    /// The row max and the row sum.
    [[nodiscard]] SPLITPLAN_FN Floats<2> total() const { return {{row_max, across_lanes<false>(row_sum)}}; }

private:
    static constexpr f32 slack = is_same<Operand, f16> ? 0.99F : 8.0F;

    template <bool Largest>
    static SPLITPLAN_FN f32 across_lanes(f32 value) {
        SPLITPLAN_UNROLL
        for (int distance = First; distance < End; distance *= 2) {
            const auto other = reinterpret_bits<f32>(shuffle_xor(reinterpret_bits<u32>(value), distance));
            value = Largest ? max_or_nan(value, other) : value + other;
        }
        return value;
    }
};

/// The vendors' own approximations are too coarse: a cap of 50 multiplies their error by 50.
SPLITPLAN_FN f32 hyperbolic_tangent(f32 x) {
    constexpr f32 two_log2_e = 2.88539008F;
    const f32 square = x * x;
    const f32 series = x * (1 + square * (-1.0F / 3 + square * (2.0F / 15 - square * (17.0F / 315))));
    const f32 quotient = 1 - 2 * fast_reciprocal(fast_exp2(x * two_log2_e) + 1);
    return square < 0.05F ? series : quotient; // The quotient cancels near zero.
}

} // namespace splitplan::kernels
