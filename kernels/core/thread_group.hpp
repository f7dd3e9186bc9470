#pragma once

// A thread group is `Lanes` consecutive threads that work on one result: a power of two, from one thread to a block.
// Merges keep lane order, so they suit operators that do not commute.

#include "kernels/platform/platform.hpp"

namespace splitplan::kernels {

/// Shared memory starts with one state a wave for `merge_thread_group`, then one flag; kernels use what follows.
SPLITPLAN_FN constexpr u64 thread_group_scratch_bytes(u64 state_bytes, u64 waves) {
    return (state_bytes * waves + 15) / 16 * 16 + 16;
}

template <class Config>
struct SharedLayout {
    using State = typename Config::Reduction::State;
    static constexpr u64 scratch_bytes = thread_group_scratch_bytes(sizeof(State), Config::block / Config::wave);

    static SPLITPLAN_FN State* wave_states() { return reinterpret_cast<State*>(shared_memory()); }
    static SPLITPLAN_FN u32* flag() { return reinterpret_cast<u32*>(shared_memory() + scratch_bytes - 16); }
    template <class T>
    static SPLITPLAN_FN T* rest() {
        return reinterpret_cast<T*>(shared_memory() + scratch_bytes);
    }
};

/// How many states a reduction can `merge_loosely` before it must `normalise` the result; 0 if it has no such steps.
template <class Reduction, class = const int>
inline constexpr int loose_states = 0;
template <class Reduction>
inline constexpr int loose_states<Reduction, decltype(Reduction::loose_states)> = Reduction::loose_states;

/// Whether a reduction has a `merge_lanes<Lanes, Apart>` that is cheaper than a merge for each shuffle.
template <class Reduction, class = const bool>
inline constexpr bool merges_lanes = false;
template <class Reduction>
inline constexpr bool merges_lanes<Reduction, decltype(Reduction::merges_lanes)> = Reduction::merges_lanes;

/// Merges every `Apart`th of `Lanes` neighbouring lanes.
template <class Reduction, int Lanes, int Apart = 1, class State>
SPLITPLAN_FN State merge_by_shuffle(State state) {
    if constexpr (merges_lanes<Reduction> && Lanes > 2 * Apart) {
        return Reduction::template merge_lanes<Lanes, Apart>(state);
    } else {
        SPLITPLAN_UNROLL
        for (int distance = Apart; distance < Lanes; distance *= 2) {
            auto words = reinterpret_bits<Words<word_count<State>>>(state);
            SPLITPLAN_UNROLL
            for (int word = 0; word < word_count<State>; ++word) {
                words.at[word] = shuffle_xor(words.at[word], distance);
            }
            if constexpr (loose_states<Reduction> == 0) {
                state = Reduction::merge(state, reinterpret_bits<State>(words));
            } else {
                state = Reduction::merge_loosely(state, reinterpret_bits<State>(words));
                if (2 * distance == Lanes || 2 * distance == loose_states<Reduction>) {
                    state = Reduction::normalise(state);
                }
            }
        }
        return state;
    }
}

/// Merges a wave whose lanes repeat with period `Distinct`. A selection is unmoved by repeats.
template <class Config, int Distinct, class State>
SPLITPLAN_FN State merge_wave(State state) {
    using Reduction = typename Config::Reduction;
    if constexpr (Reduction::selects_by_wave_max && has_wave_max<Config::wave>) {
        return Reduction::select_in_wave(state);
    } else {
        return merge_by_shuffle<Reduction, Distinct>(state);
    }
}

/// The thread group's first lane gets the merge of the thread group's states. The whole block must call it, and for
/// thread groups of more than a wave must pass a barrier before it does so again.
template <class Config, int Lanes, class State>
SPLITPLAN_FN State merge_thread_group(State state) {
    constexpr u32 wave = Config::wave;
    if constexpr (Lanes < wave) {
        return merge_by_shuffle<typename Config::Reduction, Lanes>(state);
    } else if constexpr (Lanes == wave) {
        return merge_wave<Config, wave>(state);
    } else {
        constexpr u32 waves = Lanes / wave;
        State* const wave_states = SharedLayout<Config>::wave_states();
        const u32 thread = thread_index().x;
        state = merge_wave<Config, wave>(state);
        if (thread % wave == 0) {
            wave_states[thread / wave] = state;
        }
        block_barrier();
        state = wave_states[thread / Lanes * waves + thread % waves];

        return thread % Lanes < wave ? merge_wave<Config, waves>(state) : state;
    }
}

/// Shares `count` results, at most `Most`, among the block's thread groups. Each lane contributes `gather(result,
/// lane)`, and one thread calls `emit(result, state)`. The whole block must call it, as for `merge_thread_group`.
template <class Config, u32 Lanes, u32 Most, class Gather, class Emit>
SPLITPLAN_FN void merge_each(u32 count, Gather gather, Emit emit) {
    constexpr u32 thread_groups = Config::block / Lanes;
    constexpr u32 rounds = divide_up(Most, thread_groups);
    const u32 thread_group = thread_groups == 1 ? 0 : thread_index().x / Lanes;
    const u32 lane = thread_index().x % Lanes;
    repeat<rounds, 4>([&](u32 round) {
        const u32 result = round * thread_groups + thread_group;
        const auto own = result < count ? gather(result, lane) : Config::Reduction::identity();
        if constexpr (Lanes > 1) {
            wave_barrier(); // Lanes may have parted while they waited, and a parted wave shuffles slowly.
        }
        const auto state = merge_thread_group<Config, Lanes>(own);
        if (result < count && lane == 0) {
            emit(result, state);
        }
        if constexpr (Lanes > Config::wave && rounds > 1) {
            block_barrier();
        }
    });
}

} // namespace splitplan::kernels
