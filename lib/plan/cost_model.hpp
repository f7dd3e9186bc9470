#pragma once

// The one cost model. An operation describes what its blocks do; this turns that into time.

#include "splitplan/plan/constraints.hpp"
#include "splitplan/plan/device.hpp"

namespace splitplan {

/// A launch, by what a typical block of it does.
struct Workload {
    u64 blocks = 0;
    u64 threads = 0;
    u64 registers = 0; ///< A thread.
    u64 shared_bytes = 0;
    double read_bytes = 0;        ///< The whole launch, from device memory.
    double written_bytes = 0;     ///< The whole launch.
    double block_bytes = 0;       ///< Through the block's compute unit.
    double round_trips = 0;       ///< To memory, one after another.
    double instructions = 0;      ///< A thread.
    double tail_instructions = 0; ///< The part of `instructions` that needs the last load.
    double tail_steps = 0;        ///< Dependent steps, such as shuffles, after the last load has arrived.
};

/// Merging the splits, by what the slowest merging block does.
struct MergeWork {
    Finish finish = Finish::none;
    double round_trips = 0; ///< To the cache, one after another.
    double block_bytes = 0;
    double total_bytes = 0;
    double tail_steps = 0;
};

/// Blocks that one compute unit holds at once.
u64 resident_blocks(const Workload& work, const Profile& profile);

double estimate_us(const Workload& work, const Profile& profile);
double estimate_us(const MergeWork& work, const Profile& profile);

} // namespace splitplan
