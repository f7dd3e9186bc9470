#pragma once

#include "lib/cost/coefficients.hpp"

namespace splitplan::gemm {

inline constexpr auto declared_coefficients = std::to_array<Coefficient>({
    // Reading again what another tile reads. Blocks that ask at once both miss the cache, so x's first rereads cost
    // most.
    {"w_reread_share", 0.06},
    {"ragged_w_reread_share", 0.1}, // Loaded directly from rows that start within cache lines.
    {"x_reread_share", 0.25},

    // Instructions are slower where registers are short.
    {"full_registers_slowdown", 0.3},
    {"large_block_slowdown", 0.1},
    {"uneven_wave_share", 1}, // And where a unit's schedulers have unequal numbers of waves.

    // Quantised weights. A decoder's instructions are for eight.
    {"integer_instructions", 9},
    {"e2m1_instructions", 15},
    {"e4m3_bfloat_instructions", 14},
    {"e4m3_half_instructions", 4},
    {"decoded_multiply_instructions", 1}, // For each sum.
    {"decoded_group_instructions", 1},    // The same for `wgmma`.
    {"picking_instructions", 4},          // With `wgmma`, a lane picks its pairs from whole vectors.
    {"group_turn_instructions", 40},
    {"scale_instructions", 4},
    {"scaled_sum_instructions", 1},
    {"decoding_last_turn_share", 0.15},
    {"large_decoding_block_slowdown", 0.1},
    {"direct_spread_load_instructions", 10}, // A lane's vectors of x are neighbours, so a load takes many lines.
    {"direct_decoding_block_instructions", 60},
    {"direct_decoding_steps", 0.05}, // For each instruction, during which a wave has nothing in flight.
    {"direct_decoding_turn_overhead", 0.1},
    {"direct_late_load_overhead", 0.05},
    {"direct_held_x_overhead", 0.03},
    {"direct_decoding_wave_overhead", 0.15},
    {"arranged_read_instructions", 8},
    {"scale_copy_instructions", 15},
    {"decoding_step_steps", 10}, // A step's pause, unless other blocks or staggered waves fill it.

    // Experts.
    {"id_round_trips", 1},
    {"sort_steps", 40},
    {"further_sort_share", 0.2}, // For each further block that sorts on the same unit.
    {"routed_tile_instructions", 50},
    {"routed_turn_round_trips", 0.2},

    // Ending a tile.
    {"output_slowdown", 5},
    {"odd_row_slowdown", 1.8},      // Where a group stores single elements, eight rows at a time.
    {"split_sector_slowdown", 1.3}, // Where its stores fill only parts of the cache's sectors.
    {"layer_steps", 2},
    {"second_turn_round_trips", 0.3}, // Once, where not all blocks run at once.
    {"result_steps", 10},

    // The merge.
    {"flagged_partial_share", 1},
    {"flagged_merge_steps", 10},
    {"turn_merge_share", 0.5},    // Blocks that merge hold up those that wait for their unit.
    {"ticket_steps", 3},          // For each further block of a unit, which must learn whether it is the last.
    {"across_merge_slowdown", 3}, // A block may have to merge at both ends of its work range.
    {"plain_partial_share", 0.6},
    {"plain_shuffle_steps", 4},       // Lanes that share an output also scatter its loads.
    {"scattered_partial_share", 0.2}, // For each doubling of those lanes.
    {"merge_load_steps", 0.25},

    // The direct mainloop. Instructions stand for time too: a load for its way through the cache, a sum for its
    // latency.
    {"direct_matrix_load_instructions", 2},
    {"direct_lane_load_instructions", 5},
    {"direct_shifted_load_instructions", 35},
    {"direct_piece_instructions", 5},
    {"direct_matrix_sum_instructions", 4},
    {"direct_multiply_add_instructions", 1},
    {"direct_block_steps", 15},
    {"direct_wave_steps", 0.7},
    {"direct_loop_steps", 35},   // With several batches, the compiler no longer starts all loads first.
    {"direct_batch_steps", 12},  // Between batches, unless other blocks are resident.
    {"direct_gather_steps", 35}, // For the end of an unaligned segment.
    {"direct_lone_steps", 20},   // Blocks that take turns alone on a unit leave it idle between them.
    {"direct_batch_round_trips", 0.6},
    {"direct_ragged_run_bytes", 10}, // For each load of a row that starts within a cache line.
    {"direct_lone_overhead", 0.03},  // A unit that holds one block reads nothing between that and the next.
    {"direct_x_slowdown", 1.4},      // Every thread group reads x for itself,
    {"direct_cached_x_share", 0.9,
     nvidia_only}, // but the nearest cache, which is the shared memory that no block takes, may keep it.

    // The staged mainloop: a lane's instructions.
    {"step_instructions", 15},
    {"group_step_instructions", 20},
    {"wave_barrier_instructions", 2},
    {"copy_instructions", 5},
    {"piece_copy_instructions", 2},
    {"shifted_copy_instructions", 20},
    {"matrix_read_instructions", 5},
    {"matrix_multiply_instructions", 3},
    {"wmma_instructions", 12},         // Its operands serve several multiplies.
    {"bank_conflict_instructions", 6}, // For each further row whose lead puts it in the same banks.
    {"lane_step_instructions", 25},
    {"lane_read_instructions", 4},
    {"lane_shift_instructions", 5}, // The thread groups of a wave meet in banks.
    {"quad_read_share", 0.5},
    {"multiply_add_instructions", 0.5},
    {"lane_sum_instructions", 4},
    {"group_row_instructions", 0.45}, // A `wgmma` reads its rows of both operands from shared memory.
    {"across_step_slowdown", 1.15},   // The loop over segments crowds the registers.
    {"last_step_slowdown", 2},

    // Its latency.
    {"segment_steps", 15},
    {"group_segment_steps", 25}, // For each group.
    {"wave_steps", 1.2},
    {"refill_steps", 18}, // With more than one stage.
    {"turn_pause_round_trips", 0.3},
    {"step_round_trips", 0.45},
    {"group_step_round_trips", 0.3},
    {"lone_group_round_trips", 1}, // With one step in flight, its copies start only after the step before has.

    // Its memory. Rows that start within cache lines are gathered in the cache that shares its memory with the stages.
    {"run_start_bytes", 5},
    {"ragged_run_start_bytes", 20},
    {"across_x_slowdown", 0.5},          // Blocks that are at different places in K do not share their reads of x.
    {"full_unit_overhead", 0.02},        // Memory is slower with far more in flight than it needs.
    {"lone_step_overhead", 0.02},        // Where a step is asked for only when the one before has arrived.
    {"short_group_ring_overhead", 0.05}, // With `wgmma`, a stage is refilled later.
    {"ragged_lone_overhead", 0.04},
    {"ragged_unit_overhead", 1, nvidia_only},
    {"crowded_cache_overhead", 1, nvidia_only},
});

inline constexpr CoefficientTable coefficients{"gemm", declared_coefficients};
using Fitted = CoefficientsOf<coefficients>;

} // namespace splitplan::gemm
