#pragma once

// What the planner passes to a reduction kernel. Sizes and strides count elements.
//
// Each kernel also takes a `Config` that names
//   Reduction, Index          what is computed; u32 if every size and position is below 2^31, else u64
//   wave, block               threads
//   kept_rank, reduced_rank   both at least 1
//   width, unroll             elements a packet, and packets that a thread has in flight
//   lanes, merge_lanes        threads that share an output: within a block's work, and when merging splits
//   finish                    a `Finish`

#include "splitplan/kernels/core/divisor.hpp"

namespace splitplan::kernels {

/// Who merges the splits of an output.
enum class Finish : u8 { none, single_launch, second_launch };

/// A thread that merges splits reads this many partials at once.
inline constexpr int partials_in_flight = 4;

/// The columns kernel leaves a gap after every 32 states in shared memory, to spread strided accesses over the banks.
SPLITPLAN_FN constexpr u32 skewed_slot(u32 slot) { return slot + slot / 32; }

template <class Index>
struct Axis {
    Divisor<Index> size;
    Index input_stride;
    Index result_stride; ///< In the output for a kept axis; in the reported position for a reduced one.
};

template <class Index>
struct Location {
    Index input, result;
};

/// Where the element numbered `flat` lies among `Rank` axes, the last fastest.
template <int Rank, class Index>
SPLITPLAN_FN Location<Index> locate(const Axis<Index>* axes, Index flat) {
    Location<Index> location{0, 0};
    SPLITPLAN_UNROLL
    for (int axis = Rank - 1; axis > 0; --axis) {
        const auto parts = axes[axis].size.divide(flat);
        location.input += parts.remainder * axes[axis].input_stride;
        location.result += parts.remainder * axes[axis].result_stride;
        flat = parts.quotient;
    }
    return {location.input + flat * axes[0].input_stride, location.result + flat * axes[0].result_stride};
}

/// A tile is the outputs that one block works on; a tile and a split make a block.
template <class Index>
struct Extents {
    Index outputs, length, chunk, splits;
    Index span; ///< From the input's first element to one past its last.
    Index tile_outputs;
    Index blocks, grid_x, grid_y;
    Divisor<Index> fastest; ///< Of splits and tiles, the count of the one that changes from block to block.
    Index partials_offset;  ///< In the workspace, in bytes.

    /// rows: packets set aside for each contiguous run. short_rows: elements a tile. columns: elements a tile's row.
    Divisor<Index> pitch;

    // The columns kernel only. Tiles do not cross from one line of outputs to the next.
    Index rows_per_pass, line_outputs;
    Index row_span;  ///< From the start of the last row to the tensor's end.
    Index safe_rows; ///< The leading rows, in which no packet can reach the tensor's end.
    Divisor<Index> line_tiles;
    Divisor<Index> group; ///< Neighbouring elements that belong to one output.
};

template <class Config>
struct ReduceParameters {
    using Index = typename Config::Index;

    const typename Config::Reduction::Input* input;
    typename Config::Reduction::Output* output;
    u8* workspace;
    Extents<Index> extents;
    Axis<Index> kept[Config::kept_rank];
    Axis<Index> reduced[Config::reduced_rank];

    [[nodiscard]] SPLITPLAN_FN Location<Index> locate_output(Index number) const {
        return locate<Config::kept_rank>(kept, number);
    }

    [[nodiscard]] SPLITPLAN_FN Location<Index> locate_position(Index position) const {
        return locate<Config::reduced_rank>(reduced, position);
    }
};

/// One block's share: positions `[begin, end)` of a tile. It is empty where padding fills a whole chunk.
template <class Index>
struct Share {
    Index tile, split, begin, end;
};

enum class BlockOrder : u8 { splits_fastest, tiles_fastest };

/// False for the spare blocks that round a grid up to a box.
template <class Config, BlockOrder Order, class Index>
SPLITPLAN_FN bool find_share(const Extents<Index>& extents, Share<Index>& share) {
    const Index block = block_number(extents.grid_x, extents.grid_y);
    if constexpr (Config::finish == Finish::none) {
        share = {block, 0, 0, extents.length};
    } else {
        const auto parts = extents.fastest.divide(block);
        share.tile = Order == BlockOrder::splits_fastest ? parts.quotient : parts.remainder;
        share.split = Order == BlockOrder::splits_fastest ? parts.remainder : parts.quotient;
        share.begin = lesser(share.split * extents.chunk, extents.length);
        share.end = lesser(share.begin + extents.chunk, extents.length);
    }
    return sizeof(Index) == 4 || block < extents.blocks;
}

} // namespace splitplan::kernels
