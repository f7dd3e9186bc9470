#pragma once

// Hopper's `wgmma` in batches that run while the waves do other work. Where
// `has_group_multiply`, the platform defines `GroupPipeline`; the emulator's says what it does.

#include "kernels/platform/group_multiply.hpp"

namespace splitplan::kernels {

/// The right operand lies in panels, each of which is an operand as `GroupMultiply` takes it. Either its rows run along
/// the depth, or its columns do.
enum class RightOperand : u8 { rows, columns };

template <HalfFormat Format>
class GroupPipeline;

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)

#define SPLITPLAN_TILES_1(at) "+f"(sums[at][0]), "+f"(sums[at][1]), "+f"(sums[at][2]), "+f"(sums[at][3])
#define SPLITPLAN_TILES_4(at)                                                                                          \
    SPLITPLAN_TILES_1(at), SPLITPLAN_TILES_1(at + 1), SPLITPLAN_TILES_1(at + 2), SPLITPLAN_TILES_1(at + 3)
#define SPLITPLAN_TILES_8(at) SPLITPLAN_TILES_4(at), SPLITPLAN_TILES_4(at + 4)
#define SPLITPLAN_TILES_16(at) SPLITPLAN_TILES_8(at), SPLITPLAN_TILES_8(at + 8)
#define SPLITPLAN_TILES_32(at) SPLITPLAN_TILES_16(at), SPLITPLAN_TILES_16(at + 16)
#define SPLITPLAN_FIRST_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define SPLITPLAN_FIRST_32                                                                                             \
    SPLITPLAN_FIRST_16 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define SPLITPLAN_FIRST_64                                                                                             \
    SPLITPLAN_FIRST_32 ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "            \
                       "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define SPLITPLAN_FIRST_128                                                                                            \
    SPLITPLAN_FIRST_64                                                                                                 \
    ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, "                               \
    "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, "                                 \
    "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, "                     \
    "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define SPLITPLAN_START_OF(type, columns, names, rest, ...)                                                            \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32." type "." type " {" names "}, " rest           \
                 : __VA_ARGS__                                                                                         \
                 : "r"(left.at[0]), "r"(left.at[1]), "r"(left.at[2]), "r"(left.at[3]),                                 \
                   "l"(descriptor_of(right, offset)), "n"(int{Adds}), "n"(transposed))
#define SPLITPLAN_START_STAGED_OF(type, columns, names, rest, ...)                                                     \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32." type "." type " {" names "}, " rest           \
                 ", 1, 1, 1, 0, 0;"                                                                                    \
                 : __VA_ARGS__                                                                                         \
                 : "l"(descriptor_of(left, left_offset)), "l"(descriptor_of(right, offset)))
#define SPLITPLAN_START(form, columns, ...)                                                                            \
    if constexpr (8 * Tiles == columns && Format == HalfFormat::ieee) {                                                \
        form("f16", columns, __VA_ARGS__);                                                                             \
    } else if constexpr (8 * Tiles == columns) {                                                                       \
        form("bf16", columns, __VA_ARGS__);                                                                            \
    }

template <HalfFormat Format>
class GroupPipeline {
public:
    /// PTX ISA, "Matrix Descriptor Format". Its halves are apart so that an offset carries into nothing.
    struct Staged {
        u32 low;
    };

    // The shuffles tell the assembler that the lanes agree.
    static SPLITPLAN_FN u32 group() { return __shfl_sync(0xffffffffU, thread_index().x / 128, 0); }

    static SPLITPLAN_FN void meet() { asm volatile("barrier.sync 1;" : : : "memory"); }

    static SPLITPLAN_FN void publish_operands() { asm volatile("fence.proxy.async.shared::cta;" : : : "memory"); }

    static SPLITPLAN_FN Staged describe(const u8* operand, u32 panel_bytes) {
        const u32 address = __shfl_sync(0xffffffffU, static_cast<u32>(__cvta_generic_to_shared(operand)), 0);
        return {(address & 0x3ffffU) / 16 | panel_bytes / 16 << 16};
    }

    static SPLITPLAN_FN void start_batch() { asm volatile("wgmma.fence.sync.aligned;" : : : "memory"); }

    template <RightOperand Depth, bool Adds, int Tiles>
    static SPLITPLAN_FN void start(f32 (&sums)[Tiles][4], const Words<4>& left, Staged right, u32 offset) {
        constexpr int transposed = Depth == RightOperand::columns ? 1 : 0;
        SPLITPLAN_START(SPLITPLAN_START_OF, 32, SPLITPLAN_FIRST_16, "{%16, %17, %18, %19}, %20, %21, 1, 1, %22;",
                        SPLITPLAN_TILES_4(0))
        SPLITPLAN_START(SPLITPLAN_START_OF, 64, SPLITPLAN_FIRST_32, "{%32, %33, %34, %35}, %36, %37, 1, 1, %38;",
                        SPLITPLAN_TILES_8(0))
        SPLITPLAN_START(SPLITPLAN_START_OF, 128, SPLITPLAN_FIRST_64, "{%64, %65, %66, %67}, %68, %69, 1, 1, %70;",
                        SPLITPLAN_TILES_16(0))
        SPLITPLAN_START(SPLITPLAN_START_OF, 256, SPLITPLAN_FIRST_128,
                        "{%128, %129, %130, %131}, %132, %133, 1, 1, %134;", SPLITPLAN_TILES_32(0))
    }

    template <int Tiles>
    static SPLITPLAN_FN void start(f32 (&sums)[Tiles][4], Staged left, u32 left_offset, Staged right, u32 offset) {
        SPLITPLAN_START(SPLITPLAN_START_STAGED_OF, 32, SPLITPLAN_FIRST_16, "%16, %17", SPLITPLAN_TILES_4(0))
        SPLITPLAN_START(SPLITPLAN_START_STAGED_OF, 64, SPLITPLAN_FIRST_32, "%32, %33", SPLITPLAN_TILES_8(0))
    }

    static SPLITPLAN_FN void end_batch() { asm volatile("wgmma.commit_group.sync.aligned;" : : : "memory"); }

    template <int Later>
    static SPLITPLAN_FN void wait() {
        asm volatile("wgmma.wait_group.sync.aligned %0;" : : "n"(Later) : "memory");
    }

    template <int Tiles>
    static SPLITPLAN_FN void pin(f32 (&sums)[Tiles][4]) {
        SPLITPLAN_UNROLL
        for (int at = 0; at < 4 * Tiles; ++at) {
            asm volatile("" : "+f"(sums[at / 4][at % 4]) : : "memory");
        }
    }

private:
    static SPLITPLAN_FN u64 descriptor_of(Staged operand, u32 offset) {
        return (operand.low + offset / 16) | u64{group_operand_alignment / 16} << 32 | u64{1} << 62;
    }
};

#undef SPLITPLAN_TILES_1
#undef SPLITPLAN_TILES_4
#undef SPLITPLAN_TILES_8
#undef SPLITPLAN_TILES_16
#undef SPLITPLAN_TILES_32
#undef SPLITPLAN_FIRST_16
#undef SPLITPLAN_FIRST_32
#undef SPLITPLAN_FIRST_64
#undef SPLITPLAN_FIRST_128
#undef SPLITPLAN_START_OF
#undef SPLITPLAN_START_STAGED_OF
#undef SPLITPLAN_START

#elif !defined(__HIP__) && !defined(__CUDACC__)

/// Four waves from a multiple of four must make each call. Here the right operand is read as late as it may be, so
/// that one that is overwritten too soon gives a wrong result.
template <HalfFormat Format>
class GroupPipeline {
public:
    struct Staged {
        const u8* first;
        u32 panel_bytes;
    };

    /// Which four waves of the block this thread is in.
    static u32 group() { return thread_index().x / 128; }

    /// A `block_barrier` that the groups may reach in different branches.
    static void meet() { block_barrier(); }

    /// Each thread that wrote a staged operand calls it before the barrier that orders it.
    static void publish_operands() {}

    static Staged describe(const u8* operand, u32 panel_bytes) { return {operand, panel_bytes}; }

    static void start_batch() {}

    /// Starts a product of 64 rows by 32, 64, 128 or 256 columns, over a depth of 16, which `Adds` to the sums or
    /// replaces them. A wave has 16 of the rows, with `left` and each tile of sums laid out as `mma`'s. The right
    /// operand starts `offset` bytes on, in the first of eight rows.
    template <RightOperand Depth, bool Adds, int Tiles>
    void start(f32 (&sums)[Tiles][4], const Words<4>& left, Staged right, u32 offset) {
        f32 matrix[16][16];
        matrix_model::gather<Format, 32, matrix_model::mma_a>(left, matrix);
        Product& product = enqueue({sums, Tiles, after(right, offset), Depth, Adds, batches_, {}});
        for (u32 own = 0; own < 2; ++own) {
            copy_bytes(product.left[own], matrix[matrix_model::mma_c(lane(), 2 * own).row], sizeof matrix[0]);
        }
    }

    /// The same for 32 or 64 columns, where the rows of both operands are staged and run along the depth. It adds.
    template <int Tiles>
    void start(f32 (&sums)[Tiles][4], Staged left, u32 left_offset, Staged right, u32 offset) {
        Product& product = enqueue({sums, Tiles, after(right, offset), RightOperand::rows, true, batches_, {}});
        for (u32 at = 0; at < 32; ++at) {
            const u32 row = thread_index().x % 128 / 32 * 16 + matrix_model::mma_c(lane(), at / 16 * 2).row;
            product.left[at / 16][at % 16] = element(after(left, left_offset), RightOperand::rows, at % 16, row);
        }
    }

    void end_batch() { ++batches_; }

    /// Waits for all batches but the last `Later`. Until then their sums and operands may not be touched.
    template <int Later>
    void wait() {
        for (; ended_ != started_ && pending_[ended_ % capacity].batch + Later < batches_; ++ended_) {
            multiply(pending_[ended_ % capacity]);
        }
    }

    /// Keeps the compiler from moving work on the sums past this point.
    template <int Tiles>
    static void pin(f32 (& /*sums*/)[Tiles][4]) {}

private:
    static constexpr u32 capacity = 48;

    struct Product {
        f32 (*sums)[4];
        u32 tiles;
        Staged right;
        RightOperand depth;
        bool adds;
        u32 batch;
        f32 left[2][16]; ///< The rows of this lane's sums.
    };

    static u32 lane() { return thread_index().x % 32; }

    static Staged after(Staged operand, u32 offset) {
        if ((operand.first + offset - shared_memory()) % group_operand_alignment >= 128) {
            __builtin_trap();
        }
        return {operand.first + offset, operand.panel_bytes};
    }

    Product& enqueue(const Product& product) {
        if (started_ - ended_ == capacity) {
            __builtin_trap();
        }
        return pending_[started_++ % capacity] = product;
    }

    static f32 element(Staged operand, RightOperand along, u32 depth, u32 line) {
        const u32 within = along == RightOperand::rows ? 128 * line + 2 * depth
                                                       : line / 64 * operand.panel_bytes + 128 * depth + line % 64 * 2;
        const auto address = static_cast<u32>(operand.first - shared_memory()) + within;
        const u8* const swizzled = shared_memory() + (address ^ address / 128 % 8 * 16);
        return matrix_model::operand_value<Format>(*reinterpret_cast<const u16*>(swizzled));
    }

    static void multiply(const Product& product) {
        for (u32 at = 0; at < 4 * product.tiles; ++at) {
            const u32 column = at / 4 * 8 + matrix_model::mma_c(lane(), at % 4).column;
            f32& sum = product.sums[at / 4][at % 4];
            sum = product.adds ? sum : 0;
            for (u32 depth = 0; depth < 16; ++depth) {
                sum += product.left[at / 2 % 2][depth] * element(product.right, product.depth, depth, column);
            }
        }
    }

    Product pending_[capacity];
    u32 started_ = 0;
    u32 ended_ = 0;
    u32 batches_ = 0;
};

#endif

} // namespace splitplan::kernels
