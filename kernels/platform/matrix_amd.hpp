#pragma once

// Included by matrix.hpp. RDNA has no MFMA.

#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)

namespace splitplan::kernels {

template <HalfFormat Format>
SPLITPLAN_FN void multiply_mfma(f32 (&sums)[4], Words<2> a, Words<2> b) {
    using Floats = f32 __attribute__((ext_vector_type(4)));
    Floats c{sums[0], sums[1], sums[2], sums[3]};
    if constexpr (Format == HalfFormat::ieee) {
        using Halves = _Float16 __attribute__((ext_vector_type(4)));
        c = __builtin_amdgcn_mfma_f32_16x16x16f16(__builtin_bit_cast(Halves, a), __builtin_bit_cast(Halves, b), c, 0, 0,
                                                  0);
    } else {
#if defined(__gfx908__)
        // The first CDNA takes bfloat16 at half the depth.
        using Pair = i16 __attribute__((ext_vector_type(2)));
        SPLITPLAN_UNROLL
        for (int word = 0; word < 2; ++word) {
            c = __builtin_amdgcn_mfma_f32_16x16x8bf16(__builtin_bit_cast(Pair, a.at[word]),
                                                      __builtin_bit_cast(Pair, b.at[word]), c, 0, 0, 0);
        }
#else
        using Halves = i16 __attribute__((ext_vector_type(4)));
        c = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(__builtin_bit_cast(Halves, a), __builtin_bit_cast(Halves, b), c,
                                                      0, 0, 0);
#endif
    }
    SPLITPLAN_UNROLL
    for (int at = 0; at < 4; ++at) {
        sums[at] = c[at];
    }
}

} // namespace splitplan::kernels

#endif
