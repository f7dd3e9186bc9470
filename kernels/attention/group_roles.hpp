#pragma once

// What the groups of four waves in `GroupAttention` do with a step. Each has 64 query rows.

#include "kernels/attention/scores.hpp"
#include "kernels/attention/step_ring.hpp"
#include "kernels/platform/group_pipeline.hpp"

namespace splitplan::kernels {

/// The value groups come first in the block, those of the same rows side by side. A score group for each 64 rows
/// follows.
template <class Config>
struct GroupRole {
    static constexpr u32 threads = 128;
    static constexpr u32 rows = 64;
    static constexpr u32 value_groups = Config::query_rows / rows * Config::column_parts;

    using Pipeline = GroupPipeline<half_format<typename Config::Operand>>;
    using Ring = StepRing<Config, value_groups * threads>;
    using Cursor = typename Ring::Cursor;

    static constexpr u32 panel_bytes = Cursor::Keys::panel_bytes;

    /// What a score group's threads hand to the same threads of its value groups.
    struct Handover {
        Words<4> weights[Config::unroll][threads]; ///< Left operands.
        Floats<2> decays[threads];
    };

    u32 row_part;

    static SPLITPLAN_FN u32 thread() { return thread_index().x % threads; }

    /// A lane has two rows, and in each tile of eight columns a pair of each.
    [[nodiscard]] SPLITPLAN_FN u32 row_of(int own) const {
        return row_part * rows + thread() / 32 * 16 + thread() % 32 / 4 + 8 * own;
    }
    static SPLITPLAN_FN u32 pair_in_tile() { return thread() % 4; }

    [[nodiscard]] SPLITPLAN_FN Handover& handover() const {
        constexpr u32 offset = Config::memory.exchange_at;
        return reinterpret_cast<Handover*>(shared_memory() + offset)[row_part];
    }

    [[nodiscard]] SPLITPLAN_FN Floats<2>* state_pairs(int own) const {
        return reinterpret_cast<Floats<2>*>(shared_memory()) + row_of(own) * (state_pitch<Config> / 2);
    }
};

/// Multiplies the queries by K, and turns the scores into weights. It holds the first `Config::held_depths` times 16
/// columns of the queries in registers, since shared memory is too slow to give all of them at every step.
template <class Config>
class ScoreGroup {
    using Role = GroupRole<Config>;
    using Pipeline = typename Role::Pipeline;
    using Ring = typename Role::Ring;

public:
    using Scores = f32[2 * Config::unroll][4];

    explicit SPLITPLAN_FN ScoreGroup(u32 number) : role_{number} {}

    SPLITPLAN_FN void read_queries() {
        SPLITPLAN_UNROLL
        for (int at = 0; at < 4 * Config::held_depths; ++at) {
            const u8* const vector = Ring::queries().place({at % 2 * 8, role_.row_of(0)}, {at / 2, 0});
            queries_[at / 4].at[at % 4] = reinterpret_cast<const u32*>(vector)[Role::pair_in_tile()];
        }
    }

    /// It meets the other groups first, with its addresses ready.
    SPLITPLAN_FN void start(const u8* step, Scores& scores) {
        const auto keys = Pipeline::describe(step, Role::panel_bytes);
        const auto queries = Pipeline::describe(
            Ring::queries().memory() + role_.row_part * Role::rows * panel_row_bytes, query_panel_bytes);
        Pipeline::meet();
        pipeline_.start_batch();
        pipeline_.template start<RightOperand::rows, false>(scores, queries_[0], keys, 0);
        SPLITPLAN_UNROLL
        for (int depth = 1; depth < Config::held_depths; ++depth) {
            pipeline_.template start<RightOperand::rows, true>(scores, queries_[depth], keys,
                                                               offset_of(depth, Role::panel_bytes));
        }
        SPLITPLAN_UNROLL
        for (int depth = Config::held_depths; depth < Config::head_dim / 16; ++depth) {
            pipeline_.start(scores, queries, offset_of(depth, query_panel_bytes), keys,
                            offset_of(depth, Role::panel_bytes));
        }
        pipeline_.end_batch();
    }

    /// Waits for the products, and hands their weights over.
    SPLITPLAN_FN void weigh(Scores& scores, const AttentionExtents& extents, const AttentionTask& task, u32 first_key) {
        pipeline_.template wait<0>();
        Pipeline::pin(scores);
        scale_and_mask<Config>(scores, extents, task, first_key, [&](int tile, int sum) {
            return ScorePlace{role_.row_of(sum / 2), 8 * tile + 2 * Role::pair_in_tile() + sum % 2};
        });
        Floats<2> decays;
        SPLITPLAN_UNROLL
        for (int own = 0; own < 2; ++own) {
            decays.at[own] = rows_[own].template weigh<4 * Config::unroll>(
                [&](int at) -> f32& { return scores[at / 2][2 * own + at % 2]; });
        }
        role_.handover().decays[Role::thread()] = decays;
        SPLITPLAN_UNROLL
        for (int slice = 0; slice < Config::unroll; ++slice) {
            Words<4> weights; // Two tiles of sums lie in the lanes as a left operand does.
            SPLITPLAN_UNROLL
            for (int word = 0; word < 4; ++word) {
                const f32* const pair = scores[2 * slice + word / 2] + word % 2 * 2;
                weights.at[word] = as_pair_of_halves<is_same<typename Config::Operand, bf16>>(pair[0], pair[1]);
            }
            role_.handover().weights[slice][Role::thread()] = weights;
        }
    }

    SPLITPLAN_FN void store() const {
        SPLITPLAN_UNROLL
        for (int own = 0; own < 2; ++own) {
            const Floats<2> row_stats = rows_[own].total();
            if (role_.row_of(own) < Config::block_rows && Role::pair_in_tile() == 0) {
                role_.state_pairs(own)[Config::value_dim / 2] = row_stats;
            }
        }
    }

private:
    static constexpr u32 query_panel_bytes = Ring::Queries::panel_bytes;

    static SPLITPLAN_FN u32 offset_of(int depth, u32 panel_bytes) { return depth / 4 * panel_bytes + depth % 4 * 32; }

    Role role_;
    Pipeline pipeline_;
    Words<4> queries_[Config::held_depths];
    RowSoftmax<typename Config::Operand, 1, 4, true> rows_[2];
};

/// Multiplies the weights by V, or by half of its columns, and holds the sums.
template <class Config>
class ValueGroup {
    using Role = GroupRole<Config>;
    using Pipeline = typename Role::Pipeline;

public:
    explicit SPLITPLAN_FN ValueGroup(u32 number)
        : role_{number / Config::column_parts}, column_part_(number % Config::column_parts) {}

    /// Takes over a step's weights, and brings the sums to their row max.
    SPLITPLAN_FN void read_weights() {
        const Floats<2> decays = role_.handover().decays[Role::thread()];
        SPLITPLAN_UNROLL
        for (int slice = 0; slice < Config::unroll; ++slice) {
            weights_[slice] = role_.handover().weights[slice][Role::thread()];
        }
        if (wave_max(decays.at[0] == 1 && decays.at[1] == 1 ? 0U : 1U) != 0) {
            SPLITPLAN_UNROLL
            for (int at = 0; at < 4 * tiles; ++at) {
                sums_[at / 4 / run_tiles][at / 4 % run_tiles][at % 4] *= decays.at[at / 2 % 2];
            }
        }
    }

    /// It meets the other groups first, with its addresses ready.
    SPLITPLAN_FN void multiply(const u8* step) {
        const auto values = Pipeline::describe(
            step + Role::Cursor::values_offset + column_part_ * (panels * Role::panel_bytes), Role::panel_bytes);
        Pipeline::meet();
        pipeline_.start_batch();
        SPLITPLAN_UNROLL
        for (int at = 0; at < Config::unroll * runs; ++at) {
            const u32 offset =
                at / runs * tile_keys * panel_row_bytes + at % runs * (panels / runs) * Role::panel_bytes;
            pipeline_.template start<RightOperand::columns, true>(sums_[at % runs], weights_[at / runs], values,
                                                                  offset);
        }
        pipeline_.end_batch();
        pipeline_.template wait<0>();
        SPLITPLAN_UNROLL
        for (int run = 0; run < runs; ++run) {
            Pipeline::pin(sums_[run]);
        }
    }

    SPLITPLAN_FN void store() const {
        SPLITPLAN_UNROLL
        for (int own = 0; own < 2; ++own) {
            Floats<2>* const pairs = role_.state_pairs(own) + column_part_ * (4 * tiles) + Role::pair_in_tile();
            SPLITPLAN_UNROLL
            for (int tile = 0; tile < lesser(tiles, Config::value_dim / 8); ++tile) {
                const f32* const pair = sums_[tile / run_tiles][tile % run_tiles] + 2 * own;
                if (role_.row_of(own) < Config::block_rows) {
                    pairs[4 * tile] = {{pair[0], pair[1]}};
                }
            }
        }
    }

private:
    /// The panels of V that it multiplies, in runs that one instruction takes.
    static constexpr int panels = divide_up<u32>(2 * Config::value_dim, panel_row_bytes* Config::column_parts);
    static constexpr int runs = panels == 3 ? 3 : 1;
    static constexpr int tiles = 8 * panels;
    static constexpr int run_tiles = tiles / runs;

    Role role_;
    u32 column_part_;
    Pipeline pipeline_;
    Words<4> weights_[Config::unroll] = {};
    f32 sums_[runs][run_tiles][4] = {};
};

} // namespace splitplan::kernels
