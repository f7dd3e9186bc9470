#pragma once

// The states of a split row's chunks, in the workspace. Every block of the row reads all of them. The spare rows of the
// last tile have slots like any other.

#include "kernels/normalisation/shared_states.hpp"

namespace splitplan::kernels {

/// For a second launch: plain states, ordered by the launch boundary.
template <class State>
struct PlainSlots {
    static constexpr bool copy_for_each_reader = false;
    u8* memory;

    SPLITPLAN_FN void store(u64 slot, State state) const { reinterpret_cast<State*>(memory)[slot] = state; }
    SPLITPLAN_FN State load(u64 slot, bool& /*complete*/) const { return reinterpret_cast<const State*>(memory)[slot]; }
};

/// Within a launch. Each 32 bits of a state travel in one atomic 64-bit word beside the call's stamp, so a reader that
/// sees the stamp has the data and no fence is needed. Every call writes every word, so two stamps in turn are enough.
template <class State>
struct StampedSlots {
    /// Where many blocks poll one line, the store that they wait for queues behind them.
    static constexpr bool copy_for_each_reader = true;
    static constexpr u32 words = word_count<State>;
    u8* memory;
    u32 stamp;

    /// A slot that is not in the cache would cost its readers a trip to memory after it has been written.
    SPLITPLAN_FN void prepare(u64 slot) const { prefetch(reinterpret_cast<const u64*>(memory) + slot * words); }

    SPLITPLAN_FN void store(u64 slot, State state) const {
        const auto payload = reinterpret_bits<Words<words>>(state);
        SPLITPLAN_UNROLL
        for (u32 word = 0; word < words; ++word) {
            store_relaxed(reinterpret_cast<u64*>(memory) + (slot * words + word), u64{stamp} << 32 | payload.at[word]);
        }
    }

    /// Clears `complete` if this call has not yet written the state.
    SPLITPLAN_FN State load(u64 slot, bool& complete) const {
        Words<words> payload;
        SPLITPLAN_UNROLL
        for (u32 word = 0; word < words; ++word) {
            const u64 seen = load_relaxed(reinterpret_cast<const u64*>(memory) + (slot * words + word));
            payload.at[word] = static_cast<u32>(seen);
            complete = complete && seen >> 32 == stamp;
        }
        return reinterpret_bits<State>(payload);
    }
};

/// One lane's view of the slots of its rows.
template <class Config, class Slots>
class ChunkStates {
    using Index = typename Config::Index;
    using Reduction = typename Config::Rule::Reduction;
    using States = RowStates<Config>;

public:
    /// `reader` is the block's own split.
    template <class Part>
    SPLITPLAN_FN ChunkStates(Slots slots, const Part& part, Index reader)
        : slots_(slots), first_row_(part.first_row()), lane_(part.lane()), copy_(copies == 1 ? 0 : reader) {}

    SPLITPLAN_FN void prepare() const {
        if (lane_ < Config::splits) {
            slots_.prepare(slot(copy_, first_row_, lane_));
        }
    }

    SPLITPLAN_FN void publish(Index split, const States& states) const {
        repeat<divide_up<u32>(copies, Config::lanes), 1>([&](u32 turn) {
            if (const u32 copy = turn * Config::lanes + lane_; copy < copies) {
                SPLITPLAN_UNROLL
                for (int row = 0; row < States::rows; ++row) {
                    slots_.store(slot(copy, first_row_ + row, split), states.of[row]);
                }
            }
        });
    }

    /// The merge of this lane's share of its rows' states. It is void unless `complete` is set.
    SPLITPLAN_FN States collect(bool& complete) const {
        constexpr Index pieces = Config::splits * Config::joined;
        constexpr auto turns = static_cast<u32>(divide_up<Index>(pieces, Config::merge_lanes));
        States states = States::identity();
        complete = true;
        repeat<turns, (States::rows > 2 ? 1 : 4)>([&](u32 turn) {
            const Index piece = turn * Config::merge_lanes + lane_ % Config::merge_lanes;
            States found = States::identity();
            if (piece < pieces) {
                SPLITPLAN_UNROLL
                for (int row = 0; row < States::rows; ++row) {
                    found.of[row] = slots_.load(
                        slot(copy_, appearance(first_row_ + row, piece % Config::joined), piece / Config::joined),
                        complete);
                }
            }
            SPLITPLAN_UNROLL
            for (int row = 0; row < States::rows; ++row) {
                states.of[row] = turns == 1 ? found.of[row] : Reduction::merge(states.of[row], found.of[row]);
            }
        });
        return states;
    }

private:
    static constexpr u32 copies = Slots::copy_for_each_reader ? Config::splits : 1;

    /// Neighbouring threads get neighbouring states.
    static SPLITPLAN_FN Index slot(Index copy, Index row, Index split) {
        constexpr Index rows = Config::tiles * Config::tile_outputs;
        return copy * rows * Config::splits + (Config::across ? split * rows + row : row * Config::splits + split);
    }

    /// Of the rows that are one column of a matrix whose positions are joined, that with this number.
    static SPLITPLAN_FN Index appearance(Index row, Index number) {
        constexpr Index columns = Config::outputs / Config::joined;
        return Config::joined == 1 ? row : number * columns + row % columns;
    }

    Slots slots_;
    Index first_row_;
    u32 lane_;
    Index copy_;
};

template <class Config>
using PlainChunkStates = ChunkStates<Config, PlainSlots<typename Config::Rule::State>>;
template <class Config>
using StampedChunkStates = ChunkStates<Config, StampedSlots<typename Config::Rule::State>>;

} // namespace splitplan::kernels
