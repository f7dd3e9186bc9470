#pragma once

// From one state a block and output to the results. Partials are laid out [output][split] and merged in a fixed order.

#include "splitplan/kernels/core/team.hpp"
#include "splitplan/kernels/reduce/arg_reductions.hpp"
#include "splitplan/kernels/reduce/config.hpp"
#include "splitplan/kernels/reduce/partials.hpp"
#include "splitplan/kernels/reduce/reductions.hpp"

namespace splitplan::kernels {

template <class Config>
SPLITPLAN_FN auto partials_of(const ReduceParameters<Config>& parameters) {
    using State = typename Config::Reduction::State;
    using Partials = Conditional<Config::finish == Finish::single_launch, FlaggedPartials<State>, PlainPartials<State>>;
    return Partials{parameters.workspace + Config::partials_offset};
}

template <class Config, class Index, class State>
SPLITPLAN_FN void write_result(const ReduceParameters<Config>& parameters, Index output, State state) {
    parameters.output[Config::Kept::locate(output).result] = Config::Reduction::finish(state, Config::length);
}

/// One lane's part of an output's splits. Lanes take turns, which coalesces, unless the order of the splits matters.
template <class Config, class Index>
SPLITPLAN_FN auto merge_lane_splits(const ReduceParameters<Config>& parameters, Index output, u32 lane) {
    using Reduction = typename Config::Reduction;
    using State = typename Reduction::State;
    constexpr Index per_lane = divide_up<Index>(Config::splits, Config::merge_lanes);

    constexpr Index batches = divide_up<Index>(per_lane, partials_in_flight(sizeof(State)));
    constexpr auto in_flight = static_cast<u32>(divide_up(per_lane, batches));
    constexpr u32 step = Reduction::commutative ? Config::merge_lanes : 1;
    const Index begin = output * Config::splits + (Reduction::commutative ? lane : lane * per_lane);
    const Index end = lesser<Index>(begin + per_lane * step, (output + 1) * Config::splits);

    State state = Reduction::identity();
    SPLITPLAN_UNROLL_BY(1)
    for (Index batch = 0; batch < batches; ++batch) {
        const Index first = begin + batch * in_flight * step;
        State partials[in_flight];
        partials_of(parameters).template collect<step>(first, end, partials);
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < in_flight; ++at) {
            if (first + at * step < end) {
                state = batches == 1 && at == 0 ? partials[at] : Reduction::merge(state, partials[at]);
            }
        }
    }
    return state;
}

template <u32 Most, class Config, class Index>
SPLITPLAN_FN void merge_splits(const ReduceParameters<Config>& parameters, Index first_output, u32 count) {
    using State = typename Config::Reduction::State;
    merge_each<Config, Config::merge_lanes, Most>(
        count, [&](u32 output, u32 lane) { return merge_lane_splits(parameters, first_output + output, lane); },
        [&](u32 output, State state) { write_result(parameters, first_output + output, state); });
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
                ticket_ = wrapping_increment(reinterpret_cast<u32*>(parameters.workspace) + share.tile, last_ticket);
            }
        } else if constexpr (Config::finish == Finish::second_launch) {
            release_next_launch();
        }
    }

    SPLITPLAN_FN void emit(Index output, State state) const {
        if constexpr (Config::finish == Finish::none) {
            write_result(parameters_, output, state);
        } else {
            partials_of(parameters_).publish(output * Config::splits + split_, state);
        }
    }

    /// The whole block calls this after its last `emit`, naming the tile's outputs.
    SPLITPLAN_FN void complete(Index first_output, u32 count) const {
        if constexpr (Config::finish == Finish::single_launch) {
            u32* const merges = SharedLayout<Config>::flag();
            if (thread_index().x == 0) {
                *merges = ticket_ == last_ticket;
            }
            block_barrier();
            if (*merges != 0) {
                merge_splits<Config::tile_outputs>(parameters_, first_output, count);
            }
        }
    }

private:
    static constexpr auto last_ticket = static_cast<u32>(Config::splits - 1);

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
        constexpr u32 teams = Config::block / Config::merge_lanes;
        const Index first_output = block_number<Index>(Config::grid_x, Config::grid_y) * teams;
        wait_for_previous_launch();
        if (first_output < Config::outputs) {
            merge_splits<teams>(parameters, first_output,
                                static_cast<u32>(clipped<teams, Config::outputs>(first_output)));
        }
    }
};

} // namespace splitplan::kernels
