#pragma once

// Included by matrix.hpp. Each instruction is modelled from its vendor's lane layout, apart from any kernel's idea of
// that layout, so that a kernel that puts an element in the wrong lane fails here as it would on the GPU.

#include "kernels/core/numbers.hpp"

namespace splitplan::kernels {

namespace matrix_model {

struct Cell {
    u32 row, column;
};

/// Where a lane's numbered element lies in a matrix.
using Layout = Cell (*)(u32 lane, u32 element);

// PTX ISA, "Matrix Fragments for mma.m16n8k16 with floating point type".
inline Cell mma_a(u32 lane, u32 i) { return {lane / 4 + (i & 2) * 4, lane % 4 * 2 + (i & 1) + (i & 4) * 2}; }
inline Cell mma_b(u32 lane, u32 i) { return {lane % 4 * 2 + (i & 1) + (i & 2) * 4, lane / 4}; }
inline Cell mma_c(u32 lane, u32 i) { return {lane / 4 + (i & 2) * 4, lane % 4 * 2 + (i & 1)}; }

// V_MFMA_F32_16X16X16_F16 and its bfloat16 twin. The result is laid out as B is.
inline Cell mfma_a(u32 lane, u32 i) { return {lane % 16, lane / 16 * 4 + i}; }
inline Cell mfma_b(u32 lane, u32 i) { return {lane / 16 * 4 + i, lane % 16}; }

// V_WMMA_F32_16X16X16_F16 and its twin in waves of 32. On RDNA 3, as AMD's matrix instruction calculator lays it out,
// both halves of the wave hold all of A and B. On RDNA 4 no result depends on the order of depths, which A and B share.
inline u32 wmma_depth(u32 lane, u32 i) { return wmma_words == 8 ? i : i / 4 * 8 + lane / 16 * 4 + i % 4; }
inline Cell wmma_a(u32 lane, u32 i) { return {lane % 16, wmma_depth(lane, i)}; }
inline Cell wmma_b(u32 lane, u32 i) { return {wmma_depth(lane, i), lane % 16}; }
inline Cell wmma_c(u32 lane, u32 i) { return {wmma_words == 8 ? 2 * i + lane / 16 : lane / 16 * 8 + i, lane % 16}; }

/// MI200 takes subnormal operands for zeros.
template <HalfFormat Format>
f32 operand_value(u32 bits) {
    constexpr u32 exponent = Format == HalfFormat::ieee ? 0x7c00 : 0x7f80;
    bits &= emulated_gfx == 0x90a && (bits & exponent) == 0 ? 0x8000U : 0xffffU;
    return Format == HalfFormat::ieee ? half_to_float(static_cast<u16>(bits)) : __builtin_bit_cast(f32, bits << 16);
}

template <HalfFormat Format, u32 Wave, Layout Place, int Count>
void gather(Words<Count> halves, f32 (&matrix)[16][16]) {
    if (running_thread->wave_size != Wave) {
        __builtin_trap(); // Kernels use no instruction at another wave size.
    }
    for (u32 element = 0; element < 2 * Count; ++element) {
        const f32 value = operand_value<Format>(halves.at[element / 2] >> (element % 2 * 16));
        const u32* const lanes = share_with_wave(__builtin_bit_cast(u32, value));
        if (Count == 8 && lanes[running_thread->lane] != lanes[running_thread->lane ^ 16]) {
            __builtin_trap(); // RDNA 3's result would be undefined.
        }
        for (u32 lane = 0; lane < Wave; ++lane) {
            const Cell cell = Place(lane, element);
            matrix[cell.row][cell.column] = __builtin_bit_cast(f32, lanes[lane]);
        }
    }
}

template <HalfFormat Format, u32 Wave, Layout A, Layout B, Layout C, u32 Sums, int CountA, int CountB>
void multiply(f32 (&sums)[Sums], Words<CountA> a, Words<CountB> b) {
    f32 left[16][16];
    f32 right[16][16];
    gather<Format, Wave, A>(a, left);
    gather<Format, Wave, B>(b, right);
    for (u32 element = 0; element < Sums; ++element) {
        const Cell cell = C(running_thread->lane, element);
        for (u32 depth = 0; depth < 16; ++depth) {
            sums[element] += left[cell.row][depth] * right[depth][cell.column];
        }
    }
}

} // namespace matrix_model

template <HalfFormat Format>
inline void multiply_mma(f32 (&sums)[4], Words<4> a, Words<2> b) {
    matrix_model::multiply<Format, 32, matrix_model::mma_a, matrix_model::mma_b, matrix_model::mma_c>(sums, a, b);
}

/// Before and after, lane `4 * row + column / 2` holds a pair of columns.
template <HalfFormat Format>
inline u32 round_and_transpose(f32 first, f32 second) {
    const auto round = Format == HalfFormat::ieee ? float_to_half : float_to_bfloat16;
    const u32* const lanes = share_with_wave(pair_halves(round(first), round(second), false));
    const u32 row = running_thread->lane / 4;
    const u32 column = running_thread->lane % 4 * 2;
    const auto before = [&](u32 from_row) { return lanes[4 * from_row + row / 2] >> (row % 2 * 16) & 0xffffU; };
    return before(column) | before(column + 1) << 16;
}

template <int Wave>
inline Words<4> load_matrices(const void* row) {
    static_assert(Wave == 32);
    const u32* const offsets = share_with_wave(static_cast<u32>(static_cast<const u8*>(row) - shared_memory()));
    const u32 lane = running_thread->lane;
    Words<4> words;
    for (u32 matrix = 0; matrix < 4; ++matrix) {
        words.at[matrix] =
            reinterpret_cast<const Words<4>*>(shared_memory() + offsets[8 * matrix + lane / 4])->at[lane % 4];
    }
    return words;
}

template <HalfFormat Format>
inline void multiply_mfma(f32 (&sums)[4], Words<2> a, Words<2> b) {
    matrix_model::multiply<Format, 64, matrix_model::mfma_a, matrix_model::mfma_b, matrix_model::mfma_b>(sums, a, b);
}

template <HalfFormat Format>
inline void multiply_wmma(f32 (&sums)[8], Words<wmma_words> a, Words<wmma_words> b) {
    matrix_model::multiply<Format, 32, matrix_model::wmma_a, matrix_model::wmma_b, matrix_model::wmma_c>(sums, a, b);
}

template <int Distance>
inline u32 swap_lanes(u32 value) {
    return shuffle_xor(value, Distance);
}

} // namespace splitplan::kernels
