#pragma once

#include "kernels/attention/attend.hpp"
#include "kernels/attention/narrow_cache.hpp"
#include "kernels/attention/scores.hpp"
#include "kernels/attention/step_ring.hpp"
#include "kernels/platform/group_pipeline.hpp"

namespace splitplan::kernels {

/// The mainloop on `wgmma`. A group of four waves holds 64 query rows, or half of their columns, in its registers, so
/// that shared memory has room for several steps. It works out a step's softmax while the matrix unit multiplies the
/// weights of the step before by V.
template <class Config>
class GroupAttention {
public:
    static constexpr int layers = 1;

    static SPLITPLAN_FN f32* states(u32 /*layer*/) { return reinterpret_cast<f32*>(shared_memory()); }

    SPLITPLAN_FN GroupAttention(const AttentionParameters<Config>& parameters, const AttentionTask& task)
        : parameters_(parameters), task_(task) {}

    SPLITPLAN_FN void attend() {
        if (task_.keys.size() != 0) {
            Ring ring(parameters_, task_);
            ring.await_queries();
            read_queries();
            take_steps(ring);
            block_barrier();
        }
        store();
    }

private:
    using Operand = typename Config::Operand;
    using Ring = StepRing<Config>;
    using Cursor = typename Ring::Cursor;
    using Pipeline = GroupPipeline<half_format<Operand>>;

    static constexpr u32 group_threads = 128;
    static constexpr u32 parts = Config::column_parts;
    static constexpr u32 panel_bytes = Cursor::Keys::panel_bytes;
    static constexpr u32 panel_width = panel_row_bytes / 2;

    /// The multiplies by K that this group makes, and how many are in a panel. The parts take turns within each.
    static constexpr int depths = Config::head_dim / 16 / parts;
    static constexpr int panel_depths = panel_width / 16 / parts;

    /// The panels of V that this group multiplies, and how many at once.
    static constexpr int panels = divide_up<u32>(Config::value_dim, panel_width* parts);
    static constexpr int panels_at_once = panels == 3 ? 1 : panels;
    static constexpr int run_tiles = panels_at_once * panel_width / 8;
    static constexpr int runs = panels / panels_at_once;

    using Scores = f32[2 * Config::unroll][4];

    static SPLITPLAN_FN u32 column_part() { return thread_index().x / group_threads % parts; }

    /// A lane has two rows, and in each tile of eight columns a pair of each.
    static SPLITPLAN_FN u32 row_of(int own) {
        const u32 thread = thread_index().x;
        return thread / (group_threads * parts) * 64 + thread % group_threads / 32 * 16 + thread % 32 / 4 + 8 * own;
    }
    static SPLITPLAN_FN u32 pair_in_tile() { return thread_index().x % 4; }

    SPLITPLAN_FN void read_queries() {
        SPLITPLAN_UNROLL
        for (int at = 0; at < 4 * depths; ++at) {
            const int depth = at / 4;
            const LaneIndex vector{depth / panel_depths * 8 + depth % panel_depths * 2 + at / 2 % 2, column_part() * 4};
            const u8* const place = Ring::queries().place({at % 2 * 8, row_of(0)}, vector);
            queries_[depth].at[at % 4] = reinterpret_cast<const u32*>(place)[pair_in_tile()];
        }
    }

    /// The first step has none before it, and multiplies its own V by zeros. That costs less than a branch, around
    /// which the assembler would wait for each instruction.
    SPLITPLAN_FN void take_steps(Ring& ring) {
        const u8* before = shared_memory();
        SPLITPLAN_UNROLL_BY(1)
        for (u32 key = task_.keys.begin; key < task_.keys.end; key += Cursor::step_keys) {
            const u8* const step = ring.await_step([] { Pipeline::publish_operands(); });
            Scores scores;
            start_keys(step, scores);
            start_values(before);
            ring.refill();
            pipeline_.template wait<1>();
            Pipeline::pin(scores);
            add_column_parts<Config, group_threads>(scores);
            const Floats<2> decays = weigh(scores, key);
            Pipeline::pin(scores);
            rescale(decays);
            await_values();
            round_weights(scores);
            before = step;
        }
        start_values(before);
        await_values();
    }

    SPLITPLAN_FN void start_keys(const u8* step, Scores& scores) {
        const auto keys = Pipeline::describe(step + column_part() * (panel_depths * 32), panel_bytes);
        pipeline_.start_batch();
        pipeline_.template start<RightOperand::rows, false>(scores, queries_[0], keys, 0);
        SPLITPLAN_UNROLL
        for (int depth = 1; depth < depths; ++depth) {
            const u32 offset = depth / panel_depths * panel_bytes + depth % panel_depths * 32;
            pipeline_.template start<RightOperand::rows, true>(scores, queries_[depth], keys, offset);
        }
        pipeline_.end_batch();
    }

    SPLITPLAN_FN void start_values(const u8* step) {
        const auto values =
            Pipeline::describe(step + Cursor::values_offset + column_part() * (panels * panel_bytes), panel_bytes);
        pipeline_.start_batch();
        SPLITPLAN_UNROLL
        for (int at = 0; at < Config::unroll * runs; ++at) {
            const u32 offset = at / runs * tile_keys * panel_row_bytes + at % runs * panels_at_once * panel_bytes;
            pipeline_.template start<RightOperand::columns, true>(sums_[at % runs], weights_[at / runs], values,
                                                                  offset);
        }
        pipeline_.end_batch();
    }

    SPLITPLAN_FN void await_values() {
        pipeline_.template wait<0>();
        SPLITPLAN_UNROLL
        for (int run = 0; run < runs; ++run) {
            Pipeline::pin(sums_[run]);
        }
    }

    /// Returns the factors on the sums of this lane's rows.
    SPLITPLAN_FN Floats<2> weigh(Scores& scores, u32 first_key) {
        scale_and_mask<Config>(scores, parameters_.extents, task_, first_key, [](int tile, int sum) {
            return ScorePlace{row_of(sum / 2), 8 * tile + 2 * pair_in_tile() + sum % 2};
        });
        Floats<2> decays;
        SPLITPLAN_UNROLL
        for (int own = 0; own < 2; ++own) {
            decays.at[own] = rows_[own].template weigh<4 * Config::unroll>(
                [&](int at) -> f32& { return scores[at / 2][2 * own + at % 2]; });
        }
        return decays;
    }

    /// It waits within the branch. The assembler would move a wait before the branch up above the softmax.
    SPLITPLAN_FN void rescale(Floats<2> decays) {
        if (wave_max(decays.at[0] == 1 && decays.at[1] == 1 ? 0U : 1U) != 0) {
            await_values();
            SPLITPLAN_UNROLL
            for (int at = 0; at < 4 * runs * run_tiles; ++at) {
                sums_[at / 4 / run_tiles][at / 4 % run_tiles][at % 4] *= decays.at[at / 2 % 2];
            }
        }
    }

    /// Two tiles of scores lie in the lanes as a left operand does.
    SPLITPLAN_FN void round_weights(const Scores& scores) {
        SPLITPLAN_UNROLL
        for (int at = 0; at < 4 * Config::unroll; ++at) {
            const f32* const pair = scores[at / 2] + at % 2 * 2;
            weights_[at / 4].at[at % 4] = as_pair_of_halves<is_same<Operand, bf16>>(pair[0], pair[1]);
        }
    }

    SPLITPLAN_FN void store() const {
        SPLITPLAN_UNROLL
        for (int own = 0; own < 2; ++own) {
            const Floats<2> row_stats = rows_[own].total();
            if (row_of(own) < Config::block_rows) {
                auto* const state = reinterpret_cast<Floats<2>*>(states(0) + row_of(own) * state_pitch<Config>);
                SPLITPLAN_UNROLL
                for (int tile = 0; tile < runs * run_tiles && tile < Config::value_dim / 8; ++tile) {
                    const f32* const pair = sums_[tile / run_tiles][tile % run_tiles] + 2 * own;
                    state[(column_part() * runs * run_tiles + tile) * 4 + pair_in_tile()] = {{pair[0], pair[1]}};
                }
                if (column_part() == 0 && pair_in_tile() == 0) {
                    state[Config::value_dim / 2] = row_stats;
                }
            }
        }
    }

    const AttentionParameters<Config>& parameters_;
    AttentionTask task_;
    Pipeline pipeline_;
    Words<4> queries_[depths];
    Words<4> weights_[Config::unroll] = {};
    RowSoftmax<Operand, 1, 4, true> rows_[2];
    f32 sums_[runs][run_tiles][4] = {};
};

template <class Config>
using AttendByGroups = AttendRanges<Config, GroupAttention<Config>>;

} // namespace splitplan::kernels
