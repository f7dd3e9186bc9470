#pragma once

#include "kernels/attention/head_start.hpp"
#include "kernels/attention/memory.hpp"
#include "kernels/attention/results.hpp"
#include "kernels/attention/sequences.hpp"

namespace splitplan::kernels {

/// The first launch. A block takes the segments of its work range in turn. A segment that is a whole sequence goes
/// straight to the output.
///
/// A `Mainloop` is made for one `AttentionTask`. The whole block calls its `attend()`, which leaves `layers` states of
/// each row at `states(layer)`.
template <class Config, class Mainloop>
class AttendRanges {
public:
    using Parameters = AttentionParameters<Config>;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        const AttentionExtents& extents = parameters.extents;
        const u32 work_range = block_index().x / range_blocks;
        const u32 kv_head = block_index().x % range_blocks / passes;
        const u32 pass = block_index().x % passes;
        const HeadStart<Config> head_start(parameters, kv_head, work_range * passes + pass);
        if (thread_index().x == 0 && extents.row_stats_offset != 0) {
            // The block ends with a store there, which then finds the page's translation at hand.
            prefetch(parameters.workspace() + u64{block_index().x} * strip_width * sizeof(f32));
        }
        release_next_launch();
        const SequenceSearch<Config> search({parameters});
        head_start.prefetch_pages();
        const KeyLine& line = search.line();
        const u32 position = work_range * line.chunk;
        const u32 first_row = pass * Config::block_rows;
        const u32 rows = lesser<u32>(Config::block_rows, Config::tokens * Config::group - first_row);

        SPLITPLAN_UNROLL_BY(1)
        for (Sequence sequence = search.find(position, search.anywhere);; sequence = search.after(sequence)) {
            const AttentionTask task{kv_head,         first_row,         rows,
                                     sequence.number, sequence.work.end, line.segment(sequence, work_range)};
            if (task.keys.size() != 0 || sequence.start >= position) {
                Mainloop(parameters, task).attend();
                block_barrier();
                merge_layers(parameters, task, sequence, work_range);
            }
            if (!Config::across_sequences || sequence.number + 1 == extents.batch.value ||
                line.end_of(sequence) >= position + line.chunk) {
                return;
            }
            block_barrier(); // The next segment is staged over these states.
        }
    }

private:
    using Quad = OutputQuad<Config>;

    static constexpr u32 passes = Config::passes;
    static constexpr u32 range_blocks = Config::heads / Config::group * passes;

    static SPLITPLAN_FN SoftmaxState merged_state(u32 row, u32 dim) {
        SoftmaxState states[Mainloop::layers];
        SPLITPLAN_UNROLL
        for (int layer = 0; layer < Mainloop::layers; ++layer) {
            const f32* const state = Mainloop::states(layer) + row * state_pitch<Config>;
            states[layer] = state_of(*reinterpret_cast<const Floats<2>*>(state + Config::value_dim),
                                     *reinterpret_cast<const Floats<4>*>(state + dim));
        }
        return Mainloop::layers == 1 ? states[0] : Softmax::merge_all(states);
    }

    /// A thread with many outputs reads several at once.
    static SPLITPLAN_FN void merge_layers(const Parameters& parameters, const AttentionTask& task,
                                          const Sequence& sequence, u32 work_range) {
        constexpr u32 at_once =
            Mainloop::layers == 1 && Config::block_rows * Quad::per_row >= 4 * Config::block ? 4 : 1;
        const u32 quads = task.rows * Quad::per_row;
        SPLITPLAN_UNROLL_BY(1)
        for (u32 first = pinned(thread_index().x); first < quads; first += at_once * Config::block) {
            SoftmaxState states[at_once];
            SPLITPLAN_UNROLL
            for (u32 turn = 0; turn < at_once; ++turn) {
                const u32 number = turn == 0 ? first : lesser(first + turn * Config::block, quads - 1);
                states[turn] = merged_state(number / Quad::per_row, number % Quad::per_row * 4);
            }
            SPLITPLAN_UNROLL
            for (u32 turn = 0; turn < at_once; ++turn) {
                const u32 number = first + turn * Config::block;
                if (number < quads) {
                    hand_over(parameters, task, sequence, work_range, number, states[turn]);
                }
            }
        }
    }

    /// `number` counts the quads of the block's rows.
    static SPLITPLAN_FN void hand_over(const Parameters& parameters, const AttentionTask& task,
                                       const Sequence& sequence, u32 work_range, u32 number,
                                       const SoftmaxState& state) {
        const u32 token = Config::tokens == 1 ? 0 : (task.first_row + number / Quad::per_row) / Config::group;
        const u32 skipped_rows =
            token * (Config::heads - Config::group) + task.kv_head * Config::group + task.first_row;
        const Quad quad(parameters, task.sequence, skipped_rows * Quad::per_row + number);
        if (task.keys.size() == sequence.work.size()) {
            quad.finish(state);
        } else {
            quad.publish(work_range, task.keys.begin == sequence.work.begin, state);
        }
    }
};

} // namespace splitplan::kernels
