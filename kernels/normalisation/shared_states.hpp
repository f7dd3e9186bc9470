#pragma once

// Every lane of a row needs the whole row's state, where a reduction needs it in one.

#include "kernels/core/thread_group.hpp"

namespace splitplan::kernels {

/// A state for each row that a thread's vectors hold elements of.
template <class Config>
struct RowStates {
    static constexpr int rows = Config::across ? Config::width : 1;
    typename Config::Rule::State of[rows];

    static SPLITPLAN_FN RowStates identity() {
        RowStates states;
        SPLITPLAN_UNROLL
        for (auto& state : states.of) {
            state = Config::Rule::Reduction::identity();
        }
        return states;
    }
};

/// Gives each lane the merge of the states of `Lanes` neighbouring ones, which are all of a row's or lie in one wave.
/// The whole block must call it, and if they lie in several waves must pass a barrier before it does so again.
template <int Lanes, class Config>
SPLITPLAN_FN RowStates<Config> shared_among(RowStates<Config> states) {
    using Reduction = typename Config::Rule::Reduction;
    using State = typename Reduction::State;
    constexpr int rows = RowStates<Config>::rows;
    constexpr int side = Config::side;
    constexpr int group_threads = side * Lanes;
    constexpr int part_threads = greater(side, lesser(Config::wave, group_threads)); // Shuffles reach this far.
    constexpr int parts = group_threads / part_threads;
    if constexpr (Lanes > 1) {
        wave_barrier();
    }
    SPLITPLAN_UNROLL
    for (State& state : states.of) {
        state = merge_by_shuffle<Reduction, part_threads, side>(state);
    }
    if constexpr (parts > 1) {
        constexpr int readers = lesser(part_threads / side, parts); // The lanes of a part share the reading.
        constexpr int row_slots = Config::block / part_threads * side;
        const u32 thread = thread_index().x;
        State* const slots = reinterpret_cast<State*>(shared_memory()) + thread % side;
        if (thread % part_threads < side) {
            SPLITPLAN_UNROLL
            for (int row = 0; row < rows; ++row) {
                slots[row * row_slots + thread / part_threads * side] = states.of[row];
            }
        }
        block_barrier();
        const State* const first = slots + (thread / group_threads * parts + thread / side % readers) * side;
        SPLITPLAN_UNROLL
        for (int row = 0; row < rows; ++row) {
            State state = first[row * row_slots];
            repeat<parts / readers - 1, 4>([&](u32 turn) {
                state = Reduction::merge(state, first[row * row_slots + (turn + 1) * readers * side]);
            });
            states.of[row] = merge_by_shuffle<Reduction, readers * side, side>(state);
        }
    }
    return states;
}

} // namespace splitplan::kernels
