#pragma once

// How a schedule divides a block's rows, columns and keys among its waves, and what that takes of a compute unit.

#include "kernels/attention/memory.hpp"
#include "lib/ops/attention/problem.hpp"

#include <string>

namespace splitplan::attention {

/// `wgmma` leaves no registers for laps, so its segments are kept short enough to need none.
inline constexpr u64 most_group_segment_keys = u64{1} << 17;

inline constexpr u64 max_row_tiles = 4;
inline constexpr u64 max_stages = 6;
inline constexpr u64 group_waves = 4;
inline constexpr u64 group_rows = 64;
inline constexpr u64 most_group_columns = 256;

struct BlockShape {
    std::string refusal; ///< If it is not empty, the rest means nothing.

    u64 waves = 0;
    u64 layers = 1; ///< Waves that take turns at the keys, and so leave states to be merged.
    u64 column_parts = 1;
    u64 block_rows = 0;
    u64 passes = 0;        ///< Blocks that take the same keys, where a KV head has more rows than one holds.
    u64 row_tiles = 0;     ///< That a wave holds.
    u64 query_rows = 0;    ///< `block_rows`, rounded up to what the waves hold.
    u64 step_keys = 0;     ///< That the waves take in one step between them.
    u64 step_vectors = 0;  ///< That a thread copies in a step.
    u64 sum_registers = 0; ///< For one tile of rows.
    u64 query_registers = 0;
    u64 registers = 0;   ///< An estimate, for a thread.
    u64 held_depths = 0; ///< For `wgmma`: the columns of q that stay in registers, over 16.
    kernels::AttentionMemory memory{};
    u64 state_bytes = 0;
    u64 shared_bytes = 0;
};

inline u64 rows_per_kv_head(const Problem& problem) { return problem.tokens() * problem.group(); }

/// Whether a wave can hold whole rows, and stage keys and values apart.
inline bool may_stage_per_wave(const Problem& problem) {
    return !problem.latent && std::max(problem.head_dim, problem.value_dim()) <= 256;
}

/// The bytes that a key takes in shared memory.
u64 staged_key_bytes(const Problem& problem);

BlockShape shape_of(const Problem& problem, const Device& device, const Schedule& schedule);

} // namespace splitplan::attention
