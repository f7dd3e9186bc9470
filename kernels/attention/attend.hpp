#pragma once

#include "kernels/attention/memory.hpp"
#include "kernels/attention/prefetch.hpp"
#include "kernels/attention/results.hpp"
#include "kernels/attention/sequences.hpp"

namespace splitplan::kernels {

/// The first launch. A block takes the segments of its work range in turn. A segment that is a whole sequence goes
/// straight to the output.
///
/// A `Mainloop` is made for one `AttentionTask`. The whole block calls its `attend(meanwhile)`, which calls `meanwhile`
/// once its first keys are on their way, and leaves `layers` states of each row at `states(layer)`.
template <class Config, class Mainloop>
class AttendRanges {
public:
    using Parameters = AttentionParameters<Config>;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        const AttentionExtents& extents = parameters.extents;
        const u32 work_range = block_index().x / range_blocks;
        const u32 kv_head = block_index().x % range_blocks / passes;
        const u32 pass = block_index().x % passes;
        const auto first_keys = head_start(parameters, kv_head, work_range * passes + pass);
        if constexpr (Config::paged) {
            prefetch_table_and_pool(parameters);
        } else {
            first_keys.issue();
        }
        prefetch_for_results(parameters, kv_head);
        release_next_launch();
        const SequenceSearch<Config> search({parameters});
        if constexpr (Config::paged && Config::lengths == Lengths::device) {
            first_keys.issue(); // Their pages have come with the lengths.
        }
        const KeyLine& line = search.line();
        const u32 position = work_range * line.chunk;
        const u32 first_row = pass * Config::block_rows;
        const u32 rows = lesser<u32>(Config::block_rows, Config::tokens * Config::group - first_row);

        SPLITPLAN_UNROLL_BY(1)
        for (Sequence sequence = search.find(position, search.anywhere);; sequence = search.after(sequence)) {
            const AttentionTask task{kv_head,         first_row,         rows,
                                     sequence.number, sequence.work.end, line.segment(sequence, work_range)};
            const bool is_last = !Config::across_sequences || sequence.number + 1 == extents.batch.value ||
                                 line.end_of(sequence) >= position + line.chunk;
            if (task.keys.size() != 0 || sequence.start >= position) {
                Mainloop(parameters, task).attend([&] {
                    if (!is_last) {
                        prefetch_segment(parameters, task, line.segment(search.after(sequence), work_range));
                    }
                });
                block_barrier();
                merge_layers(parameters, task, sequence, work_range);
            }
            if (is_last) {
                return;
            }
            block_barrier(); // The next segment is staged over these states.
        }
    }

private:
    using Quad = OutputQuad<Config>;

    static constexpr u32 passes = Config::passes;
    static constexpr u32 range_blocks = Config::heads / Config::group * passes;

    /// The block ends with these accesses, which then find the page's translation or the sinks at hand.
    static SPLITPLAN_FN void prefetch_for_results(const Parameters& parameters, u32 kv_head) {
        if (thread_index().x == 0 && parameters.extents.row_stats_offset != 0) {
            prefetch(parameters.workspace() + u64{block_index().x} * strip_width * sizeof(f32));
        }
        if (Config::with_sinks && thread_index().x < Config::group) {
            prefetch(parameters.sinks() + kv_head * Config::group + thread_index().x);
        }
    }

    /// The queries and first keys of the sequence after the task's, so that its segment starts from the cache.
    static SPLITPLAN_FN void prefetch_segment(const Parameters& parameters, const AttentionTask& task, KeyRange keys) {
        using Queries = QueryInput<Config>;
        constexpr u32 sectors = divide_up(Queries::bytes, prefetched_sector_bytes);
        const KeyPrefetch<Config, 4> first_keys(parameters, task.sequence + 1, task.kv_head, keys);
        const u8* const origin =
            Queries::tensor(parameters) + Queries::origin(parameters.extents, task.sequence + 1, task.kv_head);
        SPLITPLAN_UNROLL_BY(1)
        for (u32 at = pinned(thread_index().x); at < task.rows * sectors; at += Config::block) {
            prefetch(origin + Queries::offset(task.first_row + at / sectors) + at % sectors * prefetched_sector_bytes);
        }
        first_keys.issue();
    }

    static SPLITPLAN_FN SoftmaxState merged_state(u32 row, u32 dim) {
        SoftmaxState states[Mainloop::layers];
        SPLITPLAN_UNROLL
        for (int layer = 0; layer < Mainloop::layers; ++layer) {
            const f32* const state = Mainloop::states(layer) + row * state_row_floats(Config::value_dim);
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
