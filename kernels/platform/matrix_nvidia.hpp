#pragma once

// Included by matrix.hpp.

namespace splitplan::kernels {

#define SPLITPLAN_MMA(type)                                                                                            \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "                                        \
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                                     \
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                                          \
                 : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "r"(b.at[0]), "r"(b.at[1]))

template <HalfFormat Format>
SPLITPLAN_FN void multiply_mma(f32 (&sums)[4], Words<4> a, Words<2> b) {
    if constexpr (Format == HalfFormat::ieee) {
        SPLITPLAN_MMA("f16");
    } else {
        SPLITPLAN_MMA("bf16");
    }
}

#undef SPLITPLAN_MMA

template <HalfFormat Format>
SPLITPLAN_FN u32 round_and_transpose(f32 first, f32 second) {
    u32 pair;
    if constexpr (Format == HalfFormat::ieee) {
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    } else {
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    }
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(pair));
    return pair;
}

template <int Wave>
SPLITPLAN_FN Words<4> load_matrices(const void* row) {
    Words<4> words;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.at[0]), "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3])
                 : "r"(static_cast<u32>(__cvta_generic_to_shared(row)))
                 : "memory");
    return words;
}

} // namespace splitplan::kernels
