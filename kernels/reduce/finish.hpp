#pragma once

// From one state a block and output to the results. Partials are laid out [output][split] and merged in a fixed order.

#include "kernels/reduce/arg_reductions.hpp"
#include "kernels/reduce/config.hpp"
#include "kernels/reduce/reductions.hpp"

namespace splitplan::kernels {

template <class Config>
SPLITPLAN_FN PartialsOf<Config> partials_of(const ReduceParameters<Config>& parameters) {
    return {parameters.workspace + Config::partials_offset};
}

template <class Config, class Index, class State>
SPLITPLAN_FN void write_result(const ReduceParameters<Config>& parameters, Index output, State state) {
    parameters.output[Config::Kept::locate(output).result] = Config::Reduction::finish(state, Config::length);
}

/// The job of merging the splits of `count` outputs.
template <class Config>
struct OutputMerge {
    using Parameters = ReduceParameters<Config>;
    using Index = typename Config::Index;
    using State = typename Config::Reduction::State;

    static constexpr Index segments = Config::splits;
    static constexpr Index most_segments = segments;
    static constexpr u32 stride = 1;
    static constexpr u32 in_flight = partials_in_flight(sizeof(State));

    const Parameters& parameters;
    Index first;
    u32 count;

    template <u32 Each>
    static SPLITPLAN_FN OutputMerge of_block(const Parameters& parameters) {
        const Index first = block_number<Index>(Config::grid_x, Config::grid_y) * Each;
        return {parameters, first, outputs_from<Config, Each>(parameters, first)};
    }

    [[nodiscard]] SPLITPLAN_FN bool has_work() const { return first < live_outputs<Config>(parameters); }
    [[nodiscard]] SPLITPLAN_FN PartialsOf<Config> partials() const { return partials_of(parameters); }
    [[nodiscard]] SPLITPLAN_FN Index slot(u32 output) const { return (first + output) * segments; }
    SPLITPLAN_FN void finish(u32 output, State state) const { write_result(parameters, first + output, state); }
};

template <class Config>
using MergeSplits = MergeLaunch<Config, OutputMerge<Config>>;

/// Takes a block's states. Construct it before the block reads its input.
template <class Config>
class Finisher {
public:
    using Index = typename Config::Index;
    using State = typename Config::Reduction::State;

    SPLITPLAN_FN Finisher(const ReduceParameters<Config>& parameters, const WorkRange<Index>& work)
        : parameters_(parameters), split_(work.split) {
        Strategy::start_block();
        strategy_.start_segment(parameters.workspace, work.tile, static_cast<u32>(Config::splits));
    }

    SPLITPLAN_FN void emit(Index output, State state) const {
        if constexpr (Strategy::has_partials) {
            partials_of(parameters_).publish(output * Config::splits + split_, state);
        } else {
            write_result(parameters_, output, state);
        }
    }

    /// The whole block calls this after its last `emit`, naming the tile's outputs.
    SPLITPLAN_FN void complete(Index first_output, u32 count) const {
        if constexpr (Strategy::merges_in_launch) {
            if (strategy_.is_merger(SharedLayout<Config>::flag())) {
                merge_partials<Config, Config::tile_outputs>(OutputMerge<Config>{parameters_, first_output, count});
            }
        }
    }

private:
    using Strategy = FinishStrategy<Config::finish>;

    const ReduceParameters<Config>& parameters_;
    Index split_;
    Strategy strategy_;
};

} // namespace splitplan::kernels
