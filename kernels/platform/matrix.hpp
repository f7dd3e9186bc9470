#pragma once

// The vendors' matrix instructions. Each adds A (rows by depth) times B (depth by columns) to `sums`, and the whole
// wave must call it. A platform defines those that it has; matrix_emulator.hpp says which lane holds which element.

#include "kernels/platform/platform.hpp"

namespace splitplan::kernels {

enum class HalfFormat : u8 { ieee, bfloat };

/// NVIDIA's `mma.m16n8k16`.
template <HalfFormat Format>
SPLITPLAN_FN void multiply_mma(f32 (&sums)[4], Words<4> a, Words<2> b);

/// Rounds 8 by 8 floats, of which each lane holds two, to halves, and transposes them with NVIDIA's `movmatrix`.
template <HalfFormat Format>
SPLITPLAN_FN u32 round_and_transpose(f32 first, f32 second);

/// NVIDIA's `ldmatrix`: reads four matrices of eight vectors from shared memory. Lane `8 * m + r` names row `r` of
/// matrix `m`, and lane `4 * r + w` gets word `w` of row `r` of each.
template <int Wave>
SPLITPLAN_FN Words<4> load_matrices(const void* row);

/// CDNA's `v_mfma_f32_16x16x16`.
template <HalfFormat Format>
SPLITPLAN_FN void multiply_mfma(f32 (&sums)[4], Words<2> a, Words<2> b);

/// The registers that an operand of WMMA takes: a lane has a whole row on RDNA 3, and half a row on RDNA 4.
#if defined(__HIP__)
#if defined(__gfx1200__) || defined(__gfx1201__)
inline constexpr int wmma_words = 4;
#else
inline constexpr int wmma_words = 8;
#endif
#elif defined(__CUDACC__)
inline constexpr int wmma_words = 4;
#else
inline constexpr int wmma_words = emulated_gfx >> 8 == 0x11 ? 8 : 4;
#endif

/// RDNA's `v_wmma_f32_16x16x16`.
template <HalfFormat Format>
SPLITPLAN_FN void multiply_wmma(f32 (&sums)[8], Words<wmma_words> a, Words<wmma_words> b);

/// RDNA's `shuffle_xor` by 8 or 16, which does not pass through shared memory.
template <int Distance>
SPLITPLAN_FN u32 swap_lanes(u32 value);

} // namespace splitplan::kernels

#if defined(__HIP__)
#include "kernels/platform/matrix_amd.hpp"
#elif defined(__CUDACC__)
#include "kernels/platform/matrix_nvidia.hpp"
#else
#include "kernels/platform/matrix_emulator.hpp"
#endif
