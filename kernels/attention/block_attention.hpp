#pragma once

#include "kernels/attention/attend.hpp"
#include "kernels/attention/step_ring.hpp"
#include "kernels/attention/wave_tiles.hpp"

namespace splitplan::kernels {

/// The mainloop for more rows, or wider ones, than a wave can hold. All waves read the same staged step, and each
/// holds some columns of some rows.
template <class Config>
class BlockAttention {
public:
    static constexpr int layers = 1;

    static SPLITPLAN_FN f32* states(u32 /*layer*/) { return reinterpret_cast<f32*>(shared_memory()); }

    SPLITPLAN_FN BlockAttention(const AttentionParameters<Config>& parameters, const AttentionTask& task)
        : parameters_(parameters), task_(task) {}

    SPLITPLAN_FN void attend() {
        if (task_.keys.size() != 0) {
            Ring ring(parameters_, task_);
            ring.await_queries();
            block_barrier();
            tiles_.read_queries();
            SPLITPLAN_UNROLL_BY(1)
            for (u32 key = task_.keys.begin; key < task_.keys.end; key += Cursor::step_keys) {
                u8* const step = ring.await_step();
                block_barrier();
                ring.refill();
                take_step(typename Cursor::Keys(step), typename Cursor::Values(step + Cursor::values_offset), key);
            }
            block_barrier();
        }
        tiles_.store(states(0));
    }

private:
    using Cursor = CacheCursor<Config, Config::block>;
    using Tiles = WaveTiles<Config, StagedQueries<Config, Config::block>>;
    using Ring = StepRing<
        Config, Config::block,
        has_async_copies ? 0 : held_vectors(Config::wave, Cursor::slots, Config::row_tiles, Tiles::tile_registers)>;

    /// Gives all the waves that share rows the same totals of their products.
    static SPLITPLAN_FN void add_column_parts(typename Tiles::Scores& scores) {
        constexpr u32 parts = Config::column_parts;
        constexpr int tiles = Config::row_tiles * Config::unroll;
        if constexpr (parts > 1) {
            constexpr u32 offset = Config::memory.exchange_at;
            auto* const exchange = reinterpret_cast<Floats<4>*>(shared_memory() + offset);
            const u32 thread = thread_index().x;
            SPLITPLAN_UNROLL
            for (int tile = 0; tile < tiles; ++tile) {
                const f32* const own = scores[tile];
                exchange[tile * Config::block + thread] = {{own[0], own[1], own[2], own[3]}};
            }
            block_barrier();
            // Two terms give the same sum in either order, so one of them need not be read.
            const u32 first = parts == 2 ? thread ^ Config::wave : thread & ~((parts - 1) * Config::wave);
            SPLITPLAN_UNROLL
            for (int at = 0; at < tiles * int{parts == 2 ? 1 : parts}; ++at) {
                const int part = at / tiles;
                const Floats<4> term = exchange[at % tiles * Config::block + first + part * Config::wave];
                SPLITPLAN_UNROLL
                for (int sum = 0; sum < 4; ++sum) {
                    f32& score = scores[at % tiles][sum];
                    score = parts > 2 && part == 0 ? term.at[sum] : score + term.at[sum];
                }
            }
        }
    }

    SPLITPLAN_FN void take_step(const typename Cursor::Keys& keys, const typename Cursor::Values& values,
                                u32 first_key) {
        typename Tiles::Scores scores = {};
        tiles_.multiply_keys(keys, scores);
        add_column_parts(scores);
        typename Tiles::Weights weights;
        tiles_.weigh(scores, parameters_.extents, task_, first_key, weights);
        tiles_.multiply_values(values, weights);
        tiles_.end_step();
    }

    const AttentionParameters<Config>& parameters_;
    AttentionTask task_;
    Tiles tiles_{Ring::queries()};
};

template <class Config>
using AttendByBlocks = AttendRanges<Config, BlockAttention<Config>>;

} // namespace splitplan::kernels
