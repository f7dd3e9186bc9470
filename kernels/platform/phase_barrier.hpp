#pragma once

// NVIDIA's `mbarrier`, by which some waves of a block wait for others while those go on. Where `has_async_copies`,
// the platform defines `PhaseBarrier`; the emulator's says what it does.

#include "kernels/platform/async_copy.hpp"

namespace splitplan::kernels {

#if defined(__HIP__)

class PhaseBarrier;

#elif defined(__CUDACC__)

class PhaseBarrier {
public:
    SPLITPLAN_FN void open(u32 arrivals) {
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" : : "r"(address()), "r"(arrivals) : "memory");
    }

    SPLITPLAN_FN void close() { asm volatile("mbarrier.inval.shared.b64 [%0];" : : "r"(address()) : "memory"); }

    SPLITPLAN_FN void arrive() {
        asm volatile("{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }" : : "r"(address()) : "memory");
    }

    SPLITPLAN_FN void arrive_after(AsyncCopies& /*copies*/) {
        asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" : : "r"(address()) : "memory");
    }

    SPLITPLAN_FN void wait(u32 parity) const {
#if __CUDA_ARCH__ >= 900
#define SPLITPLAN_WAIT "mbarrier.try_wait"
#else
#define SPLITPLAN_WAIT "mbarrier.test_wait"
#endif
        asm volatile("{ .reg .pred ended; again: " SPLITPLAN_WAIT ".parity.shared.b64 ended, [%0], %1;"
                     "@!ended bra again; }"
                     :
                     : "r"(address()), "r"(parity)
                     : "memory");
#undef SPLITPLAN_WAIT
    }

private:
    [[nodiscard]] SPLITPLAN_FN u32 address() const { return static_cast<u32>(__cvta_generic_to_shared(&state_)); }

    u64 state_;
};

#else

/// It lies in shared memory, and counts arrivals in phases.
class alignas(8) PhaseBarrier {
public:
    /// Starts the first phase. A block barrier must follow before any other thread uses it.
    void open(u32 arrivals) {
        phase_ = 0;
        pending_ = arrivals_ = static_cast<u16>(arrivals);
    }

    /// Before its memory is put to any other use, or opened again.
    void close() { pending_ = 0; }

    /// What this thread wrote before is seen by those that wait for the phase.
    void arrive() {
        if (pending_ == 0) {
            __builtin_trap();
        }
        if (--pending_ == 0) {
            pending_ = arrivals_;
            ++phase_;
        }
    }

    /// Arrives once all the copies that this thread has started have. The thread need not wait for that.
    void arrive_after(AsyncCopies& copies) {
        copies.end_batch();
        copies.wait<0>();
        arrive();
    }

    /// Until the last phase to have ended has this parity. The whole wave must call it.
    void wait(u32 parity) const {
        while (phase_ % 2 == parity) {
            wait_for_change(&phase_);
        }
    }

private:
    u32 phase_;
    u16 pending_, arrivals_;
};

#endif

} // namespace splitplan::kernels
