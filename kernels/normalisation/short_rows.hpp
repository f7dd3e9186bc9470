#pragma once

// For short rows of a dense tensor. A block copies a contiguous tile of `Config::pitch` elements to shared memory,
// normalises its rows there in place, and copies it out, so memory moves in full vectors whatever the rows' length.

#include "kernels/normalisation/row_passes.hpp"
#include "kernels/reduce/staged_tile.hpp"

namespace splitplan::kernels {

template <class Config>
struct NormaliseShortRows {
    using Parameters = RowParameters<Config>;
    using Element = typename Parameters::Element;
    using Index = typename Config::Index;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        WorkRange<Index> work;
        if (!find_live_work<Config, BlockOrder::tiles_fastest>(parameters, work)) {
            return;
        }
        auto* const tile = reinterpret_cast<Element*>(shared_memory());
        const Index offset = work.tile * Config::pitch;
        const Index span = live_span<Config>(parameters);
        stage_tile<Staging, true>(parameters.inputs[0], offset, span, tile);
        block_barrier();

        // A tile starts where the outermost kept axis steps, so its rows lie as those of the first tile do.
        const Index rows = outputs_from<Config, Config::tile_outputs>(parameters, work.tile * Config::tile_outputs);
        repeat<Config::turns, greater(16 / (Config::unroll * Config::width), 1)>([&](u32 turn) {
            RowPasses<Config, VectorAccess::staged> passes(parameters.inputs,
                                                           {tile, tile, turn * rows_per_turn<Config>, rows}, work);
            passes.request_factors();
            passes.request_first_batch();
            passes.measure_and_write();
        });
        block_barrier();
        copy_out(tile, parameters.output + offset, tile_elements<Config>(offset, span));
    }

private:
    struct Staging : Config {
        static constexpr int unroll = Config::staged_vectors;
    };

    static SPLITPLAN_FN void copy_out(const Element* tile, Element* output, u32 elements) {
        constexpr u32 width = vector_width<Element>;
        const u32 vectors = misalignment(output) == 0 ? elements / width : 0;
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Config::staged_vectors; ++at) {
            if (const u32 vector = at * Config::block + thread_index().x; vector < vectors) {
                reinterpret_cast<FullVector<Element>*>(output)[vector] = FullVector<Element>::at(tile + vector * width);
            }
        }
        SPLITPLAN_UNROLL_BY(1)
        for (u32 single = vectors * width + thread_index().x; single < elements; single += Config::block) {
            output[single] = tile[single];
        }
    }
};

} // namespace splitplan::kernels
