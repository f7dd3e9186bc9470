#pragma once

// Where a tile's sums go: to y, or to the workspace as partials, which are merged as a reduction's are.

#include "splitplan/kernels/core/numbers.hpp"
#include "splitplan/kernels/core/team.hpp"
#include "splitplan/kernels/gemm/config.hpp"

namespace splitplan::kernels {

/// Split-K as a reduction, on `Width` neighbouring outputs.
template <int Width>
struct PartialSums {
    using State = Floats<Width>;
    static constexpr bool commutative = true;
    static constexpr bool selects_by_wave_max = false;

    static SPLITPLAN_FN State identity() { return {}; }

    static SPLITPLAN_FN State merge(State a, const State& b) {
        SPLITPLAN_UNROLL
        for (int at = 0; at < Width; ++at) {
            a.at[at] += b.at[at];
        }
        return a;
    }
};

/// A tile's outputs as states, numbered along n first. Partials are laid out [tile][piece][state].
template <class Config>
class TileResults {
public:
    using Index = typename Config::Index;
    using State = Floats<Config::width>;

    static constexpr auto row_states = divide_up<u32>(Config::tile_n, Config::width);
    static constexpr u32 states = Config::tile_m * row_states;

    SPLITPLAN_FN TileResults(const GemmParameters<Config>& parameters, Index tile)
        : y_(parameters.y), partials_{parameters.workspace + Config::partials_offset}, place_(tile),
          first_slot_(tile * Config::most_pieces * states) {}

    static SPLITPLAN_FN u32 row_of(u32 number) { return number / row_states; }
    static SPLITPLAN_FN u32 column_of(u32 number) { return number % row_states * Config::width; }

    SPLITPLAN_FN void write(u32 number, const State& state) const {
        const u32 column = column_of(number);
        Element* const first = y_ + u64{place_.rows.first + row_of(number)} * Config::n + place_.columns.first + column;
        Outputs outputs;
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Config::width; ++at) {
            outputs.at[at] = convert<Element>(state.at[at]);
        }
        if (row_of(number) < place_.rows.shared) {
            return;
        }
        if (states_are_whole && reinterpret_cast<u64>(y_) % sizeof(Outputs) == 0) {
            if (column >= place_.columns.shared) {
                *reinterpret_cast<Outputs*>(first) = outputs;
            }
            return;
        }
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Config::width; ++at) {
            if (column + at >= place_.columns.shared && column + at < Config::tile_n) {
                first[at] = outputs.at[at];
            }
        }
    }

    SPLITPLAN_FN void publish(Index piece, u32 number, const State& state) const {
        partials_.publish(first_slot_ + piece * states + number, state);
    }

    /// Merges and writes at most `Most` states from number `first` on. The whole block must call it.
    template <u32 Most>
    SPLITPLAN_FN void merge(Index pieces, u32 first) const {
        merge_each<Config, Config::merge_lanes, Most>(
            lesser(Most, states - first),
            [&](u32 number, u32 lane) {
                return merge_lane_partials<Config, Config::most_pieces, states, partials_in_flight(sizeof(f32))>(
                    partials_, first_slot_ + first + number, pieces, lane);
            },
            [&](u32 number, const State& state) { write(first + number, state); });
    }

private:
    using Element = typename Config::Element;

    struct alignas(Config::width * sizeof(Element)) Outputs {
        Element at[Config::width];
    };

    static constexpr bool states_are_whole = Config::n % Config::width == 0 && Config::tile_n % Config::width == 0;

    Element* y_;
    PartialsOf<Config> partials_;
    TilePlace<Config> place_;
    Index first_slot_;
};

/// The second launch: the merge, spread over the outputs.
template <class Config>
struct MergeTiles {
    using Parameters = GemmParameters<Config>;
    using Index = typename Config::Index;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        constexpr u32 teams = Config::block / Config::merge_lanes;
        constexpr u32 tile_blocks = divide_up(TileResults<Config>::states, teams);
        constexpr TileLine<Index> line = Config::line;
        const Index tile = block_index().x / tile_blocks;
        const Index pieces = line.pieces(tile);
        const TileResults<Config> results(parameters, tile);
        wait_for_previous_launch();
        if (pieces > 1) {
            results.template merge<teams>(pieces, block_index().x % tile_blocks * teams);
        }
    }
};

} // namespace splitplan::kernels
