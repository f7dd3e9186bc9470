#pragma once

// What the planner tells the gemm kernels. It is all in the `Config` template argument. Sizes count elements.
//
//   Element, Output          the types of x and of y
//   Index                    u32 if every position and slot is below 2^31, else u64
//   m, n, k
//   variable_batch           whether a call may have fewer tokens than m
//   format, Stored, packed   a `WeightFormat`; the type of w's elements, and the weights in each
//   Scale, weight_scale      the type of the scales; the bits of an f32 factor on all weights
//   group_size, group_rows   the weights of a row (0 for all), and the rows, that share a scale
//   experts, top_k           0 and 1 for a product with one matrix
//   x_per_expert             whether x has a row for each choice of a token
//   blocks, routing_offset   with experts: those of the grid, and where the `RoutingLayout` lies in shared memory
//   tile_m, tile_n           the outputs that a block works on; at most m and n
//   line                     a `TileLine`
//   across_tiles             whether a block's work range may run from one tile into the next
//   on_demand                whether a block with experts draws its next work range from a counter
//   most_segments, finish    that a tile's K is cut into
//   wave, block, matrix      threads, and a `MatrixUnit`
//   resident_blocks          that the plan counts on a compute unit to hold
//   direct                   whether thread groups load their own operands, or the block stages them
//   thread_group_m, _n       the part of a tile that one thread group adds up; it is a wave, or see `LaneSums`
//   parts_m, slices          thread groups along m; thread groups that share a part, taking turns at K
//   quads                    see `LaneSums`
//   passes                   in which a direct thread group takes its rows of w
//   staggered                whether half of the waves start the next copies after a step, and not before
//   fold                     runs of K that a matrix unit takes as if they were rows; see `MatrixSums`
//   step, stages, unroll     K that the block takes at once; steps that shared memory holds, and that are in flight
//   layer_lanes              threads that add up the layers of a sum, of which each slice leaves `fold`
//   aligned, piece           whether every segment of every row starts on a piece of 16, 8 or 4 bytes, if x and w do
//   on_lines                 whether they then start on cache lines
//   width, merge_lanes       outputs that a thread finishes at once, and threads that merge their segments
//   partials_offset          in the workspace, in bytes

#include "kernels/core/finish.hpp"
#include "kernels/core/work_line.hpp"

namespace splitplan::kernels {

enum class WeightFormat : u8 { none, fp8, int8, fp8_block, int4, mxfp4, nvfp4 };

template <class Config>
inline constexpr bool is_quantised = Config::format != WeightFormat::none;

/// The bytes of a row of w that a thread group takes in one turn, unless it is folded more than twofold.
inline constexpr u32 k_tile_bytes = 128;

/// The bytes of a row that a matrix unit takes with one vector in each lane. Of staged quantised weights, which take
/// longer, that is a turn.
inline constexpr u32 run_bytes = 64;

/// The lanes of a thread group that has no matrix unit: one for each vector of a K-tile.
inline constexpr u32 fma_lanes = k_tile_bytes / 16;

/// Positions `[begin, begin + size)` of one tile's K.
template <class Index>
struct Segment {
    Index tile, begin, size;
    Index number, count; ///< Among the tile's segments.
};

/// Every tile takes `pitch` positions of the line: its K, then padding. All is constant, so nothing needs a search.
template <class Index>
struct TileLine : WorkLine<Index> {
    Index k;

    [[nodiscard]] SPLITPLAN_FN constexpr LineItem<Index> item(Index tile, Index size) const {
        return {tile, tile * this->pitch, {0, size}};
    }

    /// A work range that holds only padding counts too.
    [[nodiscard]] SPLITPLAN_FN constexpr Index tile_segments(Index tile) const {
        return this->pitch % this->chunk == 0 ? this->pitch / this->chunk : this->segments(item(tile, this->pitch));
    }

    /// The work range must reach into the tile.
    [[nodiscard]] SPLITPLAN_FN constexpr Segment<Index> tile_segment(Index tile, Index work_range) const {
        const Interval<Index> part = this->segment(item(tile, k), work_range);
        return {tile, part.begin, part.size(), work_range - this->first_range(item(tile, k)), tile_segments(tile)};
    }
};

/// That each thread of a block on NVIDIA can have.
SPLITPLAN_FN constexpr u64 most_lane_registers(u64 threads) { return (64U << 10) / threads / 8 * 8; }

/// Whether a block can be assembled with a `wgmma` that leaves each lane so many sums.
SPLITPLAN_FN constexpr bool has_group_registers(u64 threads, u64 sums) {
    return sums + 26 <= most_lane_registers(threads);
}

/// A staged row has room for one more vector, which an unaligned row reaches into.
inline constexpr u32 row_slack = 16;

/// The most rows of scales that a tile's rows of w can have.
SPLITPLAN_FN constexpr u32 scale_rows_of(u32 tile_n, u32 group_rows) { return divide_up(tile_n - 1, group_rows) + 1; }

/// A staged row of scales has room for one more word, and an odd number of words, which spreads rows over the banks.
SPLITPLAN_FN constexpr u32 scale_pitch(u32 step_bytes) { return step_bytes == 0 ? 0 : 4 * ((step_bytes / 4 + 1) | 1U); }

/// A step's part of one row of each tensor.
struct StepBytes {
    u32 w, x;
    u32 scales; ///< 0 unless they are read along with K.
};

/// A stage holds a step of the tile's rows of w, then of x, then of any scales. For `wgmma` w has room for a multiple
/// of 16 rows, and x of eight.
struct StageLayout {
    u32 w_rows, rows; ///< Of w, and of w and x.
    u32 scales_offset;
    u32 bytes;

    SPLITPLAN_FN constexpr StageLayout(u32 tile_m, u32 tile_n, u32 group_rows, StepBytes step, bool for_groups)
        : w_rows(round_up(tile_n, for_groups ? 16U : 1U)), rows(w_rows + round_up(tile_m, for_groups ? 8U : 1U)),
          scales_offset(w_rows * (step.w + row_slack) + (rows - w_rows) * (step.x + row_slack)),
          bytes(round_up(scales_offset + scale_rows_of(tile_n, group_rows) * scale_pitch(step.scales),
                         (for_groups ? 8U : 1U) * k_tile_bytes)) {}
};

/// Shared memory holds any stages, and later in their place the layers of sums, then one flag. A layer has room for
/// whole thread groups, so that a thread group stores its sums with no test.
struct SumsLayout {
    u32 pitch;
    u32 layer_floats;

    SPLITPLAN_FN constexpr SumsLayout(u32 tile_m, u32 tile_n, u32 thread_group_m, u32 thread_group_n, u32 layer_lanes)
        : pitch(odd_quads(round_up(tile_n, thread_group_n))),
          layer_floats(layer_lanes == 1 ? round_up(tile_m, thread_group_m) * pitch
                                        : odd_quads(round_up(tile_m, thread_group_m) * pitch)) {}

private:
    /// Spreads what lanes reach at once over the banks.
    static SPLITPLAN_FN constexpr u32 odd_quads(u32 floats) { return (divide_up(floats, 4U) | 1U) * 4; }
};

/// A *choice* is a place in `expert_ids`, and so a row of y. Choices of one expert make *bands* of up to `tile_m`. Ids
/// that name no expert count as one more. Offsets count bytes.
struct RoutingLayout {
    /// With a lone token, or few choices and no more tokens than a band holds, the choices need no sorting. Each may
    /// then start a band.
    bool is_sorted;
    u32 bands; ///< The most that there can be.

    u32 choices_offset; ///< After a word for each expert, and one for the end.
    u32 experts_offset; ///< Of the bands.
    u32 bytes;

    u32 unsorted_offset; ///< While the routing is made, from the start of shared memory: counts, then choices.
    u32 scratch_bytes;

    SPLITPLAN_FN constexpr RoutingLayout(u32 experts, u32 m, u32 top_k, u32 tile_m)
        : is_sorted(m > 1 && (m * top_k > 64 || m > tile_m)),
          bands(is_sorted ? lesser(m * top_k, (m * top_k + (experts + 1) * (tile_m - 1)) / tile_m) : m * top_k),
          choices_offset(4 * (experts + 2)), experts_offset(choices_offset + 2 * m * top_k),
          bytes(is_sorted ? experts_offset + 2 * bands : 0), unsorted_offset(4 * (experts + 1)),
          scratch_bytes(is_sorted ? unsorted_offset + 2 * m * top_k : 0) {}
};

template <class Config>
struct GemmParameters {
    // NOLINTBEGIN(*-redundant-typename): C++17 needs it.
    using Index = typename Config::Index;
    using Element = typename Config::Element;
    using Stored = typename Config::Stored;
    using Scale = typename Config::Scale;
    using Output = typename Config::Output;
    // NOLINTEND(*-redundant-typename)

    static constexpr u32 further_buffers = u32{is_quantised<Config>} + u32{Config::experts != 0};

    const Element* x;
    const Stored* w;
    Output* y;
    u8* further[further_buffers + 1 + u32{Config::variable_batch}]; ///< The workspace follows them, then any argument.

    [[nodiscard]] SPLITPLAN_FN const Scale* scales() const { return reinterpret_cast<const Scale*>(further[0]); }
    [[nodiscard]] SPLITPLAN_FN const u32* expert_ids() const {
        return reinterpret_cast<const u32*>(further[further_buffers - 1]);
    }
    [[nodiscard]] SPLITPLAN_FN u8* workspace() const { return further[further_buffers]; }

    /// Those that exist. The tiles are laid out for `m` all the same.
    [[nodiscard]] SPLITPLAN_FN Index tokens() const {
        if constexpr (Config::variable_batch) {
            return static_cast<Index>(reinterpret_cast<u64>(further[further_buffers + 1]));
        } else {
            return Config::m;
        }
    }
};

} // namespace splitplan::kernels
