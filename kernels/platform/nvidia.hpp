#pragma once

// The platform layer for NVIDIA GPUs from sm_80 on. emulator.hpp says what each function does.

#include "kernels/platform/types.hpp"

// Without a bound on blocks, the assembler saves registers by spacing out the loads of a batch.
#define SPLITPLAN_ENTRY(name, block_size, Kernel)                                                                      \
    extern "C" __global__ void __launch_bounds__(block_size, ::splitplan::kernels::resident_blocks<Kernel>)            \
        name(const __grid_constant__ Kernel::Parameters parameters) {                                                  \
        Kernel::run(parameters);                                                                                       \
    }

namespace splitplan::kernels {

/// How many blocks must fit the registers of a compute unit: one, unless the kernel names a number.
template <class Kernel, class = const int>
inline constexpr int resident_blocks = 1;
template <class Kernel>
inline constexpr int resident_blocks<Kernel, decltype(Kernel::resident_blocks)> = Kernel::resident_blocks;

SPLITPLAN_FN Index3 thread_index() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
SPLITPLAN_FN Index3 block_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }

SPLITPLAN_FN unsigned char* shared_memory() {
    // As `wgmma` wants it.
    extern __shared__ __align__(1024) Words<4> dynamic_shared[];
    return reinterpret_cast<unsigned char*>(dynamic_shared);
}

SPLITPLAN_FN void block_barrier() { __syncthreads(); }

SPLITPLAN_FN void wave_barrier() { __syncwarp(); }

SPLITPLAN_FN u32 shuffle_xor(u32 value, int mask) { return __shfl_xor_sync(0xffffffffU, value, mask); }

template <int Wave>
inline constexpr bool has_wave_max = true;

SPLITPLAN_FN u32 wave_max(u32 value) { return __reduce_max_sync(0xffffffffU, value); }

template <class T>
SPLITPLAN_FN T pinned(T value) {
    return value;
}

SPLITPLAN_FN void copy_bytes(void* to, const void* from, u64 bytes) { memcpy(to, from, bytes); }

// Volatile keeps a batch of loads together, ahead of the arithmetic that uses them.
SPLITPLAN_FN Words<4> load_once(const void* address) {
    Words<4> words;
    asm volatile("ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.at[0]), "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3])
                 : "l"(address));
    return words;
}

SPLITPLAN_FN Words<4> load_vector(const void* address) {
    Words<4> words;
    asm volatile("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.at[0]), "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3])
                 : "l"(address));
    return words;
}

SPLITPLAN_FN u32 load_word(const void* address) {
    u32 word;
    asm volatile("ld.global.nc.u32 %0, [%1];" : "=r"(word) : "l"(address));
    return word;
}

SPLITPLAN_FN Words<2> load_two_words(const void* address) {
    Words<2> words;
    asm volatile("ld.global.nc.v2.u32 {%0, %1}, [%2];" : "=r"(words.at[0]), "=r"(words.at[1]) : "l"(address));
    return words;
}

SPLITPLAN_FN void prefetch(const void* address) { asm volatile("prefetch.global.L2 [%0];" : : "l"(address)); }

SPLITPLAN_FN void prefetch_sector(const void* address) {
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], 16;" : : "l"(reinterpret_cast<u64>(address) / 16 * 16));
#else
    prefetch(address);
#endif
}

SPLITPLAN_FN void prefetch_bytes([[maybe_unused]] const u8* first, [[maybe_unused]] u32 bytes) {
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" : : "l"(first), "r"(bytes));
#endif
}

SPLITPLAN_FN void fail_launch() { __trap(); }

SPLITPLAN_FN u64 load_relaxed(const u64* address) {
    u64 value;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(address) : "memory");
    return value;
}

SPLITPLAN_FN void store_relaxed(u64* address, u64 value) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" : : "l"(address), "l"(value) : "memory");
}

SPLITPLAN_FN u32 wrapping_increment(u32* counter, u32 last) { return atomicInc(counter, last); }

SPLITPLAN_FN void wait_for_other_block() {}

SPLITPLAN_FN void release_next_launch() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

SPLITPLAN_FN void wait_for_previous_launch() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

SPLITPLAN_FN u32 funnel_shift_right(u32 low, u32 high, u32 bits) { return __funnelshift_r(low, high, bits); }

// Left to itself, the compiler spends an instruction on each constant.
template <u32 Keep, u32 Flip>
SPLITPLAN_FN u32 mask_and_flip(u32 word) {
    u32 result;
    asm("lop3.b32 %0, %1, %2, %3, 0x6a;" : "=r"(result) : "r"(word), "n"(Keep), "n"(Flip));
    return result;
}

SPLITPLAN_FN u32 max_of_halves(u32 a, u32 b) { return __vmaxu2(a, b); }

SPLITPLAN_FN u32 pair_halves(u32 first, u32 second, bool high) {
    return __byte_perm(first, second, high ? 0x7632U : 0x5410U);
}

SPLITPLAN_FN u32 multiply_high(u32 a, u32 b) { return __umulhi(a, b); }
SPLITPLAN_FN u64 multiply_high(u64 a, u64 b) { return __umul64hi(a, b); }

SPLITPLAN_FN f32 multiply_add(f32 a, f32 b, f32 c) { return __fmaf_rn(a, b, c); }
SPLITPLAN_FN f64 multiply_add(f64 a, f64 b, f64 c) { return __fma_rn(a, b, c); }

// Adding -0 changes nothing; sm_80 has no plain multiply for bf16.
SPLITPLAN_FN Floats<2> multiply_bfloat_pairs(u32 a, u32 b) {
    u32 pair;
    asm("fma.rn.bf16x2 %0, %1, %2, %3;" : "=r"(pair) : "r"(a), "r"(b), "r"(0x80008000U));
    return {{__uint_as_float(pair << 16), __uint_as_float(pair & 0xffff0000U)}};
}

SPLITPLAN_FN f32 max_or_nan(f32 a, f32 b) {
    f32 result;
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
    return result;
}

SPLITPLAN_FN f32 min_or_nan(f32 a, f32 b) {
    f32 result;
    asm("min.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
    return result;
}

SPLITPLAN_FN f32 fast_exp2(f32 value) {
    f32 result;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
    return result;
}

SPLITPLAN_FN f32 fast_log2(f32 value) { return __log2f(value); }
SPLITPLAN_FN f32 fast_reciprocal(f32 value) { return __fdividef(1, value); }

SPLITPLAN_FN f32 half_to_float(u16 bits) {
    f32 value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

SPLITPLAN_FN u16 float_to_half(f32 value) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

} // namespace splitplan::kernels
