#pragma once

#include "lib/cost/coefficients.hpp"

namespace splitplan::normalisation {

inline constexpr auto declared_coefficients = std::to_array<Coefficient>({
    // A thread's instructions, which also stand for their stalls.
    {"per_operation", 1}, // Of the arithmetic that the kernels are counted to have.
    {"per_merge_operation", 1},
    {"per_access", 3},
    {"per_located_axis", 6},
    {"per_thread", 10},
    {"per_row", 20},
    {"per_edge_turn", 30},
    {"per_staged_vector", 12},
    {"per_staged_access", 1},
    {"per_bank_conflict", 1.5},
    {"last_batch_share", 0.35},

    // Dependent steps, and trips to memory.
    {"shuffle_steps", 2},
    {"barrier_steps", 8},
    {"staging_steps", 10},
    {"later_batch_steps", 10}, // For each doubling of a pass's batches, which memory waits for as they change over.
    {"write_trips", 0.3},
    {"collecting_idle_trips", 0.6}, // Of device memory, for each turn of a second launch's blocks after the first.
    {"second_launch_share", 1.4},   // Of the cost of a launch that only merges.

    // A block of a single launch keeps its place while it waits for the slowest of its row.
    {"exchange_steps", 6}, // For each doubling of the splits.
    {"exchange_trips", 0.6},
    {"exchange_idle_trips", 1},  // Of device memory, for each turn of blocks after the first.
    {"exchange_overhead", 0.04}, // On the reads, for each doubling of the splits.

    // Bytes that a contiguous piece costs beyond its own in device memory: all that a block has of it, and one access.
    {"memory_piece_overhead", 4}, // Read.
    {"written_piece_overhead", 4},
    {"ragged_read_overhead", 24},
    {"ragged_written_overhead", 40},
    {"read_access_overhead", 8},
    {"ragged_access_overhead", 16},
    {"unit_piece_overhead", 40}, // An access in the compute unit.

    {"write_slowdown", 1.2},    // Memory is slower when reads and writes alternate.
    {"unit_write_slowdown", 2}, // A compute unit writes more slowly than it reads.
    {"flight_overhead", 0.01},  // For each 32 KiB of a block's batch, as the front that sweeps memory widens.
    {"workspace_share", 2},     // Of the chunks' states, in device memory,
    {"gathered_share", 2},      // and in each block that reads them.
    {"near_factor_share", 0.2}, // Of the factors' bytes, for each row of a block,
    {"far_factor_share", 1},    // and once more if they are too long to stay in the nearest cache.

    {"cached_share", 0.3},      // Of the cache, that a second pass can count on.
    {"cached_slowdown", 0.3},   // Of the time of device memory, for bytes that come from the cache.
    {"cached_trip_share", 0.5}, // Of the latency of memory, for a trip that ends in the cache.
});

inline constexpr CoefficientTable coefficients{"normalisation", declared_coefficients};
using Fitted = CoefficientsOf<coefficients>;

} // namespace splitplan::normalisation
