#pragma once

// What a split and a schedule come to: tiles, thread groups, stages, blocks and the merge.

#include "lib/ops/gemm/setting.hpp"
#include "lib/plan/partials.hpp"

namespace splitplan::gemm {

inline constexpr u64 usual_block_size = 256;
inline constexpr u64 merge_block_size = 128;
inline constexpr u64 widest_state = 4;    ///< The most outputs that a thread finishes at once.
inline constexpr u64 sector_outputs = 16; ///< Halves in the least part of a cache line that is written at once.
inline constexpr u64 partials_per_lane = kernels::partials_in_flight(sizeof(float)); ///< That it reads at once.

inline constexpr u64 unit_schedulers = 4;
inline constexpr u64 most_lane_rows = 8;  ///< Of x, for a thread group with no matrix unit.
inline constexpr u64 group_threads = 128; ///< That take part in a `wgmma`.
inline constexpr u64 group_rows = 64;     ///< That they take of x.
inline constexpr u64 max_group_columns = 256;
inline constexpr u64 max_group_tile_m = 256;

// Past these a kernel would be slow to compile, or would not fit its registers.
inline constexpr u64 max_tile_rows = 512;
inline constexpr u64 max_unroll = 8;
inline constexpr u64 max_passes = 4;
inline constexpr u64 max_copies_per_step = 24;
inline constexpr u64 max_pieces_per_step = 32; ///< Where a copy is less than a vector.
inline constexpr u64 max_sums_per_lane = 64;   ///< Unless `wgmma` holds them.

struct Tiling : TileGrid {
    kernels::TileLine<kernels::u64> line{};
    u64 most_segments = 1; ///< That one tile's K can be cut into.
    u64 work_ranges = 0;   ///< One for each block; but with experts the most that the blocks can have to share.
    u64 piece = 0;         ///< See `Setting::piece_of`.
    bool on_lines = false;
    bool on_demand = false; ///< Whether blocks draw their further work ranges from a counter, and not in a fixed order.

    u64 thread_group_m = 0;
    u64 thread_group_n = 0;
    u64 parts_m = 0;
    u64 fold = 1;
    u64 layer_lanes = 1;
    u64 step_loads = 0;  ///< Vectors that a lane takes in one turn at K.
    u64 scale_loads = 0; ///< And scales.
    u64 sums = 0;        ///< That a lane holds at once.
    u64 unroll = 0;      ///< The schedule's, or fewer where there are no more steps or stages.
    u64 stages = 0;
    bool staggered = false;
    u64 routing_offset = 0; ///< In shared memory.
    u64 merge_routing_offset = 0;

    u64 width = 1;
    u64 states = 0; ///< A tile, of `width` outputs each.

    [[nodiscard]] bool is_aligned() const { return piece != 0; }
};

Tiling tile(const Setting& setting, const Split& split, const Schedule& schedule);

/// The positions that a tile takes on the line under `Sharing::across_tiles`.
inline u64 shared_pitch(const Setting& setting) {
    return ceil_multiple(std::max<u64>(setting.problem.k, 1), setting.k_tile);
}

} // namespace splitplan::gemm
