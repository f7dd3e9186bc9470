#pragma once

#include "kernels/reduce/finish.hpp"

namespace splitplan::kernels {

/// Gives each output of the tile a thread group, which reads it with `Reader::fold(row, work, lane)`.
template <class Config, class Reader>
SPLITPLAN_FN void reduce_by_thread_groups(const ReduceParameters<Config>& parameters) {
    using Index = typename Config::Index;
    using Reduction = typename Config::Reduction;
    WorkRange<Index> work;
    if (!find_live_work<Config, BlockOrder::splits_fastest>(parameters, work)) {
        return;
    }
    const Finisher<Config> finisher(parameters, work);
    const Index first_output = work.tile * Config::tile_outputs;
    const auto count = outputs_from<Config, Config::tile_outputs>(parameters, first_output);
    merge_each<Config, Config::lanes, Config::tile_outputs>(
        count,
        [&](u32 output, u32 lane) {
            return Reader::fold(parameters.input + Config::Kept::locate(first_output + output).input, work, lane);
        },
        [&](u32 output, typename Reduction::State state) { finisher.emit(first_output + output, state); });
    finisher.complete(first_output, count);
}

} // namespace splitplan::kernels
