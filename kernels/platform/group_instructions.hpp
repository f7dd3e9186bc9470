#pragma once

// `wgmma` at each width. Inline assembly must name every register, so macros spell them out.

#include "kernels/platform/matrix.hpp"

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)

namespace splitplan::kernels {

// clang-format off
// A lane's sums after the first.
#define SPLITPLAN_SUMS_16(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define SPLITPLAN_SUMS_32(X) SPLITPLAN_SUMS_16(X) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define SPLITPLAN_SUMS_48(X) SPLITPLAN_SUMS_32(X) X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23)
#define SPLITPLAN_SUMS_64(X) SPLITPLAN_SUMS_48(X) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31)
#define SPLITPLAN_SUMS_80(X) SPLITPLAN_SUMS_64(X) X(32) X(33) X(34) X(35) X(36) X(37) X(38) X(39)
#define SPLITPLAN_SUMS_96(X) SPLITPLAN_SUMS_80(X) X(40) X(41) X(42) X(43) X(44) X(45) X(46) X(47)
#define SPLITPLAN_SUMS_112(X) SPLITPLAN_SUMS_96(X) X(48) X(49) X(50) X(51) X(52) X(53) X(54) X(55)
#define SPLITPLAN_SUMS_128(X) SPLITPLAN_SUMS_112(X) X(56) X(57) X(58) X(59) X(60) X(61) X(62) X(63)
#define SPLITPLAN_SUMS_144(X) SPLITPLAN_SUMS_128(X) X(64) X(65) X(66) X(67) X(68) X(69) X(70) X(71)
#define SPLITPLAN_SUMS_160(X) SPLITPLAN_SUMS_144(X) X(72) X(73) X(74) X(75) X(76) X(77) X(78) X(79)
#define SPLITPLAN_SUMS_176(X) SPLITPLAN_SUMS_160(X) X(80) X(81) X(82) X(83) X(84) X(85) X(86) X(87)
#define SPLITPLAN_SUMS_192(X) SPLITPLAN_SUMS_176(X) X(88) X(89) X(90) X(91) X(92) X(93) X(94) X(95)
#define SPLITPLAN_SUMS_208(X) SPLITPLAN_SUMS_192(X) X(96) X(97) X(98) X(99) X(100) X(101) X(102) X(103)
#define SPLITPLAN_SUMS_224(X) SPLITPLAN_SUMS_208(X) X(104) X(105) X(106) X(107) X(108) X(109) X(110) X(111)
#define SPLITPLAN_SUMS_240(X) SPLITPLAN_SUMS_224(X) X(112) X(113) X(114) X(115) X(116) X(117) X(118) X(119)
#define SPLITPLAN_SUMS_256(X) SPLITPLAN_SUMS_240(X) X(120) X(121) X(122) X(123) X(124) X(125) X(126) X(127)

// The columns, then the numbers of the operands that follow the sums.
#define SPLITPLAN_WIDTHS(X) \
    X(16, 8, 9, 10, 11, 12, 13, 14) \
    X(32, 16, 17, 18, 19, 20, 21, 22) \
    X(48, 24, 25, 26, 27, 28, 29, 30) \
    X(64, 32, 33, 34, 35, 36, 37, 38) \
    X(80, 40, 41, 42, 43, 44, 45, 46) \
    X(96, 48, 49, 50, 51, 52, 53, 54) \
    X(112, 56, 57, 58, 59, 60, 61, 62) \
    X(128, 64, 65, 66, 67, 68, 69, 70) \
    X(144, 72, 73, 74, 75, 76, 77, 78) \
    X(160, 80, 81, 82, 83, 84, 85, 86) \
    X(176, 88, 89, 90, 91, 92, 93, 94) \
    X(192, 96, 97, 98, 99, 100, 101, 102) \
    X(208, 104, 105, 106, 107, 108, 109, 110) \
    X(224, 112, 113, 114, 115, 116, 117, 118) \
    X(240, 120, 121, 122, 123, 124, 125, 126) \
    X(256, 128, 129, 130, 131, 132, 133, 134)
// clang-format on

#define SPLITPLAN_NAME(at) ", %" #at
#define SPLITPLAN_SUM(at) , "+f"(sums[at / 4][at % 4])
#define SPLITPLAN_WGMMA_OF(type, columns, rest, ...)                                                                   \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32." type "." type                                 \
                 " {%0" SPLITPLAN_SUMS_##columns(SPLITPLAN_NAME) "}, " rest                                            \
                 : "+f"(sums[0][0])SPLITPLAN_SUMS_##columns(SPLITPLAN_SUM)                                             \
                 : __VA_ARGS__)
#define SPLITPLAN_WGMMA(columns, ...)                                                                                  \
    if constexpr (8 * Tiles == columns && Format == HalfFormat::ieee) {                                                \
        SPLITPLAN_WGMMA_OF("f16", columns, __VA_ARGS__);                                                               \
    } else if constexpr (8 * Tiles == columns) {                                                                       \
        SPLITPLAN_WGMMA_OF("bf16", columns, __VA_ARGS__);                                                              \
    }
#define SPLITPLAN_HELD_LEFT(columns, a, b, c, d, e, f, g)                                                              \
    SPLITPLAN_WGMMA(columns, "{%" #a ", %" #b ", %" #c ", %" #d "}, %" #e ", %" #f ", 1, 1, %" #g ";",                 \
                    "r"(left.at[0]), "r"(left.at[1]), "r"(left.at[2]), "r"(left.at[3]), "l"(right), "n"(int{Adds}),    \
                    "n"(int{Transposed}))
#define SPLITPLAN_STAGED_LEFT(columns, a, b, ...)                                                                      \
    SPLITPLAN_WGMMA(columns, "%" #a ", %" #b ", 1, 1, 1, 0, 0;", "l"(left), "l"(right))

template <HalfFormat Format, bool Adds, bool Transposed, int Tiles>
SPLITPLAN_FN void issue_wgmma(f32 (&sums)[Tiles][4], const Words<4>& left, u64 right) {
    static_assert(Tiles % 2 == 0 && Tiles <= 32);
    SPLITPLAN_WIDTHS(SPLITPLAN_HELD_LEFT)
}

template <HalfFormat Format, int Tiles>
SPLITPLAN_FN void issue_wgmma(f32 (&sums)[Tiles][4], u64 left, u64 right) {
    static_assert(Tiles % 2 == 0 && Tiles <= 32);
    SPLITPLAN_WIDTHS(SPLITPLAN_STAGED_LEFT)
}

} // namespace splitplan::kernels

#endif
