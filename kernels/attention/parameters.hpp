#pragma once

// What the planner passes to the attention kernels. A row of q or of the output is one head of one token.
//
// Each kernel also takes a `Config` that names
//   Element, Cache, Operand      the types of q and the output, of K and V, and of what the multiplies take
//   heads, tokens, value_dim     the problem's sizes
//   wave, block                  threads
//   lengths, listed              a `Lengths`, and the room for them in the parameter
//   search_lanes, planned_starts as `LineSearch` has them
//   latent, paged, with_lse, with_sinks   the problem's options
// and for the first launch
//   head_dim, group, page_size, capped    more of the problem
//   q_spacing, k_spacing, v_spacing       each a `RowSpacing`
//   matrix, memory               a `MatrixUnit` and an `AttentionMemory`
//   block_rows, passes           the rows that a block takes, and the blocks that share a KV head's rows
//   query_rows                   `block_rows`, rounded up to what the waves hold
//   row_tiles, column_parts      the tiles of rows that a wave holds, and the waves that share their columns
//   unroll                       tiles of keys in a step
//   held_depths                  for `wgmma`, as `ScoreGroup` has them
//   across_sequences             whether a work range may hold several segments
//   in_laps                      whether a wave may get more than `most_unlapped_keys` of a segment
// and for the second
//   merge_lanes, merge_unroll    threads that merge four outputs, and segments that each has in flight
//   merges_by_cut                whether a merge job is a cut between work ranges, not a sequence: the fewer of the two

#include "kernels/core/work_line.hpp"

namespace splitplan::kernels {

/// The keys of one tile multiply.
inline constexpr u32 tile_keys = 16;

/// The sequences' live keys lie on a line. A block takes one of its work ranges for one KV head.
using KeyLine = WorkLine<u32, tile_keys>;
using KeyRange = Interval<u32>;
using Sequence = LineItem<u32>;

SPLITPLAN_FN constexpr u32 longest_aligned_chunk(u32 even_chunk, u32 gap) { return even_chunk + even_chunk / 32 + gap; }

/// The line for lengths on the device, which take `length` positions of `least`, the line with the least chunk.
///
/// A cut within a sequence costs a further segment and a merge. So where the `longest` is little above the mean, each
/// sequence takes whole work ranges, as many as there are for each.
SPLITPLAN_FN KeyLine fit_line(KeyLine least, u32 length, u32 longest, u32 batch, const Divisor<u32>& work_ranges,
                              const Divisor<u32>& ranges_each) {
    const u32 even = greater(least.chunk, least.even_chunk(length, work_ranges));
    const u32 whole =
        greater(least.chunk, round_up(ranges_each.divide(greater(longest, 1U) - 1).quotient + 1, tile_keys));
    const bool aligns = batch > 1 && batch <= work_ranges.value && whole <= longest_aligned_chunk(even, least.gap);
    return {aligns ? whole * ranges_each.value : 0, least.gap, aligns ? whole : even};
}

struct KeyLimits {
    u32 capacity;
    u32 window; ///< The keys that a sequence's tokens see between them.

    [[nodiscard]] SPLITPLAN_FN KeyRange live_keys(i32 length) const {
        const u32 end = lesser(static_cast<u32>(greater(length, 0)), capacity);
        return {end - lesser(end, window), end};
    }
};

/// Where the live lengths are. `compiled` is for more of them than a parameter holds: `Config::planned_lengths()`.
enum class Lengths : u8 { uniform, listed, compiled, device };

/// Head sizes are multiples of this, so that a lane's load is never cut short.
inline constexpr int strip_width = 8;

/// The workspace keeps this many times four sums together: a cache line.
inline constexpr u32 run_quads = 8;

/// A wave that may get more keys than the first of these sums them in laps of the second, and then sums the laps.
inline constexpr u32 most_unlapped_keys = 4096;
inline constexpr u32 lap_keys = 1024;

/// Row `r` of a sequence's tensor starts `r * stride + r / run * gap` bytes after its origin, modulo 2^64. A run is a
/// page of the cache, or the heads of one token.
struct RowSpacing {
    u64 stride, gap;
    u32 run;
    bool aligned; ///< Whether every row is whole vectors if the tensor starts at one.
};

/// In bytes. Pages belong to no sequence.
struct OriginStrides {
    u64 sequence, kv_head;
};

struct AttentionExtents {
    OriginStrides k_origins, v_origins, q_origins;
    u64 table_width;
    u64 row_stats_offset; ///< In the workspace, in bytes.
    Divisor<u32> batch;
    u32 head_start_keys;                                        ///< That each block prefetches before it knows its own.
    u32 query_start_bytes, table_start_bytes, pool_start_bytes; ///< That the blocks prefetch between them.
    KeyLimits limits;
    u32 token_window;
    KeyLine line; ///< With device lengths and no pitch, `chunk` is the least that the kernel may choose.
    Divisor<u32> pitch, work_ranges;
    Divisor<u32> ranges_each; ///< The work ranges over the batch, rounded down, but at least one.
    u32 pages;
    u32 scale, cap;  ///< The bits of two floats: a base-2 score is `dot * scale`, or `cap * tanh(dot * scale)`.
    u32 value_scale; ///< The bits of a float.

    u32 slots;               ///< For partial results. A segment takes the one that has its work range's number,
    u32 first_segment_slots; ///< plus this if it is its sequence's first, since the work range may hold another
                             ///< segment.
    Divisor<u32> job_blocks;
    u32 merge_jobs, jobs_at_once;
    u32 unused; ///< Padding would not be set.
};

template <class Config>
struct AttentionParameters {
    static constexpr int output_at = Config::latent ? 2 : 3;
    static constexpr int table_at = output_at + (Config::lengths == Lengths::device ? 2 : 1);
    static constexpr int lse_at = table_at + (Config::paged ? 1 : 0);
    static constexpr int sinks_at = lse_at + (Config::with_lse ? 1 : 0);
    static constexpr int workspace_at = sinks_at + (Config::with_sinks ? 1 : 0);

    u8* buffers[workspace_at + 1];
    AttentionExtents extents;
    i32 listed_lengths[Config::listed];
    /// Where each lane's run of sequences starts on the line, if the planner says.
    u32 lane_starts[Config::planned_starts ? Config::wave : 1];

    [[nodiscard]] SPLITPLAN_FN u8* output() const { return buffers[output_at]; }
    [[nodiscard]] SPLITPLAN_FN const i32* block_table() const {
        return reinterpret_cast<const i32*>(buffers[table_at]);
    }
    [[nodiscard]] SPLITPLAN_FN f32* lse() const { return reinterpret_cast<f32*>(buffers[lse_at]); }
    [[nodiscard]] SPLITPLAN_FN const f32* sinks() const { return reinterpret_cast<const f32*>(buffers[sinks_at]); }
    [[nodiscard]] SPLITPLAN_FN u8* workspace() const { return buffers[workspace_at]; }

    [[nodiscard]] SPLITPLAN_FN i32 length(u32 sequence) const {
        if constexpr (Config::lengths == Lengths::device) {
            return static_cast<i32>(load_word(reinterpret_cast<const i32*>(buffers[output_at + 1]) + sequence));
        } else if constexpr (Config::lengths == Lengths::compiled) {
            return Config::planned_lengths()[sequence];
        } else {
            return listed_lengths[Config::lengths == Lengths::listed ? sequence : 0];
        }
    }
};

} // namespace splitplan::kernels
