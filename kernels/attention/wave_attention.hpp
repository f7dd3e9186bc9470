#pragma once

#include "kernels/attention/attend.hpp"
#include "kernels/attention/cache_cursor.hpp"
#include "kernels/attention/wave_tiles.hpp"

namespace splitplan::kernels {

/// The mainloop for few rows: the waves take turns at a segment's keys, and each holds all the rows.
///
/// Each wave stages its own K and V, so the loop has no block barrier. With asynchronous copies it refills each as soon
/// as it has read it, and at least half a step is always in flight. Without, the next step waits in registers.
template <class Config>
class WaveAttention {
public:
    static constexpr int layers = Config::block / Config::wave;

    /// A wave leaves its states in the room that its K and V had.
    static SPLITPLAN_FN f32* states(u32 layer) { return reinterpret_cast<f32*>(wave_memory(layer)); }

    SPLITPLAN_FN WaveAttention(const AttentionParameters<Config>& parameters, const AttentionTask& task)
        : parameters_(parameters), task_(task) {}

    SPLITPLAN_FN void attend() {
        const u32 first_key = task_.keys.begin + wave() * Cursor::step_keys;
        // Once a block, since every block of a sequence reads these same few cache lines. The last wave has the fewest
        // keys.
        const bool fetches_queries = wave() == layers - 1;
        if (task_.keys.size() != 0) {
            // A wave with no keys must still reach the barrier, so it is given a place that it never fetches from.
            Cursor cursor(parameters_, task_, lesser(first_key, task_.keys.end - 1));
            const bool busy = first_key < task_.keys.end;
            if constexpr (has_async_copies) {
                if (fetches_queries) {
                    queries_.fetch_for(copies_, parameters_, task_);
                }
                copies_.end_batch();
                cursor.find_rows();
                refill_keys(busy, cursor);
                refill_values(busy, cursor);
                copies_.wait<2>();
            } else {
                cursor.find_rows();
                if (busy) {
                    cursor.load(held_, step_);
                }
                if (fetches_queries) {
                    queries_.store_for(parameters_, task_);
                }
            }
            block_barrier();
            if (busy) {
                take_steps(cursor);
            }
        }
        tiles_.store(states(wave()));
    }

private:
    using Cursor = CacheCursor<Config, Config::wave>;
    using Queries = StagedQueries<Config, Config::wave>;
    using Tiles = WaveTiles<Config, Queries>;
    using Held = HeldCopies<Cursor::slots, has_async_copies ? 0
                                                            : held_vectors(Config::wave, Cursor::slots,
                                                                           Config::row_tiles, Tiles::tile_registers)>;

    static SPLITPLAN_FN u32 wave() { return thread_index().x / Config::wave; }

    static SPLITPLAN_FN u8* wave_memory(u32 wave) {
        constexpr u32 bytes = Config::memory.stage;
        return shared_memory() + Queries::bytes + wave * bytes;
    }

    // These always end a batch, so that K and V take turns at being the older of two.
    SPLITPLAN_FN void refill_keys(bool wanted, const Cursor& cursor) {
        if constexpr (has_async_copies) {
            if (wanted) {
                cursor.fetch_keys(copies_, step_);
            }
            copies_.end_batch();
        }
    }

    SPLITPLAN_FN void refill_values(bool wanted, const Cursor& cursor) {
        if constexpr (has_async_copies) {
            if (wanted) {
                cursor.fetch_values(copies_, step_);
            }
            copies_.end_batch();
        }
    }

    SPLITPLAN_FN void wait_for_older_batch() {
        copies_.wait<1>();
        wave_barrier();
    }

    SPLITPLAN_FN void take_steps(Cursor& cursor) {
        tiles_.read_queries();
        SPLITPLAN_UNROLL_BY(1)
        for (bool more = true; more;) {
            if constexpr (!has_async_copies) {
                cursor.store(held_, step_);
            }
            const u32 first_key = cursor.key();
            more = cursor.has_next_step();
            if (more) {
                cursor.advance();
            }
            if constexpr (!has_async_copies) {
                if (more) {
                    cursor.load(held_, step_);
                }
            }
            typename Tiles::Scores scores = {};
            wait_for_older_batch();
            tiles_.multiply_keys(typename Cursor::Keys(step_), scores);
            wave_barrier();
            refill_keys(more, cursor);

            typename Tiles::Weights weights;
            tiles_.weigh(scores, parameters_.extents, task_, first_key, weights);
            wait_for_older_batch();
            tiles_.multiply_values(typename Cursor::Values(step_ + Cursor::values_offset), weights);
            wave_barrier();
            refill_values(more, cursor);
            tiles_.end_step();
        }
    }

    const AttentionParameters<Config>& parameters_;
    AttentionTask task_;
    u8* step_ = wave_memory(wave());
    Queries queries_{shared_memory()};
    AsyncCopies copies_;
    Held held_;
    Tiles tiles_{queries_};
};

template <class Config>
using AttendByWaves = AttendRanges<Config, WaveAttention<Config>>;

} // namespace splitplan::kernels
