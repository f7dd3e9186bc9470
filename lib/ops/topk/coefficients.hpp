#pragma once

#include "lib/cost/coefficients.hpp"

namespace splitplan::topk {

inline constexpr auto declared_coefficients = std::to_array<Coefficient>({
    // A thread's instructions.
    {"per_thread", 40},
    {"per_result", 20},
    {"per_network_element", 14},
    {"per_staged_element", 10},
    {"per_compared_word", 5},
    {"per_tournament_element", 12},
    {"per_round", 18},
    {"per_scanned_load", 24},
    {"per_scanned_shuffle", 3},
    {"per_scanned_element", 12},
    {"per_group_item", 10},
    {"per_vector_item", 30},
    {"per_element_item", 14},
    {"per_element_load", 10},
    {"per_searched_item", 9},
    {"per_step", 40},
    {"per_search", 80},
    {"per_merge_comparison", 8},
    {"per_bitonic_stage", 6},
    {"per_bitonic_word", 3},

    // Dependent steps.
    {"round_steps", 10},
    {"keeping_steps", 8},
    {"search_steps", 25},
    {"wave_steps", 0.3}, // What each wave adds to a step or a search.
    {"slice_steps", 15}, // What each further block that reads the same lines adds.
    {"merge_round_steps", 12},
    {"bitonic_stage_steps", 2},
    {"lone_sorter_steps", 0.15}, // Of an instruction that only some of a block's waves have.

    {"tail_share", 0.5},          // Of a block's instructions, that nothing hides.
    {"crowded_search_share", 3},  // How soon a later step must search, as k nears the items of the step before.
    {"reread_share", 0.5},        // Of reading items, for each further pass over those that are not held.
    {"reread_memory_share", 0.4}, // Of a whole row, that those passes take from device memory.
    {"scattered_load_bytes", 60}, // What a compute unit spends on a lane's access to a line of its own.
    {"scattered_store_bytes", 40},
    {"cached_trip_share", 0.5}, // Of the latency of memory, for a trip that ends in the cache.
    {"gather_slowdown", 1.5},   // Of a compute unit that reads groups again.
    {"second_launch_share", 1},
});

inline constexpr CoefficientTable coefficients{"topk", declared_coefficients};
using Fitted = CoefficientsOf<coefficients>;

} // namespace splitplan::topk
