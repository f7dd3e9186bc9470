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
    u64 blocks_per_cu = 0;        ///< If it is known, in the place of `registers` and `shared_bytes`.
};

/// Merging the splits, by what the slowest merging block does.
struct MergeWork {
    Finish finish = Finish::none;
    double round_trips = 0; ///< To the cache, one after another.
    double block_bytes = 0;
    double total_bytes = 0;
    double tail_steps = 0;
};

/// The parts of a launch's estimate.
struct Terms {
    double launch_us = 0;
    double ends_us = 0; ///< The first trip to memory and the last block's tail, which nothing overlaps.

    // The limits on the time between the ends.
    double memory_us = 0;
    double unit_bytes_us = 0;
    double instructions_us = 0;
    double block_starts_us = 0;
    double latency_us = 0;

    double middle_us = 0; ///< The limits together.
    double uneven_us = 0; ///< What is lost where blocks hand over, and at the end.

    [[nodiscard]] double total_us() const { return launch_us + ends_us + middle_us + uneven_us; }
};

/// Blocks that one compute unit holds at once.
u64 resident_blocks(const Workload& work, const Profile& profile);

/// Blocks that the busiest compute unit gets in all, and that it runs at once.
u64 busiest_unit_blocks(const Workload& work, const Profile& profile);
u64 busy_blocks(const Workload& work, const Profile& profile);

Terms terms_of(const Workload& work, const Profile& profile);
double estimate_us(const Workload& work, const Profile& profile);
double estimate_us(const MergeWork& work, const Profile& profile);

/// A cheap lower bound on the estimate of any launch of these blocks that has at least these bytes, trips,
/// instructions and steps. It lets a search pass over candidates that cannot win.
double least_us(const Workload& work, const Profile& profile);

} // namespace splitplan
