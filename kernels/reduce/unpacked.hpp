#pragma once

// 8-bit floats arrive faster than they can be decoded one by one, so a vector of them is decoded by pairs.

#include "kernels/core/numbers.hpp"
#include "kernels/core/vector.hpp"

namespace splitplan::kernels {

/// Bit 7 of each byte whose code is NaN, in a type that has no infinity. The other bits are clear.
template <class T>
SPLITPLAN_FN u32 float8_nan_flags(u32 codes) {
    const u32 magnitudes = codes & 0x7f7f7f7fU;
    return (T::fnuz ? codes & ~(magnitudes + 0x7f7f7f7fU) : magnitudes + 0x01010101U) & 0x80808080U;
}

template <class T>
SPLITPLAN_FN Floats<4> float8_word_to_floats(u32 codes) {
    Floats<4> floats;
    SPLITPLAN_UNROLL
    for (int pair = 0; pair < 2; ++pair) {
        if constexpr (is_same<T, f8e4m3> && converts_e4m3_pairs<T>) {
            const u32 halves = float8_pair_to_halves<T, false>(codes >> 16 * pair);
            floats.at[2 * pair] = half_to_float(static_cast<u16>(halves));
            floats.at[2 * pair + 1] = half_to_float(static_cast<u16>(halves >> 16));
        } else {
            const u32 tops = (pair == 0 ? codes << 8 : codes) & 0xff00ff00U; // Every other code, atop a half each.
            Floats<2> two;
            if constexpr (T::has_infinity) {
                two = {{half_to_float(static_cast<u16>(tops)), half_to_float(static_cast<u16>(tops >> 16))}};
            } else {
                // In the fields of a bf16 a code is its value times a power of two, be it normal or subnormal.
                const u32 placed = (tops & 0x80008000U) | (tops & 0x7f007f00U) >> (1 + T::fraction_bits);
                const u32 nans = (float8_nan_flags<T>(codes) >> (7 + 8 * pair) & 0x00010001U) * 0x7fc0U;
                two = multiply_bfloat_pairs(placed | nans, (u32{254 - T::bias} << 7) * 0x00010001U);
            }
            floats.at[pair] = two.at[0];
            floats.at[pair + 2] = two.at[1];
        }
    }
    return floats;
}

/// A type that holds the same values, and whose elements are cheap to take from a vector.
template <class T>
using Unpacked = Conditional<is_float8<T>, f32, T>;

template <class T, int Width>
SPLITPLAN_FN Vector<Unpacked<T>, Width> unpacked(const Vector<T, Width>& vector) {
    if constexpr (is_float8<T>) {
        Vector<f32, Width> floats{};
        SPLITPLAN_UNROLL
        for (int at = 0; at < Width; ++at) {
            floats.set(at, float8_word_to_floats<T>(vector.words.at[at / 4]).at[at % 4]);
        }
        return floats;
    } else {
        return vector;
    }
}

} // namespace splitplan::kernels
