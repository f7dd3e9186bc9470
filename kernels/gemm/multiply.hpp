#pragma once

#include "kernels/gemm/direct_mainloop.hpp"
#include "kernels/gemm/results.hpp"
#include "kernels/gemm/staged_mainloop.hpp"

namespace splitplan::kernels {

/// The first launch. A block takes the segments of its work range in turn, or with experts every so many work ranges.
/// Its thread groups split the tile and each step's K, a mainloop brings them their rows of x and w, and their sums
/// meet in shared memory unless they are whole already.
template <class Config>
class MultiplyTiles {
public:
    using Parameters = GemmParameters<Config>;
    using Index = typename Config::Index;
    static constexpr int resident_blocks = Config::resident_blocks;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        constexpr TileLine<Index> line = Config::line;
        const Index work_range = block_index().x;
        Strategy::start_block();
        const TilesOf<Config> tiles(parameters);
        if constexpr (Config::across_tiles) {
            const Index end = lesser(divide_up((work_range + 1) * line.chunk, line.pitch), tiles.count());
            SPLITPLAN_UNROLL_BY(1)
            for (Index tile = work_range * line.chunk / line.pitch; tile < end; ++tile) {
                take(parameters, tiles, line.tile_segment(tile, work_range));
                block_barrier(); // The next segment is staged over these sums.
            }
        } else if constexpr (Config::experts != 0) {
            take_in_turn(parameters, tiles, work_range);
        } else {
            take(parameters, tiles, only_segment(work_range));
        }
    }

private:
    using Strategy = FinishStrategy<Config::finish>;
    using Results = TileResults<Config>;
    using State = typename Results::State;

    static constexpr u32 layers = Config::slices * Config::fold;

    static constexpr bool stages_scale_words = has_groups<Config> && !Config::direct && has_async_copies;

    template <bool Aligned>
    static constexpr bool stores_own_sums = multiplies_in_groups<Config, Aligned> && !is_quantised<Config>;

    /// Where each tile is split by itself.
    static SPLITPLAN_FN Segment<Index> only_segment(Index work_range) {
        constexpr TileLine<Index> line = Config::line;
        Segment<Index> segment = line.tile_segment(0, work_range % Config::most_segments);
        segment.tile = work_range / Config::most_segments;
        return segment;
    }

    /// With `on_demand`, a block draws a ticket for each work range that it takes, which says where it goes next. So
    /// the counter is back at zero in the end.
    static SPLITPLAN_FN void take_in_turn(const Parameters& parameters, const TilesOf<Config>& tiles,
                                          Index work_range) {
        const Index end = tiles.count() * Config::most_segments;
        u32* const tickets = reinterpret_cast<u32*>(shared_memory() + Config::routing_offset) - 2;
        SPLITPLAN_UNROLL_BY(1)
        for (u32 turn = 0; work_range < end; ++turn) {
            u32 ticket = 0;
            if (Config::on_demand && thread_index().x == 0) {
                ticket = wrapping_increment(reinterpret_cast<u32*>(parameters.workspace()), static_cast<u32>(end - 1));
            }
            take(parameters, tiles, only_segment(work_range));
            if constexpr (Config::blocks == Config::most_work_ranges) {
                return;
            }
            if (Config::on_demand && thread_index().x == 0) {
                tickets[turn % 2] = ticket;
            }
            block_barrier(); // The next segment is staged over these sums.
            work_range = Config::blocks + (Config::on_demand ? tickets[turn % 2] : work_range);
        }
    }

    static SPLITPLAN_FN void take(const Parameters& parameters, const TilesOf<Config>& tiles,
                                  const Segment<Index>& segment) {
        const TilePlace<Config> place = tiles.place(segment.tile);
        const Results results(parameters, segment.tile, place);
        if (!place.has_products()) {
            if (Config::experts != 0 && segment.number == 0 && place.writes(0)) {
                results.write_zeros();
            }
            return;
        }
        Strategy strategy;
        if (segment.count > 1) {
            strategy.start_segment(parameters.workspace(), segment.tile, static_cast<u32>(segment.count));
        }
        const TileOperands<Config> operands(parameters, place, segment.begin);
        const u64 addresses = reinterpret_cast<u64>(parameters.x) | reinterpret_cast<u64>(parameters.w) |
                              (stages_scale_words ? reinterpret_cast<u64>(parameters.scales()) % 4 : 0);
        if (Config::aligned && is_aligned(addresses % Config::piece)) {
            add_up<Config::aligned>(operands, segment, results);
        } else {
            add_up<false>(operands, segment, results);
        }
        if constexpr (Strategy::merges_in_launch) {
            if (segment.count > 1 && strategy.is_merger(reinterpret_cast<u32*>(tile_sum_at<Config>(layers, 0, 0)))) {
                merge_partials<Config, Results::states>(TileMerge<Config>{results, segment.count});
            }
        }
    }

    template <bool Aligned>
    static SPLITPLAN_FN void add_up(const TileOperands<Config>& operands, const Segment<Index>& segment,
                                    const Results& results) {
        if constexpr (Config::direct) {
            DirectMainloop<Config, Aligned>::add_up(operands, segment.size);
        } else {
            typename StagedMainloop<Config, Aligned>::Sums sums(operands, 0);
            StagedMainloop<Config, Aligned>::add_up(operands, segment.size, sums);
            if constexpr (stores_own_sums<Aligned>) {
                results.deliver(segment, sums);
            } else {
                sums.hand_over();
            }
        }
        if constexpr (!stores_own_sums<Aligned>) {
            block_barrier();
            results.deliver(segment, Layers{});
        }
    }

    /// The sums in shared memory, each added up from its layers.
    struct Layers {
        template <class Put>
        static SPLITPLAN_FN void for_each(Put put) {
            const auto gather = [](u32 number, u32 lane) {
                const f32* const first = tile_sum_at<Config>(lane, Results::row_of(number), Results::column_of(number));
                State state = *reinterpret_cast<const State*>(first);
                SPLITPLAN_UNROLL
                for (u32 layer = Config::layer_lanes; layer < layers; layer += Config::layer_lanes) {
                    state = Config::Reduction::merge(
                        state, *reinterpret_cast<const State*>(first + layer * sums_layout<Config>.layer_floats));
                }
                return state;
            };
            merge_each<Config, Config::layer_lanes, Results::states>(
                Results::states, gather, [&](u32 number, const State& state) {
                    put(Results::row_of(number), Results::column_of(number), state);
                });
        }
    };
};

} // namespace splitplan::kernels
