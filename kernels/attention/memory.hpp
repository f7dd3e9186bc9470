#pragma once

// How an attention block uses shared memory and registers. The planner and the kernels both use these functions.

#include "kernels/attention/parameters.hpp"
#include "kernels/core/matrix_tile.hpp"

namespace splitplan::kernels {

/// Staged rows are cut into panels of this width.
inline constexpr u32 panel_row_bytes = 128;

SPLITPLAN_FN constexpr u32 staged_row_bytes(u32 width, u32 element_bytes) {
    return round_up(width * element_bytes, panel_row_bytes);
}

/// A segment ends with each row's sums, then its row max and row sum, in shared memory. The padding keeps the lanes'
/// stores out of each other's banks.
SPLITPLAN_FN constexpr u32 state_row_floats(u32 value_dim, bool from_groups) {
    return value_dim + (from_groups ? 8 : 4);
}

template <class Config>
inline constexpr u32 state_pitch = state_row_floats(Config::value_dim, Config::matrix == MatrixUnit::wgmma);

/// A block's shared memory, in bytes. It starts with the steps of K and V, over which the states are written in the
/// end. Where each wave has its own step, the queries come before those.
struct AttentionMemory {
    u32 stage;       ///< A step of K, then V. A wave's own also has room for its states.
    u32 stages;      ///< That the block shares, or 0 where each wave has its own.
    u32 ahead;       ///< Of them, those that are filled before the queries have been read.
    u32 queries_at;  ///< They may lie over the other stages.
    u32 exchange_at; ///< Where waves pass each other scores or weights.
};

/// Without asynchronous copies, how many of a step's vectors a lane holds beside each tile's sums and scores.
SPLITPLAN_FN constexpr u32 held_vectors(u32 wave, u32 step_vectors, u32 row_tiles, u32 tile_registers) {
    constexpr u32 registers = 144; // Of 256; addresses and one tile's operands take the rest.
    const u32 taken = row_tiles * tile_registers + (row_tiles - 1) * (wave == 32 ? 48 : 32);
    const u32 room = greater((registers - lesser(taken, registers)) / 4, 4U);
    return divide_up(step_vectors, divide_up(step_vectors, room));
}

} // namespace splitplan::kernels
