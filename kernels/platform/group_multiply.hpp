#pragma once

// Hopper's `wgmma`: four waves multiply operands that stay in shared memory. Where the compiler's target has it, the
// platform defines `GroupMultiply`; the emulator's says what it does.

#include "kernels/platform/matrix.hpp"

namespace splitplan::kernels {

/// An operand is rows of 128 bytes, one after another from a multiple of `group_operand_alignment` in shared memory.
/// Vector `p` of row `r` lies in place `p ^ r % 8`.
inline constexpr u32 group_operand_alignment = 1024;

template <HalfFormat Format, u32 Columns>
class GroupMultiply;

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)

inline constexpr bool has_group_multiply = true;

#define SPLITPLAN_SUMS_16(at)                                                                                          \
    "+f"(sums[at]), "+f"(sums[at + 1]), "+f"(sums[at + 2]), "+f"(sums[at + 3]), "+f"(sums[at + 4]),                    \
        "+f"(sums[at + 5]), "+f"(sums[at + 6]), "+f"(sums[at + 7])
#define SPLITPLAN_SUMS_32(at) SPLITPLAN_SUMS_16(at), SPLITPLAN_SUMS_16(at + 8)
#define SPLITPLAN_SUMS_64(at) SPLITPLAN_SUMS_32(at), SPLITPLAN_SUMS_32(at + 16)
#define SPLITPLAN_NAMES_16 "%2, %3, %4, %5, %6, %7, %8, %9"
#define SPLITPLAN_NAMES_32 SPLITPLAN_NAMES_16 ", %10, %11, %12, %13, %14, %15, %16, %17"
#define SPLITPLAN_NAMES_48 SPLITPLAN_NAMES_32 ", %18, %19, %20, %21, %22, %23, %24, %25"
#define SPLITPLAN_NAMES_64 SPLITPLAN_NAMES_48 ", %26, %27, %28, %29, %30, %31, %32, %33"
#define SPLITPLAN_NAMES_80 SPLITPLAN_NAMES_64 ", %34, %35, %36, %37, %38, %39, %40, %41"
#define SPLITPLAN_NAMES_96 SPLITPLAN_NAMES_80 ", %42, %43, %44, %45, %46, %47, %48, %49"
#define SPLITPLAN_NAMES_112 SPLITPLAN_NAMES_96 ", %50, %51, %52, %53, %54, %55, %56, %57"
#define SPLITPLAN_NAMES_128 SPLITPLAN_NAMES_112 ", %58, %59, %60, %61, %62, %63, %64, %65"
// The descriptors pose as outputs so that they have the same numbers at every width.
#define SPLITPLAN_WGMMA_OF(type, columns, ...)                                                                         \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32." type "." type " {" SPLITPLAN_NAMES_##columns  \
                 "}, %0, %1, 1, 1, 1, 0, 0;"                                                                           \
                 : "+l"(left), "+l"(right), __VA_ARGS__)
#define SPLITPLAN_WGMMA(columns, ...)                                                                                  \
    if constexpr (Columns == columns && Format == HalfFormat::ieee) {                                                  \
        SPLITPLAN_WGMMA_OF("f16", columns, __VA_ARGS__);                                                               \
    } else if constexpr (Columns == columns) {                                                                         \
        SPLITPLAN_WGMMA_OF("bf16", columns, __VA_ARGS__);                                                              \
    }

template <HalfFormat Format, u32 Columns>
class GroupMultiply {
public:
    using Sums = f32[Columns / 2];

    static SPLITPLAN_FN void publish_operands() { asm volatile("fence.proxy.async.shared::cta;" : : : "memory"); }

    template <u32 Count, u32 Stride>
    static SPLITPLAN_FN void start(Sums& sums, const u8* left, const u8* right) {
        const u64 first_left = describe(left);
        const u64 first_right = describe(right);
        pin(sums);
        asm volatile("wgmma.fence.sync.aligned;" : : : "memory");
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < 4 * Count; ++at) {
            const u32 vectors = at / 4 * Stride / 16 + at % 4 * 2;
            issue(sums, first_left + vectors, first_right + vectors);
        }
        asm volatile("wgmma.commit_group.sync.aligned;" : : : "memory");
    }

    static SPLITPLAN_FN void wait(Sums& sums) {
        asm volatile("wgmma.wait_group.sync.aligned 0;" : : : "memory");
        pin(sums);
    }

private:
    /// PTX ISA, "Matrix Descriptor Format": the address and the distance between groups of eight rows, both in
    /// vectors, and the 128-byte swizzle.
    static SPLITPLAN_FN u64 describe(const u8* operand) {
        // The shuffle tells the assembler that the lanes agree, so it does not convert registers between instructions.
        const u32 address = __shfl_sync(0xffffffffU, static_cast<u32>(__cvta_generic_to_shared(operand)), 0);
        return (address & 0x3ffffU) / 16 | u64{1} << 16 | u64{group_operand_alignment / 16} << 32 | u64{1} << 62;
    }

    /// Keeps the compiler from touching the sums while the instructions run.
    static SPLITPLAN_FN void pin(Sums& sums) {
        SPLITPLAN_UNROLL
        for (f32& sum : sums) {
            asm volatile("" : "+f"(sum) : : "memory");
        }
    }

    static SPLITPLAN_FN void issue(Sums& sums, u64 left, u64 right) {
        SPLITPLAN_WGMMA(16, SPLITPLAN_SUMS_16(0))
        SPLITPLAN_WGMMA(32, SPLITPLAN_SUMS_32(0))
        SPLITPLAN_WGMMA(48, SPLITPLAN_SUMS_32(0), SPLITPLAN_SUMS_16(16))
        SPLITPLAN_WGMMA(64, SPLITPLAN_SUMS_64(0))
        SPLITPLAN_WGMMA(80, SPLITPLAN_SUMS_64(0), SPLITPLAN_SUMS_16(32))
        SPLITPLAN_WGMMA(96, SPLITPLAN_SUMS_64(0), SPLITPLAN_SUMS_32(32))
        SPLITPLAN_WGMMA(112, SPLITPLAN_SUMS_64(0), SPLITPLAN_SUMS_32(32), SPLITPLAN_SUMS_16(48))
        SPLITPLAN_WGMMA(128, SPLITPLAN_SUMS_64(0), SPLITPLAN_SUMS_64(32))
    }
};

#undef SPLITPLAN_SUMS_16
#undef SPLITPLAN_SUMS_32
#undef SPLITPLAN_SUMS_64
#undef SPLITPLAN_NAMES_16
#undef SPLITPLAN_NAMES_32
#undef SPLITPLAN_NAMES_48
#undef SPLITPLAN_NAMES_64
#undef SPLITPLAN_NAMES_80
#undef SPLITPLAN_NAMES_96
#undef SPLITPLAN_NAMES_112
#undef SPLITPLAN_NAMES_128
#undef SPLITPLAN_WGMMA_OF
#undef SPLITPLAN_WGMMA

#elif defined(__HIP__) || defined(__CUDACC__)

inline constexpr bool has_group_multiply = false;

#else

inline constexpr bool has_group_multiply = true;

/// `Columns` is a multiple of 16, up to 128. Here the operands are read as late as they may be, so that one that is
/// overwritten too soon gives a wrong result.
template <HalfFormat Format, u32 Columns>
class GroupMultiply {
public:
    /// Of 64 rows by `Columns`. A wave has 16 of the rows, as tiles of eight columns that are laid out as `mma`'s.
    using Sums = f32[Columns / 2];

    /// Each thread that wrote operands calls it before the barrier that orders them.
    static void publish_operands() {}

    /// Starts to add the products of 64 left rows and `Columns` right ones, for `Count` pairs of operands that lie
    /// `Stride` bytes apart. Four waves from a multiple of four must call it. Only one may be under way.
    template <u32 Count, u32 Stride>
    void start(Sums& /*sums*/, const u8* left, const u8* right) {
        pending_ = {left, right, Count, Stride};
    }

    /// Until then, neither the sums nor their operands may be touched.
    void wait(Sums& sums) {
        add(sums, pending_);
        pending_ = {};
    }

private:
    struct Operands {
        const u8* left;
        const u8* right;
        u32 count, stride;
    };

    Operands pending_{};

    static void add(Sums& sums, const Operands& operands) {
        const u32 thread = thread_index().x % 128;
        for (u32 at = 0; at < Columns / 2; ++at) {
            const matrix_model::Cell cell = matrix_model::mma_c(thread % 32, at % 4);
            for (u32 depth = 0; depth < 64 * operands.count; ++depth) {
                const u32 offset = depth / 64 * operands.stride;
                sums[at] += element(operands.left + offset, thread / 32 * 16 + cell.row, depth % 64) *
                            element(operands.right + offset, at / 4 * 8 + cell.column, depth % 64);
            }
        }
    }

    static f32 element(const u8* operand, u32 row, u32 depth) {
        if ((operand - shared_memory()) % group_operand_alignment != 0) {
            __builtin_trap();
        }
        const u16 bits = reinterpret_cast<const u16*>(operand)[64 * row + (depth ^ row % 8 * 8)];
        return Format == HalfFormat::ieee ? half_to_float(bits) : __builtin_bit_cast(f32, u32{bits} << 16);
    }
};

#endif

} // namespace splitplan::kernels
