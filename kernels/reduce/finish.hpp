#pragma once

// From one state a block and output to the results. Partials are laid out [output][split] and merged in split order.

#include "splitplan/kernels/core/team.hpp"
#include "splitplan/kernels/reduce/arg_reductions.hpp"
#include "splitplan/kernels/reduce/parameters.hpp"
#include "splitplan/kernels/reduce/reductions.hpp"

namespace splitplan::kernels {

/// Partials for a second launch: plain states, ordered by the launch boundary.
template <class State>
struct PlainPartials {
    u8* memory;

    SPLITPLAN_FN void publish(u64 slot, State state) const { reinterpret_cast<State*>(memory)[slot] = state; }

    SPLITPLAN_FN void collect(u64 slot, u32 count, State (&states)[partials_in_flight]) const {
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < partials_in_flight; ++at) {
            if (at < count) {
                states[at] = reinterpret_cast<const State*>(memory)[slot + at];
            }
        }
    }
};

/// Partials within a launch. Each 32 bits of a state travel in one atomic 64-bit word beside a ready flag, so a
/// reader that sees the flag has the data and no fence is needed. The reader zeroes the words for the next call.
template <class State>
struct FlaggedPartials {
    static constexpr int words = word_count<State>;
    static constexpr u64 ready = u64{1} << 32;
    u8* memory;

    SPLITPLAN_FN void publish(u64 slot, State state) const {
        const auto payload = reinterpret_bits<Words<words>>(state);
        SPLITPLAN_UNROLL
        for (int word = 0; word < words; ++word) {
            store_relaxed(reinterpret_cast<u64*>(memory) + slot * words + word, ready | payload.at[word]);
        }
    }

    SPLITPLAN_FN void collect(u64 slot, u32 count, State (&states)[partials_in_flight]) const {
        u64* const first = reinterpret_cast<u64*>(memory) + slot * words;
        u64 seen[partials_in_flight * words];
        while (!poll(first, count * words, seen)) {
            wait_for_other_block();
        }
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < partials_in_flight; ++at) {
            Words<words> payload;
            SPLITPLAN_UNROLL
            for (int word = 0; word < words; ++word) {
                payload.at[word] = static_cast<u32>(seen[at * words + word]);
                if (at < count) {
                    store_relaxed(first + at * words + word, 0);
                }
            }
            states[at] = reinterpret_bits<State>(payload);
        }
    }

private:
    static SPLITPLAN_FN bool poll(const u64* first, u32 count, u64 (&seen)[partials_in_flight * words]) {
        u64 flags = ready;
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < partials_in_flight * words; ++at) {
            seen[at] = at < count ? load_relaxed(first + at) : ready;
        }
        SPLITPLAN_UNROLL
        for (const u64 word : seen) {
            flags &= word;
        }
        return flags != 0;
    }
};

template <class Config>
SPLITPLAN_FN auto partials_of(const ReduceParameters<Config>& parameters) {
    using State = typename Config::Reduction::State;
    using Partials = Conditional<Config::finish == Finish::single_launch, FlaggedPartials<State>, PlainPartials<State>>;
    return Partials{parameters.workspace + parameters.extents.partials_offset};
}

template <class Config, class Index, class State>
SPLITPLAN_FN void write_result(const ReduceParameters<Config>& parameters, Index output, State state) {
    parameters.output[parameters.locate_output(output).result] =
        Config::Reduction::finish(state, parameters.extents.length);
}

/// Merges the splits of `count` outputs. Each lane takes a contiguous range of them, which keeps their order.
template <class Config, class Index>
SPLITPLAN_FN void merge_splits(const ReduceParameters<Config>& parameters, Index first_output, u32 count) {
    using Reduction = typename Config::Reduction;
    using State = typename Reduction::State;
    const Index splits = parameters.extents.splits;
    const Index per_lane = (splits + Config::merge_lanes - 1) / Config::merge_lanes;

    const auto gather = [&](u32 output, u32 lane) {
        State state = Reduction::identity();
        const Index end = lesser<Index>((lane + 1) * per_lane, splits);
        SPLITPLAN_UNROLL_BY(1)
        for (Index split = lane * per_lane; split < end; split += partials_in_flight) {
            const auto batch = static_cast<u32>(lesser<Index>(end - split, partials_in_flight));
            State partials[partials_in_flight];
            partials_of(parameters).collect((first_output + output) * splits + split, batch, partials);
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < partials_in_flight; ++at) {
                state = at < batch ? Reduction::merge(state, partials[at]) : state;
            }
        }
        return state;
    };
    merge_each<Config, Config::merge_lanes>(
        count, gather, [&](u32 output, State state) { write_result(parameters, first_output + output, state); });
}

/// Takes a block's states. Construct it before the block reads its input.
///
/// In a single launch each block draws a ticket as it starts, and the one that draws its tile's last ticket merges.
/// That cannot hang, whatever the order of blocks and whatever else the GPU runs: the blocks that it waits for have
/// drawn their tickets, so they are resident, and they publish without waiting for any other block.
template <class Config>
class Finisher {
public:
    using Index = typename Config::Index;
    using State = typename Config::Reduction::State;

    SPLITPLAN_FN Finisher(const ReduceParameters<Config>& parameters, const Share<Index>& share)
        : parameters_(parameters), split_(share.split) {
        if constexpr (Config::finish == Finish::single_launch) {
            if (thread_index().x == 0) {
                ticket_ = wrapping_increment(reinterpret_cast<u32*>(parameters.workspace) + share.tile, last_ticket());
            }
        } else if constexpr (Config::finish == Finish::second_launch) {
            release_next_launch();
        }
    }

    SPLITPLAN_FN void emit(Index output, State state) const {
        if constexpr (Config::finish == Finish::none) {
            write_result(parameters_, output, state);
        } else {
            partials_of(parameters_).publish(output * parameters_.extents.splits + split_, state);
        }
    }

    /// The whole block calls this after its last `emit`, naming the tile's outputs.
    SPLITPLAN_FN void complete(Index first_output, u32 count) const {
        if constexpr (Config::finish == Finish::single_launch) {
            u32* const merges = SharedLayout<Config>::flag();
            if (thread_index().x == 0) {
                *merges = ticket_ == last_ticket();
            }
            block_barrier();
            if (*merges != 0) {
                merge_splits(parameters_, first_output, count);
            }
        }
    }

private:
    [[nodiscard]] SPLITPLAN_FN u32 last_ticket() const { return static_cast<u32>(parameters_.extents.splits - 1); }

    const ReduceParameters<Config>& parameters_;
    Index split_;
    u32 ticket_ = 0;
};

/// The second launch: the merge, spread over the outputs.
template <class Config>
struct MergeSplits {
    using Parameters = ReduceParameters<Config>;
    using Index = typename Config::Index;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        constexpr Index teams = Config::block / Config::merge_lanes;
        const Extents<Index>& extents = parameters.extents;
        const Index first_output = block_number(extents.grid_x, extents.grid_y) * teams;
        wait_for_previous_launch();
        if (first_output < extents.outputs) {
            merge_splits(parameters, first_output, static_cast<u32>(lesser(teams, extents.outputs - first_output)));
        }
    }
};

} // namespace splitplan::kernels
