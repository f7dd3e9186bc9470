#pragma once

// Copies from device memory to shared memory that run while the thread goes on. The emulator's `AsyncCopies` says what
// they do. A target without `has_async_copies` takes `HeldCopies`, which are built on `load_for_copy`.

#include "kernels/platform/platform.hpp"

namespace splitplan::kernels {

enum class Fetch : u8 {
    once,   ///< Whole cache lines, each by eight lanes, that will not be needed again. They leave the cache first.
    reused, ///< Whole lines that other blocks read too.
    ragged, ///< Parts of lines. The nearest cache gathers them, and needs room that shared memory takes from it.
};

#if defined(__HIP__)

// CDNA can load straight into LDS, but only to neighbouring addresses for a wave's lanes, and with no zero fill.
inline constexpr bool has_async_copies = false;

/// One value to the compiler, which would move four words about singly, and wait for their load to do so.
using HeldVector = u32 __attribute__((ext_vector_type(4)));

template <Fetch Kind>
SPLITPLAN_FN HeldVector load_for_copy(const void* from, u32 /*bytes*/) {
    const auto* const vector = (GlobalPointer<HeldVector>)from;
    if constexpr (Kind == Fetch::once) {
        return __builtin_nontemporal_load(vector);
    } else {
        return *vector;
    }
}

/// Named in discarded branches only.
struct AsyncCopies {
    static SPLITPLAN_FN void end_batch() {}

    template <int Later>
    static SPLITPLAN_FN void wait() {}
};

#elif defined(__CUDACC__)

inline constexpr bool has_async_copies = true;

// Named in discarded branches only.
using HeldVector = Words<4>;
template <Fetch Kind>
__device__ HeldVector load_for_copy(const void* from, u32 bytes);

struct AsyncCopies {
    static constexpr bool writes = true;

    SPLITPLAN_FN AsyncCopies& after(u32 /*slots*/) { return *this; }

    template <u32 Size>
    static SPLITPLAN_FN void start_piece(void* to, const void* from, u32 bytes) {
        asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %3, %2;"
                     :
                     : "r"(static_cast<u32>(__cvta_generic_to_shared(to))), "l"(from), "r"(bytes), "n"(Size)
                     : "memory");
    }

    template <Fetch Kind>
    static SPLITPLAN_FN void start(u32 /*slot*/, void* to, const void* from, u32 bytes) {
        const auto shared = static_cast<u32>(__cvta_generic_to_shared(to));
        if constexpr (Kind == Fetch::once) {
            // CUDA 13.0 makes an illegal instruction of a copy with a hint if it can fold a uniform register into the
            // shared address. The mask prevents that, and changes no address outside a cluster.
            u64 policy;
            asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
            asm volatile("cp.async.cg.shared.global.L2::cache_hint.L2::128B [%0], [%1], 16, %2, %3;"
                         :
                         : "r"(shared & 0xffffffU), "l"(from), "r"(bytes), "l"(policy)
                         : "memory");
        } else if constexpr (Kind == Fetch::reused) {
            asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
                         :
                         : "r"(shared), "l"(from), "r"(bytes)
                         : "memory");
        } else {
            asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 16, %2;"
                         :
                         : "r"(shared), "l"(from), "r"(bytes)
                         : "memory");
        }
    }

    static SPLITPLAN_FN void end_batch() { asm volatile("cp.async.commit_group;" : : : "memory"); }

    template <int Later>
    static SPLITPLAN_FN void wait() {
        asm volatile("cp.async.wait_group %0;" : : "n"(Later) : "memory");
    }
};

#else

inline constexpr bool has_async_copies = emulated_gfx == 0;

using HeldVector = Words<4>;

/// The first `bytes` of 16 aligned ones that the launch does not write, then `rest`, or on a GPU anything. All 16 must
/// be valid; where `bytes` is 0, the first.
template <Fetch Kind>
inline HeldVector load_for_copy(const void* from, u32 bytes, u32 rest = ~0U) {
    if (reinterpret_cast<u64>(from) % 16 != 0) {
        __builtin_trap();
    }
    prefetch(static_cast<const u8*>(from) + (bytes == 0 ? 0 : 15));
    Words<4> words{{rest, rest, rest, rest}};
    copy_bytes(&words, from, bytes);
    return words;
}

/// One thread's copies. Here each spoils its target at once and arrives as late as it may, so that a missing wait or
/// barrier gives a wrong result.
class AsyncCopies {
public:
    /// Whether the caller may write the target itself, for a copy that `start` cannot make.
    static constexpr bool writes = true;

    /// As for `HeldCopies`.
    AsyncCopies& after(u32 /*slots*/) { return *this; }

    /// Fills 16 aligned bytes as `load_for_copy` would, with zeros after the first `bytes`. Slots are for `HeldCopies`.
    template <Fetch Kind>
    void start(u32 /*slot*/, void* to, const void* from, u32 bytes) {
        hold({load_for_copy<Kind>(from, bytes, 0), to, batches_, 16});
    }

    /// The same for 4 or 8 aligned bytes, which are gathered as `Fetch::ragged` ones are.
    template <u32 Size>
    void start_piece(void* to, const void* from, u32 bytes) {
        if (reinterpret_cast<u64>(from) % Size != 0) {
            __builtin_trap();
        }
        prefetch(static_cast<const u8*>(from) + (bytes == 0 ? 0 : Size - 1));
        Words<4> words{};
        copy_bytes(&words, from, bytes);
        hold({words, to, batches_, Size});
    }

    /// A batch may be empty.
    void end_batch() { ++batches_; }

    /// Waits for all of this thread's batches but the last `Later`.
    template <int Later>
    void wait() {
        for (; arrived_ != started_ && pending_[arrived_ % capacity].batch + Later < batches_; ++arrived_) {
            const Copy& copy = pending_[arrived_ % capacity];
            copy_bytes(copy.to, &copy.words, copy.size);
        }
    }

private:
    static constexpr u32 capacity = 256;

    struct Copy {
        Words<4> words;
        void* to;
        u32 batch, size;
    };

    void hold(const Copy& copy) {
        if (started_ - arrived_ == capacity || reinterpret_cast<u64>(copy.to) % copy.size != 0) {
            __builtin_trap();
        }
        pending_[started_++ % capacity] = copy;
        __builtin_memset(copy.to, 0xff, copy.size);
    }

    Copy pending_[capacity];
    u32 started_ = 0;
    u32 arrived_ = 0;
    u32 batches_ = 0;
};

#endif

} // namespace splitplan::kernels
