#pragma once

// Arithmetic on words of two halves, for decoding narrower numbers.

#include "kernels/platform/platform.hpp"

namespace splitplan::kernels {

#if defined(__HIP__)

SPLITPLAN_FN u32 spread_bytes(u32 word, bool high) {
    return __builtin_amdgcn_perm(0, word, high ? 0x0c030c02U : 0x0c010c00U);
}

SPLITPLAN_FN u32 multiply_add_ieee_pairs(u32 a, u32 b, u32 c) {
    using Pair = _Float16 __attribute__((ext_vector_type(2)));
    return __builtin_bit_cast(u32,
                              __builtin_bit_cast(Pair, a) * __builtin_bit_cast(Pair, b) + __builtin_bit_cast(Pair, c));
}

#elif defined(__CUDACC__)

SPLITPLAN_FN u32 spread_bytes(u32 word, bool high) { return __byte_perm(word, 0, high ? 0x4342U : 0x4140U); }

SPLITPLAN_FN u32 multiply_add_ieee_pairs(u32 a, u32 b, u32 c) {
    asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
    return a;
}

#else

/// The low two bytes of a word, or its high two, each as a 16-bit integer.
inline u32 spread_bytes(u32 word, bool high) {
    word >>= high ? 16 : 0;
    return (word & 0xffU) | (word & 0xff00U) << 8;
}

inline u32 multiply_add_ieee_pairs(u32 a, u32 b, u32 c) {
    const auto half_at = [&](u32 shift) {
        const auto value = [&](u32 word) { return half_to_float(static_cast<u16>(word >> shift)); };
        return float_to_half(multiply_add(value(a), value(b), value(c)));
    };
    return pair_halves(half_at(0), half_at(16), false);
}

#endif

/// Each of the low four hexadecimal digits of `places` names one of the two words' eight bytes.
SPLITPLAN_FN u32 pick_bytes(u32 first, u32 second, u32 places) {
#if defined(__CUDACC__) && !defined(__HIP__)
    return __byte_perm(first, second, places);
#else
    u32 picked = 0;
    for (u32 at = 0; at < 4; ++at) {
        picked |= static_cast<u32>((u64{second} << 32 | first) >> (places >> 4 * at) % 8 * 8 & 0xff) << 8 * at;
    }
    return picked;
#endif
}

/// The bits of `a` where `Mask` has ones, and else those of `b`.
template <u32 Mask>
SPLITPLAN_FN u32 select_bits(u32 a, u32 b) {
#if defined(__CUDACC__) && !defined(__HIP__)
    // Left to itself, the compiler works it out again for each mask that follows.
    asm("lop3.b32 %0, %0, %1, %2, 0xe4;" : "+r"(a) : "r"(b), "n"(Mask));
    return a;
#else
    return (a & Mask) | (b & ~Mask);
#endif
}

/// `a * b + c` for each half, subnormals included. The result must be exact in the type.
template <bool BFloat>
SPLITPLAN_FN u32 multiply_add_pairs(u32 a, u32 b, u32 c) {
    if constexpr (BFloat) {
#if defined(__CUDACC__) && !defined(__HIP__)
        asm("fma.rn.bf16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
        return a;
#else
        const auto half_at = [&](u32 shift) {
            const auto value = [&](u32 word) { return __builtin_bit_cast(f32, word << shift & 0xffff0000U); };
            return __builtin_bit_cast(u32, multiply_add(value(a), value(b), value(c)));
        };
        return pair_halves(half_at(16), half_at(0), true);
#endif
    } else {
        return multiply_add_ieee_pairs(a, b, c);
    }
}

/// Adding -0 changes nothing.
template <bool BFloat>
SPLITPLAN_FN u32 multiply_pairs(u32 a, u32 b) {
    return multiply_add_pairs<BFloat>(a, b, 0x80008000U);
}

} // namespace splitplan::kernels
