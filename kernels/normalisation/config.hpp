#pragma once

// What the planner tells a normalisation's kernels, beside the sizes of kernels/reduce/config.hpp. A row is the
// elements that are normalised together, and `outputs` counts rows.
//
//   Rule             what is computed; see rules.hpp
//   Kept, Reduced    `Axes` in the order of the shape, whose results are offsets in the output
//   across           whether a vector holds one element of `width` neighbouring rows, or `width` elements of one
//   lanes, side      threads that share a row, and threads side by side between one of them and the next
//   unroll           vectors of a batch, which a thread holds in registers
//   batches          that a lane needs for a chunk
//   parked           batches, from the first, that wait in shared memory between the passes, at `parking_offset` bytes
//   turns            sets of rows that a tile has: a thread group takes one row of each, or `width` if `across`
//   merge_lanes      lanes that share the reading of a split row's states; the others repeat what these do
//   notes_offset     of the `ExchangeNotes` in shared memory, in bytes
//   staged_vectors   of a tile of short rows, that each thread copies to shared memory and back
//   joined           positions that count as one, where a matrix's columns are normalised and its lines are no whole
//                    vectors. All sizes are then those of a matrix with lines `joined` times as long, in which each
//                    column appears that often. `remainder` elements follow its last line.
//   aligned          whether every vector is aligned if the buffers are
//   skewed           whether a row that is not aligned is cut into vectors where its output is

#include "kernels/reduce/config.hpp"

namespace splitplan::kernels {

template <class Rule>
struct NormalisationBuffers {
    using Element = typename Rule::Element;

    const Element* inputs[1 + Rule::factors]; ///< The input, the weight, the bias.
    Element* output;
    u8* workspace;
};

template <class Rule, bool Variable>
struct NormalisationParameters : NormalisationBuffers<Rule>, LiveSizes<Variable> {};

template <class Config>
using RowParameters = NormalisationParameters<typename Config::Rule, is_variable<Config>>;

/// The rows that a block takes side by side.
template <class Config>
inline constexpr u32 rows_per_turn = Config::block / Config::lanes * (Config::across ? Config::width : 1);

/// What the threads of a block tell each other while they exchange states with other blocks.
struct ExchangeNotes {
    u32 ticket;
    u32 gave_up;
};

/// The most elements of a skewed chunk that lie in no vector. A shifted load of halves reads two beyond its own.
SPLITPLAN_FN constexpr u64 most_skewed_edges(u64 width) { return 2 * (width - 1) + (width == 8 ? 2 : 0); }

} // namespace splitplan::kernels
