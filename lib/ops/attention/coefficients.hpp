#pragma once

#include "lib/cost/coefficients.hpp"

namespace splitplan::attention {

inline constexpr auto declared_coefficients = std::to_array<Coefficient>({
    // A lane's instructions, which also stand for their stalls.
    {"segment_instructions", 160},
    {"softmax_instructions", 30},
    {"unit_multiply_instructions", 15},
    {"portable_multiply_instructions", 200},
    {"wmma_instructions", 24}, // More, for the lanes to trade operands and pick their sums.
    {"idle_wave_share", 0.3},  // What a wave saves that has no keys in the last step.
    {"widening_instructions", 6},
    {"block_step_instructions", 80},
    {"block_read_instructions", 5},
    {"block_multiply_instructions", 4},
    {"block_softmax_instructions", 35},
    {"exchange_instructions", 5},
    {"group_step_instructions", 100, nvidia_only},
    {"group_softmax_instructions", 50, nvidia_only},
    {"group_multiply_instructions", 8, nvidia_only}, // The matrix unit's time, in turns to issue.

    // Dependent steps.
    {"segment_steps", 130},
    {"further_segment_steps", 180},
    {"second_step_steps", 12}, // Nothing hides the wait for the second step's keys.
    {"steps_per_dim", 0.15},
    {"steps_per_wave", 3}, // A segment ends with its slowest wave,
    {"state_steps", 4},    // and each thread then merges some of the waves' states.
    {"wave_state_steps", 1.5},
    {"block_segment_steps", 160},
    {"further_block_segment_steps", 180},
    {"block_state_steps", 4},
    {"search_steps", 40}, // To find a work range on a line of uneven sequences.
    {"merge_search_steps", 3},
    {"merge_partial_steps", 0.01},
    {"lone_block_steps", 10}, // With one block a unit, no other's loads overlap its end.
    {"idle_block_steps", 30}, // Blocks past a short sequence's end delay the others.

    {"step_round_trips", 0.7},
    {"stage_round_trips", 1},     // Shared among the steps in flight.
    {"barrier_round_trips", 0.2}, // The waves of a block meet at every step, and only another block fills that pause.
    {"table_round_trips", 1.5},
    {"late_merge_round_trips", 0.6, nvidia_only}, // The merge starts early only if a unit has registers left for it.
    {"partial_share", 0.6},                       // Partials travel in whole sectors, faster than scattered words do.
    {"reread_slowdown", 3},                       // Where blocks read the same keys, the cache's bandwidth bounds them.
    {"turn_round_trips", 0.3},                    // For each further turn of blocks.
    {"full_unit_overhead", 0.02},                 // Memory is slower with far more in flight than it needs.
    {"fullest_block_share", 0.75},
});

inline constexpr CoefficientTable coefficients{"attention", declared_coefficients};
using Fitted = CoefficientsOf<coefficients>;

} // namespace splitplan::attention
