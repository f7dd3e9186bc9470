#pragma once

// For outputs with few elements each. A block copies a contiguous tile of `Config::pitch` elements to shared memory in
// full vectors, whatever the length and alignment of the rows in it, and reduces the outputs from there.

#include "kernels/reduce/finish.hpp"
#include "kernels/reduce/staged_tile.hpp"
#include "kernels/reduce/vector_folder.hpp"

namespace splitplan::kernels {

template <class Config>
struct ReduceShortRows {
    using Parameters = ReduceParameters<Config>;
    using Reduction = typename Config::Reduction;
    using Input = typename Reduction::Input;
    using State = typename Reduction::State;
    using Index = typename Config::Index;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        WorkRange<Index> work;
        if (!find_live_work<Config, BlockOrder::tiles_fastest>(parameters, work)) {
            return;
        }
        stage_tile<Config, false>(parameters.input, work.tile * Config::pitch, live_span<Config>(parameters),
                                  SharedLayout<Config>::template rest<Input>());
        block_barrier();

        const Index first_output = work.tile * Config::tile_outputs;
        merge_each<Config, Config::lanes, Config::tile_outputs>(
            outputs_from<Config, Config::tile_outputs>(parameters, first_output),
            [](u32 output, u32 lane) { return fold(output, lane); },
            [&](u32 output, State state) { write_result(parameters, first_output + output, state); });
    }

private:
    // A tile starts where the outermost kept axis steps, so its outputs lie as those of the first tile do.
    static SPLITPLAN_FN State fold(u32 output, u32 lane) {
        constexpr u32 width = Config::width;
        constexpr u32 step = Config::lanes * width;
        constexpr auto length = static_cast<u32>(Config::length);
        const Input* const row = SharedLayout<Config>::template rest<Input>() + Config::Kept::locate(output).input;
        VectorFolder<Reduction, width> folder;
        const auto add = [&](u32 position) {
            folder.add(Vector<Input, width>::at(row + Config::Reduced::locate(position).input), Index{position});
        };
        repeat<length / step, 16>([&](u32 turn) { add(turn * step + lane * width); });
        if (lane * width < length % step) {
            add(length - length % step + lane * width);
        }
        return folder.state();
    }
};

} // namespace splitplan::kernels
