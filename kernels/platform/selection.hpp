#pragma once

// Votes, searches for a bit and comparisons of floats, which selecting needs.

#include "kernels/platform/platform.hpp"

namespace splitplan::kernels {

#if defined(__HIP__)

SPLITPLAN_FN u64 wave_ballot(bool vote) {
    constexpr int not_equal = 33;
    return __builtin_amdgcn_uicmp(static_cast<u32>(vote), 0U, not_equal);
}

#elif defined(__CUDACC__)

SPLITPLAN_FN u32 wave_ballot(bool vote) { return __ballot_sync(0xffffffffU, vote); }

#else

/// A bit for each lane that votes true. The whole wave must call it.
inline u64 wave_ballot(bool vote) {
    const u32* const votes = share_with_wave(vote ? 1 : 0);
    u64 mask = 0;
    for (u32 lane = 0; lane < running_thread->wave_size; ++lane) {
        mask |= u64{votes[lane]} << lane;
    }
    return mask;
}

#endif

#if defined(__CUDACC__) && !defined(__HIP__)

SPLITPLAN_FN u32 highest_bit(u32 value) {
    u32 bit;
    asm("bfind.u32 %0, %1;" : "=r"(bit) : "r"(value));
    return bit;
}

SPLITPLAN_FN u32 count_bits(u32 value) { return __popc(value); }

SPLITPLAN_FN u32 highest_bit(u64 value) { return 63 - __clzll(static_cast<i64>(value)); }

// The NaN of this maximum is 0x7fffffff.
SPLITPLAN_FN u32 canonical_bits(f32 value) {
    return __float_as_uint(max_or_nan(value + 0.0F, __uint_as_float(0xff800000U)));
}

template <bool BFloat>
inline constexpr bool compares_pairs = true;

template <bool BFloat, bool Smallest>
SPLITPLAN_FN u32 better_of_pairs(u32 a, u32 b) {
    u32 pair;
    if constexpr (BFloat && Smallest) {
        asm("min.bf16x2 %0, %1, %2;" : "=r"(pair) : "r"(a), "r"(b));
    } else if constexpr (BFloat) {
        asm("max.NaN.bf16x2 %0, %1, %2;" : "=r"(pair) : "r"(a), "r"(b));
    } else if constexpr (Smallest) {
        asm("min.f16x2 %0, %1, %2;" : "=r"(pair) : "r"(a), "r"(b));
    } else {
        asm("max.NaN.f16x2 %0, %1, %2;" : "=r"(pair) : "r"(a), "r"(b));
    }
    return pair;
}

#else

SPLITPLAN_FN u32 count_bits(u32 value) { return static_cast<u32>(__builtin_popcount(value)); }

/// The number of the highest bit that is set. One must be.
SPLITPLAN_FN u32 highest_bit(u32 value) { return static_cast<u32>(31 - __builtin_clz(value)); }
SPLITPLAN_FN u32 highest_bit(u64 value) { return static_cast<u32>(63 - __builtin_clzll(value)); }

/// The bits of a value, but 0 for either zero and 0x7fffffff for any NaN.
SPLITPLAN_FN u32 canonical_bits(f32 value) {
    const u32 size = reinterpret_bits<u32>(value) & 0x7fffffffU;
    return size > 0x7f800000U ? 0x7fffffffU : (size == 0 ? 0 : reinterpret_bits<u32>(value));
}

/// Whether one instruction, `better_of_pairs`, takes the larger or the smaller of each half of two words, with NaN as
/// the largest value.
template <bool BFloat>
inline constexpr bool compares_pairs = false;

template <bool BFloat, bool Smallest>
u32 better_of_pairs(u32 a, u32 b); // Named in discarded branches only.

#endif

} // namespace splitplan::kernels
