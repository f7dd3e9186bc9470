#pragma once

// Copies from device memory to shared memory that run while the thread goes on. Each platform defines `AsyncCopies`
// and `wave_barrier`; the emulator's say what they do.

#include "splitplan/kernels/platform/platform.hpp"

namespace splitplan::kernels {

#if defined(__HIP__)

SPLITPLAN_FN void wave_barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

/// The bytes pass through registers, so a batch of copies has ended before the next begins.
struct AsyncCopies {
    static SPLITPLAN_FN void start(void* to, const void* from, bool live) {
        Words<4> words = load_once(from);
        SPLITPLAN_UNROLL
        for (u32& word : words.at) {
            word = live ? word : 0;
        }
        *static_cast<Words<4>*>(to) = words;
    }

    static SPLITPLAN_FN void end_batch() {}

    template <int Later>
    static SPLITPLAN_FN void wait() {}
};

#elif defined(__CUDACC__)

SPLITPLAN_FN void wave_barrier() { __syncwarp(); }

/// The copies carry no eviction hint. With one, CUDA 13.0 can assemble them with uniform registers that it never set.
struct AsyncCopies {
    static SPLITPLAN_FN void start(void* to, const void* from, bool live) {
        asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
                     :
                     : "r"(static_cast<u32>(__cvta_generic_to_shared(to))), "l"(from), "r"(live ? 16 : 0)
                     : "memory");
    }

    static SPLITPLAN_FN void end_batch() { asm volatile("cp.async.commit_group;" : : : "memory"); }

    template <int Later>
    static SPLITPLAN_FN void wait() {
        asm volatile("cp.async.wait_group %0;" : : "n"(Later) : "memory");
    }
};

#else

/// Waits for the wave and orders its accesses to shared memory.
inline void wave_barrier() { share_with_wave(0); }

/// One thread's copies. Here each spoils its target at once and arrives as late as it may, so that a missing wait or
/// barrier gives a wrong result.
class AsyncCopies {
public:
    /// Copies 16 aligned bytes that the launch does not write, or writes zeros. `from` must be valid either way.
    void start(void* to, const void* from, bool live) {
        if (started_ - arrived_ == capacity || reinterpret_cast<u64>(to) % 16 != 0) {
            __builtin_trap();
        }
        const Words<4> words = load_once(from);
        pending_[started_++ % capacity] = {live ? words : Words<4>{}, to, batches_};
        __builtin_memset(to, 0xff, 16);
    }

    /// A batch may be empty.
    void end_batch() { ++batches_; }

    /// Waits for all of this thread's batches but the last `Later`.
    template <int Later>
    void wait() {
        for (; arrived_ != started_ && pending_[arrived_ % capacity].batch + Later < batches_; ++arrived_) {
            copy_bytes(pending_[arrived_ % capacity].to, &pending_[arrived_ % capacity].words, 16);
        }
    }

private:
    static constexpr u32 capacity = 256;

    struct Copy {
        Words<4> words;
        void* to;
        u32 batch;
    };

    Copy pending_[capacity];
    u32 started_ = 0;
    u32 arrived_ = 0;
    u32 batches_ = 0;
};

#endif

} // namespace splitplan::kernels
