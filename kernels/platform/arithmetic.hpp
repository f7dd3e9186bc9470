#pragma once

// Roots, reciprocals and roundings that each vendor names in its own way.

#include "kernels/platform/platform.hpp"

namespace splitplan::kernels {

#if defined(__CUDACC__) && !defined(__HIP__)

SPLITPLAN_FN f32 square_root(f32 value) { return __fsqrt_rn(value); }
SPLITPLAN_FN f64 square_root(f64 value) { return __dsqrt_rn(value); }

SPLITPLAN_FN f32 reciprocal_root(f32 value) { return rsqrtf(value); }

SPLITPLAN_FN f32 normal_reciprocal(f32 value) {
    f32 result;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
    return result;
}

template <class Real, class Wide>
SPLITPLAN_FN Real real_of_128_bits(Wide value) {
    return static_cast<Real>(value);
}

template <bool BFloat>
inline constexpr bool rounds_pairs = true;

template <bool BFloat>
SPLITPLAN_FN u32 round_pair(f32 low, f32 high) {
    u32 pair;
    if constexpr (BFloat) {
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    } else {
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    }
    return pair;
}

#if __CUDA_ARCH__ >= 890
template <class>
inline constexpr bool converts_e4m3_pairs = true;
#else
template <class>
inline constexpr bool converts_e4m3_pairs = false;
#endif

template <class>
SPLITPLAN_FN u32 e4m3_pair_to_halves(u16 codes) {
    u32 pair;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(codes));
    return pair;
}

#else

SPLITPLAN_FN f32 square_root(f32 value) { return __builtin_sqrtf(value); }
SPLITPLAN_FN f64 square_root(f64 value) { return __builtin_sqrt(value); }

/// To within two units in the last place.
SPLITPLAN_FN f32 reciprocal_root(f32 value) { return 1 / square_root(value); }

/// `fast_reciprocal` where neither the value nor the result is subnormal.
SPLITPLAN_FN f32 normal_reciprocal(f32 value) { return fast_reciprocal(value); }

/// The cast, on which HIP 5's compiler aborts. The last bit stands for all that are shifted out, so it rounds once.
template <class Real, class Wide>
SPLITPLAN_FN Real real_of_128_bits(Wide value) {
    const bool negative = value < Wide{1} && value != 0;
    u128 magnitude = negative ? u128{0} - static_cast<u128>(value) : static_cast<u128>(value);
    Real scale = negative ? -1 : 1;
    for (; magnitude >> 64 != 0; scale *= 256) {
        magnitude = (magnitude >> 8) | ((magnitude & 0xff) != 0 ? 1 : 0);
    }
    return static_cast<Real>(static_cast<u64>(magnitude)) * scale;
}

/// Whether one instruction, `round_pair`, rounds two floats to a word of halves.
template <bool BFloat>
inline constexpr bool rounds_pairs = false;

template <bool BFloat>
u32 round_pair(f32 low, f32 high); // Named in discarded branches only.

/// Whether one instruction, `e4m3_pair_to_halves`, converts two of the OCP's e4m3 codes to a word of f16.
template <class>
inline constexpr bool converts_e4m3_pairs = false;

template <class>
u32 e4m3_pair_to_halves(u16 codes);

#endif

SPLITPLAN_FN f64 reciprocal_root(f64 value) { return 1 / square_root(value); }
SPLITPLAN_FN f64 normal_reciprocal(f64 value) { return 1 / value; }

} // namespace splitplan::kernels
