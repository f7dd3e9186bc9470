#pragma once

#include "lib/cost/coefficients.hpp"

namespace splitplan::reduce {

inline constexpr auto declared_coefficients = std::to_array<Coefficient>({
    // A thread's instructions, which also stand for their stalls.
    {"per_load", 10},
    {"per_shifted_load", 10},
    {"per_run_load", 10},      // Finding the run that a vector lies in,
    {"per_split_run_load", 5}, // and more where a chunk's runs are not known to the compiler.
    {"per_row_element", 0.6},
    {"per_column_element", 1},
    {"per_paired_element", 0.6},
    {"per_tracked_position", 3},
    {"per_shuffle", 1},
    {"per_result", 6},
    {"per_gathered_slot", 3},
    {"per_staged_read", 1.5},
    {"per_edge_turn", 5},
    {"per_run_edge_round", 240},
    {"per_statistic_result", 15}, // Finishing a statistic, beyond what a sum takes,
    {"per_statistic_merge", 3},   // and for each word of its state, merging two.
    {"last_batch_share", 0.5},

    // Operations on an element, beyond the one that merges it.
    {"half_unpack_operations", 1},
    {"byte_unpack_operations", 2},
    {"fnuz_decode_operations", 3}, // No instruction converts these 8-bit floats.
    {"statistic_share", 1},        // Of the operations that a statistic is counted to have.
    {"ranking_operations", 1},
    {"scaling_operations", 4}, // Taking a float's exponent apart.

    // Dependent steps.
    {"column_barrier_steps", 40},
    {"staging_steps", 10},
    {"publish_steps", 15},      // For each result of a thread group that goes to the workspace.
    {"merge_barrier_steps", 4}, // Where the lanes that merge an output are more than a wave.
    {"merge_load_steps", 1.5},

    // Bytes that a contiguous piece of a row costs beyond its own: in device memory, and in the compute unit.
    {"column_piece_overhead", 5},
    {"unaligned_piece_overhead", 3},
    {"row_piece_overhead", 1.3},
    {"unit_piece_overhead", 60},

    {"shifted_load_overhead", 2},
    {"disorder_overhead", 0.015},     // Only blocks that take whole outputs in one batch sweep memory evenly.
    {"column_flight_overhead", 0.02}, // With 8192 loads in flight, a block strays further from its neighbours' rows.
    {"staged_load_overhead", 0.005},  // For each vector that a thread stages.
    {"write_slowdown", 1.2},
    {"flagged_partial_share", 1.4},
    {"plain_partial_share", 1},
});

inline constexpr CoefficientTable coefficients{"reduce", declared_coefficients};
using Fitted = CoefficientsOf<coefficients>;

} // namespace splitplan::reduce
