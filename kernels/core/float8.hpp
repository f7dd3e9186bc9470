#pragma once

// The 8-bit floats of the OCP's specification, and the "fnuz" ones of MI300.

#include "kernels/platform/arithmetic.hpp"
#include "kernels/platform/packed_halves.hpp"

namespace splitplan::kernels {

/// An `Fnuz` type has a bias one larger, no infinity, and its only NaN where -0 would be. Of the others, e5m2 follows
/// IEEE 754, and e4m3 has no infinity and one NaN of each sign, with all other bits set.
template <int FractionBits, bool Fnuz>
struct Float8 {
    static constexpr int fraction_bits = FractionBits;
    static constexpr bool fnuz = Fnuz;
    static constexpr bool has_infinity = FractionBits == 2 && !Fnuz;
    static constexpr int bias = (1 << (6 - FractionBits)) - (Fnuz ? 0 : 1);
    static constexpr u32 largest_code = Fnuz ? 0x7f : (has_infinity ? 0x7b : 0x7e);
    static constexpr u32 nan_code = Fnuz ? 0x80 : 0x7f;

    u8 bits;
};

using f8e4m3 = Float8<3, false>;
using f8e4m3fnuz = Float8<3, true>;
using f8e5m2 = Float8<2, false>;
using f8e5m2fnuz = Float8<2, true>;

template <class T>
inline constexpr bool is_float8 = is_one_of<T, f8e4m3, f8e4m3fnuz, f8e5m2, f8e5m2fnuz>;

/// 2^`Exponent`, which must be a normal float.
template <int Exponent>
SPLITPLAN_FN f32 two_to_the() {
    return reinterpret_bits<f32>(u32{127 + Exponent} << 23);
}

template <class T>
SPLITPLAN_FN f32 float8_to_float(T value) {
    const u32 magnitude = value.bits & 0x7fU;
    if constexpr (T::has_infinity) {
        return half_to_float(static_cast<u16>(value.bits << 8));
    } else {
        // In a float's own fields the code is its value times a power of two, be it normal or subnormal.
        const u32 placed = (value.bits & 0x80U) << 24 | magnitude << (23 - T::fraction_bits);
        const bool is_nan = (T::fnuz ? value.bits : magnitude) == T::nan_code;
        return reinterpret_bits<f32>(is_nan ? 0x7fc00000U : placed) * two_to_the<127 - T::bias>();
    }
}

/// Rounds to nearest even. What is too large becomes infinity, or NaN where there is none, as in PyTorch and ml_dtypes.
template <class T>
SPLITPLAN_FN T float_to_float8(f32 value) {
    constexpr int dropped = 23 - T::fraction_bits;
    constexpr u32 extra_bias = u32{127 - T::bias} << 23;
    const u32 sign = reinterpret_bits<u32>(value) >> 24 & 0x80U;
    const u32 size = reinterpret_bits<u32>(value) & 0x7fffffffU;
    // Beside this power of two, a float's step is that of the type's subnormals.
    const f32 anchor = two_to_the<1 - T::bias + dropped>();
    const u32 code = size < extra_bias + (1U << 23)
                         ? reinterpret_bits<u32>(reinterpret_bits<f32>(size) + anchor) - reinterpret_bits<u32>(anchor)
                         : (size - extra_bias + (1U << (dropped - 1)) - 1 + (size >> dropped & 1U)) >> dropped;
    if (code > T::largest_code) {
        return {static_cast<u8>(sign | (T::has_infinity && size <= 0x7f800000U ? T::largest_code + 1 : T::nan_code))};
    }
    return {static_cast<u8>(T::fnuz && code == 0 ? 0 : sign | code)};
}

/// The low two codes of a word as a word of two halves, the first in the low bits. It is exact.
template <class T, bool BFloat>
SPLITPLAN_FN u32 float8_pair_to_halves(u32 codes) {
    if constexpr (is_same<T, f8e4m3> && converts_e4m3_pairs<T>) {
        const u32 pair = e4m3_pair_to_halves<T>(static_cast<u16>(codes));
        if constexpr (BFloat) {
            return pair_halves(reinterpret_bits<u32>(half_to_float(static_cast<u16>(pair))),
                               reinterpret_bits<u32>(half_to_float(static_cast<u16>(pair >> 16))), true);
        } else {
            return pair;
        }
    } else if constexpr (is_same<T, f8e4m3>) {
        // As `float8_to_float`, in both halves at once. Only NaN carries out of its bits, and that fills the exponent.
        constexpr u32 shift = BFloat ? 4 : 7;
        const u32 bytes = spread_bytes(codes, false);
        const u32 sizes = bytes & 0x007f007fU;
        const u32 nans = (sizes + 0x00010001U) & 0x00800080U;
        const u32 placed = (bytes ^ sizes) << 8 | sizes << shift | nans * (0x100U - (1U << shift));
        return multiply_pairs<BFloat>(placed, BFloat ? 0x7b807b80U : 0x5c005c00U); // 2^120, or 2^8.
    } else {
        const f32 low = float8_to_float(T{static_cast<u8>(codes)});
        const f32 high = float8_to_float(T{static_cast<u8>(codes >> 8)});
        return BFloat ? pair_halves(reinterpret_bits<u32>(low), reinterpret_bits<u32>(high), true)
                      : pair_halves(float_to_half(low), float_to_half(high), false);
    }
}

} // namespace splitplan::kernels
