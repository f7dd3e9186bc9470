#pragma once

// The kernels that read rows straight into registers. Each has a `Body`, which is compiled for each way in which its
// vectors may have to move.

#include "kernels/normalisation/chunk_states.hpp"
#include "kernels/normalisation/row_passes.hpp"

namespace splitplan::kernels {

/// The passes over one of the tile's `turns` sets of rows.
template <class Config, VectorAccess Access, class Index>
SPLITPLAN_FN RowPasses<Config, Access> passes_over(const RowParameters<Config>& parameters,
                                                   const WorkRange<Index>& work, u32 turn = 0) {
    const Index first_row = work.tile * Config::tile_outputs + turn * rows_per_turn<Config>;
    return {parameters.inputs,
            {parameters.inputs[0], parameters.output, first_row, live_outputs<Config>(parameters)},
            work};
}

/// A block reads, merges and writes whole rows. It asks for the rows of all its turns before it works on any.
struct WholeRows {
    static constexpr bool splits_fastest = false;

    template <class Config, VectorAccess Access, u32 Turn = Config::turns - 1, class Index>
    static SPLITPLAN_FN void run(const RowParameters<Config>& parameters, const WorkRange<Index>& work) {
        auto passes = passes_over<Config, Access>(parameters, work, Turn);
        passes.request_factors();
        passes.request_first_batch();
        if constexpr (Turn != 0) {
            run<Config, Access, Turn - 1>(parameters, work);
            if constexpr (Config::lanes > 1 && Config::side * Config::lanes > Config::wave) {
                block_barrier();
            }
        }
        passes.measure_and_write();
    }
};

/// The first of two launches leaves each chunk's state in the workspace.
struct ChunkMeasurement {
    static constexpr bool splits_fastest = false;

    template <class Config, VectorAccess Access, class Index>
    static SPLITPLAN_FN void run(const RowParameters<Config>& parameters, const WorkRange<Index>& work) {
        release_next_launch();
        auto passes = passes_over<Config, Access>(parameters, work);
        passes.request_first_batch();
        const PlainChunkStates<Config> chunks({parameters.workspace}, passes.part(), work.split);
        chunks.publish(work.split, shared_among<Config::lanes>(passes.measure()));
    }
};

/// Each block of the second merges its rows' states for itself, and writes its chunk.
struct ChunkWriting {
    static constexpr bool splits_fastest = false;

    template <class Config, VectorAccess Access, class Index>
    static SPLITPLAN_FN void run(const RowParameters<Config>& parameters, const WorkRange<Index>& work) {
        auto passes = passes_over<Config, Access>(parameters, work);
        passes.request_factors();
        passes.request_last_batch(); // The first launch does not write the input, so this overlaps it.
        wait_for_previous_launch();
        const PlainChunkStates<Config> chunks({parameters.workspace}, passes.part(), work.split);
        bool complete = true;
        const auto whole = shared_among<Config::merge_lanes>(chunks.collect(complete));
        passes.write(whole, whole);
    }
};

/// In a single launch, a block keeps its chunk while it exchanges states with the other blocks of its rows.
///
/// That cannot hang, whatever the order of blocks and whatever else the GPU runs, because no wait is endless. A block
/// that runs out of patience measures the following chunks itself, one by one until it has all states, and then takes
/// up its own again. All chunks go through the same instructions, so a state has the same bits whoever publishes it.
struct ChunkExchange {
    static constexpr bool splits_fastest = true;

    template <class Config, VectorAccess Access, class Index>
    static SPLITPLAN_FN void run(const RowParameters<Config>& parameters, const WorkRange<Index>& own) {
        u8* const slots = parameters.workspace + Config::partials_offset;
        // The workspace starts with a counter for each tile, which comes round in two calls.
        constexpr auto splits = static_cast<u32>(Config::splits);
        const bool leads = thread_index().x == 0;
        const u32 ticket =
            leads ? wrapping_increment(reinterpret_cast<u32*>(parameters.workspace) + own.tile, 2 * splits - 1) : 0;
        auto& notes = *reinterpret_cast<ExchangeNotes*>(shared_memory() + Config::notes_offset);

        u32 patience = looks_per_batch * static_cast<u32>(lesser<Index>(Config::batches, looks_per_batch));
        SPLITPLAN_UNROLL_BY(1)
        for (Index split = own.split;; patience = 1) {
            auto passes = passes_over<Config, Access>(parameters, work_range_of<Config>(own.tile, split));
            passes.request_factors();
            passes.request_first_batch();
            StampedChunkStates<Config>({slots, 0}, passes.part(), own.split).prepare();
            const auto lane_states = passes.measure();
            if (leads) {
                notes = {ticket, 0};
            }
            const auto chunk_states = shared_among<Config::lanes>(lane_states);
            block_barrier();

            const StampedChunkStates<Config> chunks({slots, 1 + notes.ticket / splits}, passes.part(), own.split);
            chunks.publish(split, chunk_states);
            const auto whole = shared_among<Config::merge_lanes>(await(chunks, patience, notes));
            block_barrier();

            const bool complete = notes.gave_up == 0;
            if (__builtin_expect(complete && split == own.split, 1)) {
                passes.write(whole, lane_states);
                return;
            }
            split = complete ? own.split : (split + 1) % splits;
            block_barrier();
        }
    }

private:
    /// Each is a trip to the cache. Together they outlast, many times over, a block that has a compute unit to run on.
    static constexpr u32 looks_per_batch = 256;

    template <class Config>
    static SPLITPLAN_FN RowStates<Config> await(const StampedChunkStates<Config>& chunks, u32 looks,
                                                ExchangeNotes& notes) {
        SPLITPLAN_UNROLL_BY(1)
        for (;;) {
            bool complete = false;
            const RowStates<Config> states = chunks.collect(complete);
            if (complete) {
                return states;
            }
            if (--looks == 0) {
                notes.gave_up = 1;
                return states;
            }
        }
    }
};

template <class Config, class Body>
struct RowKernel {
    using Parameters = RowParameters<Config>;
    using Index = typename Config::Index;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        constexpr BlockOrder order =
            Body::splits_fastest || !Config::across ? BlockOrder::splits_fastest : BlockOrder::tiles_fastest;
        WorkRange<Index> work;
        if (!find_live_work<Config, order>(parameters, work)) {
            return;
        }
        if constexpr (Config::aligned) {
            if (Config::width == 1 || are_aligned(parameters)) {
                Body::template run<Config, VectorAccess::whole>(parameters, work);
                return;
            }
        }
        if constexpr (Config::width > 1) {
            constexpr VectorAccess access = Config::skewed ? VectorAccess::skewed : VectorAccess::by_element;
            // Rows that go by the element must keep their order of arithmetic, which `batch_invariant` relies on.
            constexpr bool skimps = Config::aligned && (Config::skewed || Config::across);
            Body::template run<Conditional<skimps, Halved, Config>, access>(parameters, work);
        }
    }

private:
    /// A kernel takes the registers of its hungriest path, so one that expects aligned vectors skimps on the other.
    struct Halved : Config {
        static constexpr int unroll = (Config::unroll + 1) / 2;
        static constexpr Index batches = divide_up<Index>(Config::batches * Config::unroll, unroll);
        static constexpr Index parked = Config::parked * Config::unroll / unroll;
    };

    static SPLITPLAN_FN bool are_aligned(const Parameters& parameters) {
        auto addresses = reinterpret_cast<u64>(parameters.output);
        SPLITPLAN_UNROLL
        for (int input = 0; input <= (Config::across ? 0 : Config::Rule::factors); ++input) {
            addresses |= reinterpret_cast<u64>(parameters.inputs[input]);
        }
        return is_aligned(addresses % (Config::width * sizeof(typename Parameters::Element)));
    }
};

template <class Config>
using NormaliseRows = RowKernel<Config, WholeRows>;
template <class Config>
using MeasureChunks = RowKernel<Config, ChunkMeasurement>;
template <class Config>
using NormaliseChunks = RowKernel<Config, ChunkWriting>;
template <class Config>
using NormaliseSplitRows = RowKernel<Config, ChunkExchange>;

} // namespace splitplan::kernels
