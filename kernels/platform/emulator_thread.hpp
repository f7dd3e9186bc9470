#pragma once

#include "kernels/platform/types.hpp"

namespace splitplan::kernels {

/// The GPU thread that a fiber stands for: all that emulated kernels and the emulator know of each other.
class EmulatedThread {
public:
    Index3 thread{};
    Index3 block{};
    u32 wave_size = 0;
    u32 lane = 0;
    unsigned char* shared = nullptr;

    virtual void wait_for_block() = 0;
    /// Waits for the wave, then returns what each lane passed. The values last until this thread's next call.
    virtual const u32* share_with_wave(u32 value) = 0;
    virtual void wait_for_other_block() = 0;

protected:
    EmulatedThread() = default;
    EmulatedThread(const EmulatedThread&) = default;
    EmulatedThread& operator=(const EmulatedThread&) = default;
    ~EmulatedThread() = default;
};

using EmulatedEntry = void (*)(EmulatedThread* thread, const void* parameters);

} // namespace splitplan::kernels
