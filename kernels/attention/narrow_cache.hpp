#pragma once

// An 8-bit cache is multiplied in f16 whatever the type of q, since a pair of its codes becomes f16 in one instruction
// and bf16 in four. Queries in bf16 are scaled into f16's range for that.

#include "kernels/attention/parameters.hpp"
#include "kernels/attention/softmax.hpp"
#include "kernels/core/vector.hpp"

namespace splitplan::kernels {

/// The same values in the type that the multiplies take.
template <class Operand, class Element>
SPLITPLAN_FN Vector<Operand, strip_width> as_operands(const Vector<Element, strip_width>& strip) {
    if constexpr (is_float8<Element>) {
        Vector<Operand, strip_width> wide;
        SPLITPLAN_UNROLL
        for (int pair = 0; pair < strip_width / 2; ++pair) {
            wide.words.at[pair] = float8_pair_to_halves<Element, false>(strip.words.at[pair / 2] >> (pair % 2 * 16));
        }
        return wide;
    } else {
        return {strip.words};
    }
}

/// The power of two that takes the largest element of a row of bf16 to f16's last binade but one. The conversion is
/// then exact for all that are within 2^-28 of it.
class QueryScale {
public:
    SPLITPLAN_FN void include(u32 pair) { largest_ = max_of_halves(largest_, pair & 0x7fff7fffU); }

    /// Over four lanes that are `distance` apart. The whole wave must call it.
    SPLITPLAN_FN void agree(int distance) {
        largest_ = greater(largest_ >> 16, largest_ & 0xffffU);
        largest_ = greater(largest_, shuffle_xor(largest_, distance));
        largest_ = greater(largest_, shuffle_xor(largest_, 2 * distance));
    }

    [[nodiscard]] SPLITPLAN_FN u32 to_halves(u32 pair) const {
        const auto factor = reinterpret_bits<f32>((2 * 127 - inverse_exponent()) << 23);
        return as_pair_of_halves<false>(reinterpret_bits<f32>(pair << 16) * factor,
                                        reinterpret_bits<f32>(pair & 0xffff0000U) * factor);
    }

    /// The bits of the factor that undoes it.
    [[nodiscard]] SPLITPLAN_FN u32 inverse() const { return inverse_exponent() << 23; }

private:
    /// Biased. The bound keeps both factors normal.
    [[nodiscard]] SPLITPLAN_FN u32 inverse_exponent() const { return greater(largest_ >> 7, 17U) - 14; }

    u32 largest_ = 0;
};

} // namespace splitplan::kernels
