#pragma once

// The platform layer for the host compiler. It is also the reference for what each function does.

#include "kernels/platform/emulator_thread.hpp"
#include "kernels/platform/types.hpp"

#define SPLITPLAN_ENTRY(name, block_size, Kernel)                                                                      \
    extern "C" __attribute__((visibility("default"))) void name(::splitplan::kernels::EmulatedThread* thread,          \
                                                                const void* parameters) {                              \
        ::splitplan::kernels::running_thread = thread;                                                                 \
        Kernel::run(*static_cast<const Kernel::Parameters*>(parameters));                                              \
    }

namespace splitplan::kernels {

/// The AMD architecture that the emulator stands for, such as 0x90a, or 0.
#if defined(SPLITPLAN_EMULATED_GFX)
inline constexpr u32 emulated_gfx = SPLITPLAN_EMULATED_GFX;
#else
inline constexpr u32 emulated_gfx = 0;
#endif

// Fibers share this variable, so each call that can switch fibers restores it.
inline thread_local EmulatedThread* running_thread = nullptr;

inline Index3 thread_index() { return running_thread->thread; }
inline Index3 block_index() { return running_thread->block; }

/// The launch's `shared_bytes`, aligned to 16.
inline unsigned char* shared_memory() { return running_thread->shared; }

/// Waits for the whole block and orders its memory accesses.
inline void block_barrier() {
    EmulatedThread* const self = running_thread;
    self->wait_for_block();
    running_thread = self;
}

inline const u32* share_with_wave(u32 value) {
    EmulatedThread* const self = running_thread;
    const u32* const values = self->share_with_wave(value);
    running_thread = self;
    return values;
}

/// Waits for the wave and orders its accesses to shared memory.
inline void wave_barrier() { share_with_wave(0); }

/// The value of lane `lane ^ mask`. The whole wave must call it.
inline u32 shuffle_xor(u32 value, int mask) {
    const u32* const values = share_with_wave(value);
    return values[running_thread->lane ^ static_cast<u32>(mask)];
}

/// Whether `wave_max` is one instruction. The emulator follows NVIDIA at 32 lanes and AMD at 64.
template <int Wave>
inline constexpr bool has_wave_max = Wave == 32;

inline u32 wave_max(u32 value) {
    const u32* const values = share_with_wave(value);
    for (u32 lane = 0; lane < running_thread->wave_size; ++lane) {
        value = values[lane] > value ? values[lane] : value;
    }
    return value;
}

/// The value, which AMD's compiler must have in registers just here. It can then neither put off working it out, nor
/// move what follows from it out of a loop; both take registers.
template <class T>
inline T pinned(T value) {
    return value;
}

inline void copy_bytes(void* to, const void* from, u64 bytes) { __builtin_memcpy(to, from, bytes); }

/// Reads 16 aligned bytes that the launch does not write and will not need again.
inline Words<4> load_once(const void* address) {
    if (reinterpret_cast<u64>(address) % 16 != 0) {
        __builtin_trap(); // As on a GPU.
    }
    Words<4> words;
    copy_bytes(&words, address, 16);
    return words;
}

/// The same for bytes that will be needed again, which stay in the nearest cache.
inline Words<4> load_vector(const void* address) { return load_once(address); }

/// Reads an aligned word that the launch does not write, keeping its line in the nearest cache.
inline u32 load_word(const void* address) { return *static_cast<const u32*>(address); }

/// The same for two words that start on eight bytes.
inline Words<2> load_two_words(const void* address) {
    if (reinterpret_cast<u64>(address) % 8 != 0) {
        __builtin_trap();
    }
    return *static_cast<const Words<2>*>(address);
}

/// A hint to bring a byte's line of device memory into the last cache. The emulator reads it, so a checker sees it.
inline void prefetch(const void* address) { static_cast<void>(*static_cast<const volatile u8*>(address)); }

/// The same for less than the whole line, where the GPU can. It takes longer to start.
inline void prefetch_sector(const void* address) { prefetch(address); }

/// The same for whole aligned vectors, on the GPUs that can start a launch early.
inline void prefetch_bytes(const u8* first, u32 bytes) {
    prefetch(first);
    prefetch(first + bytes - 1);
}

/// Ends the launch with an error.
inline void fail_launch() { __builtin_trap(); }

/// Relaxed atomics that are coherent across the whole device.
inline u64 load_relaxed(const u64* address) { return *address; }
inline void store_relaxed(u64* address, u64 value) { *address = value; }

/// Relaxed and atomic: returns the counter, which then steps on, from `last` back to zero.
inline u32 wrapping_increment(u32* counter, u32 last) {
    const u32 old = *counter;
    *counter = old >= last ? 0 : old + 1;
    return old;
}

/// Belongs in each turn of a loop that waits for another block.
inline void wait_for_other_block() {
    EmulatedThread* const self = running_thread;
    self->wait_for_other_block();
    running_thread = self;
}

/// Lets a launch marked `early` start; it must call `wait_for_previous_launch` before it reads this one's results.
inline void release_next_launch() {}
inline void wait_for_previous_launch() {}

/// The low word of `high:low >> bits`, for `bits` below 32.
inline u32 funnel_shift_right(u32 low, u32 high, u32 bits) { return static_cast<u32>((u64{high} << 32 | low) >> bits); }

/// `(word & Keep) ^ Flip`.
template <u32 Keep, u32 Flip>
inline u32 mask_and_flip(u32 word) {
    return (word & Keep) ^ Flip;
}

/// The unsigned maximum of each 16-bit half.
inline u32 max_of_halves(u32 a, u32 b) {
    const auto larger = [&](u32 mask) { return (a & mask) > (b & mask) ? a & mask : b & mask; };
    return larger(0xffff0000U) | larger(0x0000ffffU);
}

/// The low halves of two words, or their high halves, as one word.
inline u32 pair_halves(u32 first, u32 second, bool high) {
    return high ? first >> 16 | (second & 0xffff0000U) : (first & 0xffffU) | second << 16;
}

inline u32 multiply_high(u32 a, u32 b) { return static_cast<u32>(u64{a} * b >> 32); }
inline u64 multiply_high(u64 a, u64 b) { return static_cast<u64>(u128{a} * b >> 64); }

inline f32 multiply_add(f32 a, f32 b, f32 c) { return __builtin_fmaf(a, b, c); }
inline f64 multiply_add(f64 a, f64 b, f64 c) { return __builtin_fma(a, b, c); }

/// The products of the low bf16 of two words, and of the high ones. Each must be exact in bf16.
inline Floats<2> multiply_bfloat_pairs(u32 a, u32 b) {
    return {{__builtin_bit_cast(f32, a << 16) * __builtin_bit_cast(f32, b << 16),
             __builtin_bit_cast(f32, a & 0xffff0000U) * __builtin_bit_cast(f32, b & 0xffff0000U)}};
}

/// NaN if either operand is. +0 is above -0, as both vendors' instructions have it.
inline f32 max_or_nan(f32 a, f32 b) { return a > b || __builtin_isnan(a) || (a == b && __builtin_signbit(b)) ? a : b; }
inline f32 min_or_nan(f32 a, f32 b) { return a < b || __builtin_isnan(a) || (a == b && __builtin_signbit(a)) ? a : b; }

/// Good to about two units in the last place. Results and arguments below 2^-126 may count as zero.
inline f32 fast_exp2(f32 value) { return __builtin_exp2f(value); }
inline f32 fast_log2(f32 value) { return __builtin_log2f(value); }
inline f32 fast_reciprocal(f32 value) { return 1 / value; }

// These two avoid _Float16, which would need g++ 12 or its libgcc wherever the emulator runs. A NaN comes out quiet.
inline constexpr u32 half_rebias = (127 - 15) << 23;

inline f32 half_to_float(u16 bits) {
    const u32 magnitude = bits & 0x7fffU;
    u32 wide = (magnitude << 13) + half_rebias;
    if (magnitude < 0x400) {
        wide = __builtin_bit_cast(u32, static_cast<f32>(magnitude) * 0x1p-24F);
    } else if (magnitude >= 0x7c00) {
        wide |= magnitude == 0x7c00 ? 0x7f800000U : 0x7fc00000U;
    }
    return __builtin_bit_cast(f32, (bits & 0x8000U) << 16 | wide);
}

/// Rounds to the nearest, and a tie to even.
inline u16 float_to_half(f32 value) {
    const f32 size = __builtin_fabsf(value);
    const u32 wide = __builtin_bit_cast(u32, size);
    u32 magnitude = (wide - half_rebias + 0xfff + (wide >> 13 & 1)) >> 13;
    if (size < 0x1p-14F) {
        magnitude = __builtin_bit_cast(u32, size + 0.5F) & 0x7ffU; // The last place of this sum is 2^-24.
    } else if (size >= 0x1p16F) {
        magnitude = 0x7c00;
    } else if (__builtin_isnan(size)) {
        magnitude = 0x7e00 | (wide >> 13 & 0x3ffU);
    }
    return static_cast<u16>((__builtin_bit_cast(u32, value) >> 16 & 0x8000U) | magnitude);
}

} // namespace splitplan::kernels
