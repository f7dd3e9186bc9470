#pragma once

// Lets any kernel start while the one before it ends. The planner wraps a plan's launches in it.

#include "kernels/platform/platform.hpp"

namespace splitplan::kernels {

/// Blocks share the buffer numbered `Buffer` in stretches of `Stretch` bytes, and prefetch the first `Bytes` of theirs.
/// All three sizes are multiples of 16.
template <int Buffer, u64 Total, u64 Stretch, u32 Bytes>
struct StretchPrefetch {
    template <class Parameters>
    static SPLITPLAN_FN void start(const Parameters& parameters) {
        struct Pointers {
            u64 at[Buffer + 1];
        };
        const u64 first = round_up<u64>(reinterpret_bits<Pointers>(parameters).at[Buffer], 16);
        const u64 offset = block_index().x * Stretch;
        if (offset < Total) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing is read through it.
            prefetch_bytes(reinterpret_cast<const u8*>(first + offset),
                           static_cast<u32>(lesser<u64>(Bytes, Total - offset)));
        }
    }
};

/// A plan's first launch `Waits`: it only prefetches until the kernel before it has ended. That is sound whatever that
/// kernel writes, since the last cache is coherent.
///
/// A plan's last launch `Releases` the next kernel at once. The others must not, since the plan's later launches read
/// before they wait. It cannot hang: a released kernel starts only when every block of this one has, so it takes no
/// room that they need.
template <bool Waits, bool Releases, class... Prefetches>
struct Overlap {
    template <class Kernel>
    struct Around : Kernel {
        static SPLITPLAN_FN void run(const typename Kernel::Parameters& parameters) {
            if constexpr (Releases) {
                release_next_launch();
            }
            if constexpr (Waits) {
                const Index3 thread = thread_index();
                if ((thread.x | thread.y | thread.z | block_index().y | block_index().z) == 0) {
                    (Prefetches::start(parameters), ...);
                }
                wait_for_previous_launch();
            }
            Kernel::run(parameters);
        }
    };
};

} // namespace splitplan::kernels
