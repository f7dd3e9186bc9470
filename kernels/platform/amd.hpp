#pragma once

// The platform layer for AMD GPUs. It uses compiler builtins only, which HIP 5, 6 and 7 share.
// emulator.hpp says what each function does.

#include "kernels/platform/types.hpp"

#define SPLITPLAN_ENTRY(name, block_size, Kernel)                                                                      \
    extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, block_size))) void name(                          \
        const Kernel::Parameters parameters) {                                                                         \
        Kernel::run(parameters);                                                                                       \
    }

namespace splitplan::kernels {

SPLITPLAN_FN Index3 thread_index() {
    return {__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(), __builtin_amdgcn_workitem_id_z()};
}

SPLITPLAN_FN Index3 block_index() {
    return {__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y(), __builtin_amdgcn_workgroup_id_z()};
}

SPLITPLAN_FN unsigned char* shared_memory() {
    extern __attribute__((shared)) Words<4> dynamic_shared[];
    return reinterpret_cast<unsigned char*>(dynamic_shared);
}

SPLITPLAN_FN void block_barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

SPLITPLAN_FN void wave_barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

SPLITPLAN_FN u32 shuffle_xor(u32 value, int mask) {
    const int lane = static_cast<int>(__builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0)));
    return static_cast<u32>(__builtin_amdgcn_ds_bpermute((lane ^ mask) * 4, static_cast<int>(value)));
}

template <int Wave>
inline constexpr bool has_wave_max = false;

__attribute__((device)) u32 wave_max(u32 value); // Named in discarded branches only.

template <class T>
SPLITPLAN_FN T pinned(T value) {
    asm volatile("" : "+v"(value));
    return value;
}

SPLITPLAN_FN void copy_bytes(void* to, const void* from, u64 bytes) { __builtin_memcpy(to, from, bytes); }

// Naming the global address space keeps these from becoming flat loads, which also wait on shared memory.
template <class T>
using GlobalPointer = const __attribute__((address_space(1))) T*;

SPLITPLAN_FN Words<4> load_once(const void* address) {
    using Quad = u32 __attribute__((ext_vector_type(4)));
    const Quad quad = __builtin_nontemporal_load((GlobalPointer<Quad>)address);
    return {{quad.x, quad.y, quad.z, quad.w}};
}

SPLITPLAN_FN Words<4> load_vector(const void* address) {
    using Quad = u32 __attribute__((ext_vector_type(4)));
    return __builtin_bit_cast(Words<4>, *(GlobalPointer<Quad>)address);
}

SPLITPLAN_FN u32 load_word(const void* address) { return *(GlobalPointer<u32>)address; }
SPLITPLAN_FN Words<2> load_two_words(const void* address) {
    return __builtin_bit_cast(Words<2>, *(GlobalPointer<u64>)address);
}

SPLITPLAN_FN void prefetch(const void* /*address*/) {}
SPLITPLAN_FN void prefetch_sector(const void* /*address*/) {}
SPLITPLAN_FN void prefetch_bytes(const u8* /*first*/, u32 /*bytes*/) {}

SPLITPLAN_FN void fail_launch() { __builtin_trap(); }

SPLITPLAN_FN u64 load_relaxed(const u64* address) {
    return __hip_atomic_load(address, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

SPLITPLAN_FN void store_relaxed(u64* address, u64 value) {
    __hip_atomic_store(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// Two steps suffice: a launch increments a counter exactly `last + 1` times, so nothing races with the reset.
SPLITPLAN_FN u32 wrapping_increment(u32* counter, u32 last) {
    const u32 old = __hip_atomic_fetch_add(counter, 1U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    if (old == last) {
        __hip_atomic_store(counter, 0U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    }
    return old;
}

SPLITPLAN_FN void wait_for_other_block() { __builtin_amdgcn_s_sleep(1); }

SPLITPLAN_FN void release_next_launch() {}
SPLITPLAN_FN void wait_for_previous_launch() {}

SPLITPLAN_FN u32 funnel_shift_right(u32 low, u32 high, u32 bits) { return __builtin_amdgcn_alignbit(high, low, bits); }

template <u32 Keep, u32 Flip>
SPLITPLAN_FN u32 mask_and_flip(u32 word) {
    return (word & Keep) ^ Flip;
}

SPLITPLAN_FN u32 max_of_halves(u32 a, u32 b) {
    using Halves = u16 __attribute__((ext_vector_type(2)));
    return __builtin_bit_cast(u32,
                              __builtin_elementwise_max(__builtin_bit_cast(Halves, a), __builtin_bit_cast(Halves, b)));
}

SPLITPLAN_FN u32 pair_halves(u32 first, u32 second, bool high) {
    return __builtin_amdgcn_perm(second, first, high ? 0x07060302U : 0x05040100U);
}

SPLITPLAN_FN u32 multiply_high(u32 a, u32 b) { return static_cast<u32>(u64{a} * b >> 32); }
SPLITPLAN_FN u64 multiply_high(u64 a, u64 b) { return static_cast<u64>(u128{a} * b >> 64); }

SPLITPLAN_FN f32 multiply_add(f32 a, f32 b, f32 c) { return __builtin_fmaf(a, b, c); }
SPLITPLAN_FN f64 multiply_add(f64 a, f64 b, f64 c) { return __builtin_fma(a, b, c); }

SPLITPLAN_FN Floats<2> multiply_bfloat_pairs(u32 a, u32 b) {
    return {{__builtin_bit_cast(f32, a << 16) * __builtin_bit_cast(f32, b << 16),
             __builtin_bit_cast(f32, a & 0xffff0000U) * __builtin_bit_cast(f32, b & 0xffff0000U)}};
}

SPLITPLAN_FN f32 max_or_nan(f32 a, f32 b) { return __builtin_isunordered(a, b) ? a + b : __builtin_fmaxf(a, b); }
SPLITPLAN_FN f32 min_or_nan(f32 a, f32 b) { return __builtin_isunordered(a, b) ? a + b : __builtin_fminf(a, b); }

SPLITPLAN_FN f32 fast_exp2(f32 value) { return __builtin_exp2f(value); }
SPLITPLAN_FN f32 fast_log2(f32 value) { return __builtin_log2f(value); }
SPLITPLAN_FN f32 fast_reciprocal(f32 value) { return __builtin_amdgcn_rcpf(value); }

SPLITPLAN_FN f32 half_to_float(u16 bits) { return static_cast<f32>(__builtin_bit_cast(_Float16, bits)); }
SPLITPLAN_FN u16 float_to_half(f32 value) { return __builtin_bit_cast(u16, static_cast<_Float16>(value)); }

} // namespace splitplan::kernels
