#pragma once

#include "kernels/attention/head_start.hpp"
#include "kernels/attention/memory.hpp"
#include "kernels/attention/results.hpp"
#include "kernels/attention/sequences.hpp"

namespace splitplan::kernels {

/// A thread that has several quads of outputs takes them from one row, and so works out its factors and addresses once.
SPLITPLAN_FN constexpr u32 quads_per_thread(u32 rows, u32 per_row, u32 threads, u32 layers) {
    u32 count = 1;
    while (2 * count * threads <= rows * per_row && per_row % (2 * count * run_quads) == 0 && count * layers < 16 &&
           count < 8) {
        count *= 2;
    }
    return count;
}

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
    static constexpr u32 thread_quads =
        quads_per_thread(Config::block_rows, Config::value_dim / 4, Config::block, Mainloop::layers);
    using Quads = OutputQuads<Config, thread_quads>;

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

    static SPLITPLAN_FN void merge_layers(const Parameters& parameters, const AttentionTask& task,
                                          const Sequence& sequence, u32 work_range) {
        SPLITPLAN_UNROLL_BY(1)
        for (u32 number = pinned(thread_index().x); number < task.rows * Quads::apart; number += Config::block) {
            const u32 first = number % Quads::apart;
            const u32 row = task.first_row + number / Quads::apart;
            SoftmaxState states[thread_quads];
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < thread_quads; ++at) {
                states[at] = merged_state(number / Quads::apart, 4 * (first + at * Quads::apart));
            }
            const u32 token = Config::tokens == 1 ? 0 : row / Config::group;
            const Quads quads(parameters, task.sequence,
                              token * (Config::heads - Config::group) + task.kv_head * Config::group + row, first);
            if (task.keys.size() == sequence.work.size()) {
                quads.finish(states);
            } else {
                quads.publish(work_range, task.keys.begin == sequence.work.begin, states);
            }
        }
    }
};

} // namespace splitplan::kernels
