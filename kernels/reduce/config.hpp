#pragma once

// What the planner tells a reduction kernel. It is all in the `Config` template argument: a short reduction is bound
// by its chain of dependent instructions, and constants remove most of them. Sizes and strides count elements.
//
//   Reduction, Index       what is computed; u32 if every size and position is below 2^31, else u64
//   Kept, Reduced          `Axes`
//   Rows                   `Reduced` less its innermost axis if that is read as a contiguous `run` above 1
//   outputs, length, span  `span` reaches from the input's first element to one past its last
//   splits, chunk, finish
//   tile_outputs, tiles    a tile is the outputs that one block works on; a tile and a split make a block
//   wave, block, grid_x, grid_y
//   width, unroll          elements a vector, and vectors that a thread has in flight
//   lanes, merge_lanes     threads that share an output: within a block's work, and when merging splits
//   aligned                whether every vector is aligned if the input is
//   partials_offset        in the workspace, in bytes

#include "kernels/core/finish.hpp"
#include "kernels/reduce/live_sizes.hpp"

namespace splitplan::kernels {

/// The columns kernel leaves a gap after every 32 states in shared memory, to spread strided accesses over the banks.
/// A gap of one would turn a pitch of 31 into 32, the worst there is.
SPLITPLAN_FN constexpr u32 spread_slot(u32 slot, u64 pitch) { return slot + slot / 32 * (pitch % 31 == 0 ? 3 : 1); }
inline constexpr u32 most_spread_slots = 35; ///< That 32 states take.

/// `ResultStride` is in the output for a kept axis, and in the reported position for a reduced one.
template <u64 Size, u64 InputStride, u64 ResultStride>
struct Axis {};

template <class Index>
struct Location {
    Index input, result;
};

/// Outermost first. `locate` finds the entry numbered `flat`, counting the last axis fastest.
template <class... List>
struct Axes {
    static constexpr int rank = 0;
    static constexpr u64 count = 1;

    template <class Index>
    static SPLITPLAN_FN Location<Index> locate(Index /*flat*/) {
        return {0, 0};
    }
};

template <u64 Size, u64 InputStride, u64 ResultStride, class... Rest>
struct Axes<Axis<Size, InputStride, ResultStride>, Rest...> {
    static constexpr int rank = 1 + sizeof...(Rest);
    static constexpr u64 count = Size * Axes<Rest...>::count;

    template <class Index>
    static SPLITPLAN_FN Location<Index> locate(Index flat) {
        constexpr auto inner_count = static_cast<Index>(Axes<Rest...>::count);
        const Location<Index> inner = Axes<Rest...>::locate(flat % inner_count);
        const Index index = flat / inner_count;
        return {inner.input + index * static_cast<Index>(InputStride),
                inner.result + index * static_cast<Index>(ResultStride)};
    }
};

template <class Config>
struct ReduceBuffers {
    const typename Config::Reduction::Input* input;
    typename Config::Reduction::Output* output;
    u8* workspace;
};

template <class Config>
struct ReduceParameters : ReduceBuffers<Config>, LiveSizes<is_variable<Config>> {};

} // namespace splitplan::kernels
