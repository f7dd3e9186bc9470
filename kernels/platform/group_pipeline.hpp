#pragma once

// Hopper's `wgmma`: four waves multiply in batches, which run while they do other work. Where `has_group_multiply`, the
// platform defines `GroupPipeline`; the emulator's says what it does.

#include "kernels/platform/group_instructions.hpp"

namespace splitplan::kernels {

/// A staged operand lies in panels. Each is rows of 128 bytes, one after another from a multiple of this in shared
/// memory. Vector `p` of row `r` lies in place `p ^ r % 8`.
inline constexpr u32 group_operand_alignment = 1024;

/// Either the right operand's rows run along the depth, or its columns do.
enum class RightOperand : u8 { rows, columns };

/// Where a staged operand starts, and the bytes from one of its panels to the next, each in vectors. It is the low word
/// of the PTX ISA's "Matrix Descriptor Format".
struct GroupOperand {
    u32 low;

    static SPLITPLAN_FN GroupOperand of(u32 address, u32 panel_bytes) {
        return {address / 16 | panel_bytes / 16 << 16};
    }

    [[nodiscard]] SPLITPLAN_FN GroupOperand after(u32 bytes) const { return {low + bytes / 16}; }
};

template <HalfFormat Format>
class GroupPipeline;

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)

inline constexpr bool has_group_multiply = true;

template <HalfFormat Format>
class GroupPipeline {
public:
    // The shuffles tell the assembler that the lanes agree.
    static SPLITPLAN_FN u32 group() { return __shfl_sync(0xffffffffU, thread_index().x / 128, 0); }

    static SPLITPLAN_FN void meet() { asm volatile("barrier.sync 1;" : : : "memory"); }

    static SPLITPLAN_FN void publish_operands() { asm volatile("fence.proxy.async.shared::cta;" : : : "memory"); }

    static SPLITPLAN_FN GroupOperand describe(const u8* operand, u32 panel_bytes) {
        const u32 address = __shfl_sync(0xffffffffU, static_cast<u32>(__cvta_generic_to_shared(operand)), 0);
        return GroupOperand::of(address & 0x3ffffU, panel_bytes);
    }

    static SPLITPLAN_FN void start_batch() { asm volatile("wgmma.fence.sync.aligned;" : : : "memory"); }

    template <RightOperand Depth, bool Adds, int Tiles>
    static SPLITPLAN_FN void start(f32 (&sums)[Tiles][4], const Words<4>& left, GroupOperand right, u32 offset) {
        issue_wgmma<Format, Adds, Depth == RightOperand::columns>(sums, left, descriptor_of(right, offset));
    }

    template <int Tiles>
    static SPLITPLAN_FN void start(f32 (&sums)[Tiles][4], GroupOperand left, u32 left_offset, GroupOperand right,
                                   u32 offset) {
        issue_wgmma<Format>(sums, descriptor_of(left, left_offset), descriptor_of(right, offset));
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
    static SPLITPLAN_FN u64 descriptor_of(GroupOperand operand, u32 offset) {
        return operand.after(offset).low | u64{group_operand_alignment / 16} << 32 | u64{1} << 62;
    }
};

#elif defined(__HIP__) || defined(__CUDACC__)

inline constexpr bool has_group_multiply = false;

#else

inline constexpr bool has_group_multiply = true;

/// Four waves from a multiple of four must make each call. Here staged operands are read as late as they may be, so
/// that one that is overwritten too soon gives a wrong result.
template <HalfFormat Format>
class GroupPipeline {
public:
    /// Which four waves of the block this thread is in.
    static u32 group() { return thread_index().x / 128; }

    /// A `block_barrier` that the groups may reach in different branches.
    static void meet() { block_barrier(); }

    /// Each thread that wrote a staged operand calls it before the barrier that orders it.
    static void publish_operands() {}

    static GroupOperand describe(const u8* operand, u32 panel_bytes) {
        return GroupOperand::of(static_cast<u32>(operand - shared_memory()), panel_bytes);
    }

    static void start_batch() {}

    /// Starts a product of 64 rows by up to 256 columns in sixteens, over a depth of 16, which `Adds` to the sums or
    /// replaces them. A wave has 16 of the rows, with `left` and each tile of sums laid out as `mma`'s. The right
    /// operand starts `offset` bytes on, in the first of eight rows.
    template <RightOperand Depth, bool Adds, int Tiles>
    void start(f32 (&sums)[Tiles][4], const Words<4>& left, GroupOperand right, u32 offset) {
        f32 matrix[16][16];
        matrix_model::gather<Format, 32, matrix_model::mma_a>(left, matrix);
        Product& product = enqueue({sums, Tiles, false, {}, after(right, offset), Depth, Adds, batches_, {}});
        for (u32 own = 0; own < 2; ++own) {
            copy_bytes(product.left_rows[own], matrix[matrix_model::mma_c(lane(), 2 * own).row], sizeof matrix[0]);
        }
    }

    /// The same where the rows of both operands are staged and run along the depth. It adds.
    template <int Tiles>
    void start(f32 (&sums)[Tiles][4], GroupOperand left, u32 left_offset, GroupOperand right, u32 offset) {
        enqueue({sums,
                 Tiles,
                 true,
                 after(left, left_offset),
                 after(right, offset),
                 RightOperand::rows,
                 true,
                 batches_,
                 {}});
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
    static constexpr u32 capacity = 64;

    struct Product {
        f32 (*sums)[4];
        u32 tiles;
        bool left_is_staged;
        GroupOperand left, right;
        RightOperand depth;
        bool adds;
        u32 batch;
        f32 left_rows[2][16]; ///< Those of this lane's sums.
    };

    static u32 lane() { return thread_index().x % 32; }

    static u32 address_of(GroupOperand operand) { return (operand.low & 0xffffU) * 16; }

    static GroupOperand after(GroupOperand operand, u32 offset) {
        if ((address_of(operand) + offset) % group_operand_alignment >= 128) {
            __builtin_trap();
        }
        return operand.after(offset);
    }

    Product& enqueue(const Product& product) {
        if (started_ - ended_ == capacity) {
            __builtin_trap();
        }
        return pending_[started_++ % capacity] = product;
    }

    static f32 element(GroupOperand operand, RightOperand along, u32 depth, u32 line) {
        const u32 within = along == RightOperand::rows
                               ? 128 * line + 2 * depth
                               : line / 64 * (operand.low >> 16) * 16 + 128 * depth + line % 64 * 2;
        const u32 address = address_of(operand) + within;
        const u8* const swizzled = shared_memory() + (address ^ address / 128 % 8 * 16);
        return matrix_model::operand_value<Format>(*reinterpret_cast<const u16*>(swizzled));
    }

    static void multiply(Product& product) {
        for (u32 at = 0; product.left_is_staged && at < 32; ++at) {
            const u32 row = thread_index().x % 128 / 32 * 16 + matrix_model::mma_c(lane(), at / 16 * 2).row;
            product.left_rows[at / 16][at % 16] = element(product.left, RightOperand::rows, at % 16, row);
        }
        for (u32 at = 0; at < 4 * product.tiles; ++at) {
            const u32 column = at / 4 * 8 + matrix_model::mma_c(lane(), at % 4).column;
            f32& sum = product.sums[at / 4][at % 4];
            sum = product.adds ? sum : 0;
            for (u32 depth = 0; depth < 16; ++depth) {
                sum += product.left_rows[at / 2 % 2][depth] * element(product.right, product.depth, depth, column);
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
