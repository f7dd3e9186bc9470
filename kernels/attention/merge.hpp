#pragma once

#include "kernels/attention/results.hpp"
#include "kernels/attention/sequences.hpp"
#include "kernels/core/thread_group.hpp"

namespace splitplan::kernels {

/// The second launch: merges the segments of each sequence that was cut. One block would take far too long to read
/// them, so a job is spread over heads and outputs. All but the reading is done before the first launch has ended.
template <class Config>
class MergeSegments {
public:
    using Parameters = AttentionParameters<Config>;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        const AttentionExtents& extents = parameters.extents;
        const auto block = extents.job_blocks.divide(block_index().x);
        const SequenceSearch<Config> search({parameters});
        const KeyLine& line = search.line();
        const u32 jobs = Config::lengths == Lengths::device && line.pitch == line.chunk ? 0 : extents.merge_jobs;
        SPLITPLAN_UNROLL_BY(1)
        for (u32 job = block.quotient; job < jobs; job += extents.jobs_at_once) {
            // Of a sequence's cuts, the first one merges it.
            constexpr bool by_cut = Config::merges_by_cut;
            const Sequence sequence =
                search.find(by_cut ? (job + 1) * line.chunk : search.anywhere, by_cut ? search.anywhere : job);
            const u32 first_range = line.first_range(sequence);
            const u32 segments = line.segments(sequence);
            if (segments > 1 && (!by_cut || first_range == job)) {
                merge(parameters, block.remainder * Config::block + thread_index().x, sequence.number, first_range,
                      segments);
            }
        }
        if (block_index().x == 0) {
            wait_for_previous_launch(); // What follows this launch must follow the first one too.
        }
    }

private:
    using Quad = OutputQuads<Config, 1>;

    static constexpr u32 quads = u32{Config::tokens} * Config::heads * Quad::per_row;
    static constexpr u32 run_threads = run_quads * Config::merge_lanes;
    static constexpr int unroll = Config::merge_unroll;
    static constexpr u32 round_segments = Config::merge_lanes * unroll;

    /// A run's quads are neighbouring threads of the job, and the lanes that share its segments follow.
    static SPLITPLAN_FN void merge(const Parameters& parameters, u32 thread, u32 sequence, u32 first_range,
                                   u32 segments) {
        const u32 lane = thread / run_quads % Config::merge_lanes;
        const u32 number = thread / run_threads * run_quads + thread % run_quads;
        const u32 read = lesser(number, quads - 1); // Spare lanes must still shuffle.
        const Quad quad(parameters, sequence, read / Quad::per_row, read % Quad::per_row);
        const SoftmaxState state[] = {merge_lanes(gather(quad, first_range, segments, lane))};
        if (lane == 0 && number < quads) {
            quad.finish(state);
        }
        if constexpr (run_threads > Config::wave) {
            block_barrier(); // The next job uses the same shared memory.
        }
    }

    /// The result is in each run's first lanes.
    static SPLITPLAN_FN SoftmaxState merge_lanes(SoftmaxState state) {
        state = merge_by_shuffle<Softmax, lesser<u32>(run_threads, Config::wave), run_quads>(state);
        constexpr u32 run_waves = run_threads / Config::wave;
        if constexpr (run_waves > 1) {
            const u32 thread = thread_index().x;
            auto* const own = reinterpret_cast<SoftmaxState*>(shared_memory()) + thread / Config::wave * run_quads +
                              thread % run_quads;
            if (thread % Config::wave < run_quads) {
                *own = state;
            }
            block_barrier();
            if (thread % run_threads < run_quads) {
                SoftmaxState states[run_waves];
                SPLITPLAN_UNROLL
                for (u32 wave = 0; wave < run_waves; ++wave) {
                    states[wave] = own[wave * run_quads];
                }
                state = Softmax::merge_all(states);
            }
        }
        return state;
    }

    /// Segments past the end stand for the last one and get no weight, so that no branch parts the loads.
    static SPLITPLAN_FN void find_slots(const Quad& quad, u32 first_range, u32 segments, u32 first,
                                        PartialSlot (&slots)[unroll]) {
        SPLITPLAN_UNROLL
        for (int at = 0; at < unroll; ++at) {
            const u32 segment = lesser(first + at * Config::merge_lanes, segments - 1);
            slots[at] = quad.slot_of(first_range + segment, segment == 0);
        }
    }

    /// Merges a lane's segments.
    static SPLITPLAN_FN SoftmaxState gather(const Quad& quad, u32 first_range, u32 segments, u32 lane) {
        SoftmaxState states[unroll + 1] = {Softmax::identity()};
        PartialSlot slots[unroll];
        find_slots(quad, first_range, segments, lane, slots);
        SPLITPLAN_UNROLL_BY(1)
        for (u32 first = lane; first < segments; first += round_segments) {
            wait_for_previous_launch();
            SPLITPLAN_UNROLL
            for (int at = 0; at < unroll; ++at) {
                SoftmaxState& state = states[at + 1];
                state = state_of(*slots[at].row_stats, *slots[at].sums);
                state.row_max = first + at * Config::merge_lanes < segments ? state.row_max : lowest<f32>();
            }
            states[0] = Softmax::merge_all(states);
            if (first + round_segments < segments) {
                find_slots(quad, first_range, segments, first + round_segments, slots);
            }
        }
        return states[0];
    }
};

} // namespace splitplan::kernels
