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
    {"per_tournament_element", 16},
    {"per_round", 26},
    {"per_scanned_load", 24},
    {"per_scanned_shuffle", 3},
    {"per_scanned_element", 12},
    {"per_group_item", 10},
    {"per_vector_item", 40},
    {"per_element_item", 26},
    {"per_searched_item", 14},
    {"per_step", 40},
    {"per_search", 80},
    {"per_sort_comparison", 8},

    // Dependent steps.
    {"round_steps", 10},
    {"keeping_steps", 15},
    {"search_steps", 45},
    {"wave_steps", 0.3}, // What each wave adds to a step or a search.
    {"sort_round_steps", 20},

    {"crowded_search_share", 3},  // How soon a later step must search, as k nears the items of the step before.
    {"reread_share", 0.8},        // Of reading items, for each further pass over those that are not held.
    {"scattered_load_bytes", 60}, // What a compute unit spends on a lane's access to a line of its own.
    {"scattered_store_bytes", 40},
    {"cached_trip_share", 0.5}, // Of the latency of memory, for a trip that ends in the cache.
    {"gather_slowdown", 2},     // Of a compute unit that reads groups again.
    {"second_launch_share", 1},
});

inline constexpr CoefficientTable coefficients{"topk", declared_coefficients};
using Fitted = CoefficientsOf<coefficients>;

} // namespace splitplan::topk
