#pragma once

// Where a tile's sums go: to y, or to the workspace as partials, which are merged as a reduction's are.

#include "kernels/core/numbers.hpp"
#include "kernels/gemm/decoder.hpp"
#include "kernels/gemm/routing.hpp"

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

/// Sums go to y a state or an element at a time.
enum class Route : u8 { whole_states, elements };

/// A tile's outputs as states, numbered along n first. Partials are laid out [tile][segment][state].
template <class Config>
class TileResults {
public:
    using Index = typename Config::Index;
    using State = Floats<Config::width>;

    static constexpr auto row_states = divide_up<u32>(Config::tile_n, Config::width);
    static constexpr u32 states = Config::tile_m * row_states;

    SPLITPLAN_FN TileResults(const GemmParameters<Config>& parameters, Index tile, const TilePlace<Config>& place)
        : y_(parameters.y), partials_{parameters.workspace() + Config::partials_offset}, place_(place),
          first_slot_(tile * Config::most_segments * states) {}

    static SPLITPLAN_FN u32 row_of(u32 number) { return number / row_states; }
    static SPLITPLAN_FN u32 column_of(u32 number) { return number % row_states * Config::width; }

    /// `sums.for_each(put)` gives a segment's states. The route is chosen outside it, so that there is one test and not
    /// one for each state.
    template <class Sums>
    SPLITPLAN_FN void deliver(const Segment<Index>& segment, const Sums& sums) const {
        if (FinishStrategy<Config::finish>::has_partials && segment.count > 1) {
            sums.for_each([&](u32 row, u32 column, const State& state) {
                partials_.publish(first_slot_ + segment.number * states + row * row_states + column / Config::width,
                                  state);
            });
        } else if (route_to_y() == Route::whole_states) {
            sums.for_each(
                [&](u32 row, u32 column, const State& state) { write(Route::whole_states, row, column, state); });
        } else {
            sums.for_each([&](u32 row, u32 column, const State& state) { write(Route::elements, row, column, state); });
        }
    }

    [[nodiscard]] SPLITPLAN_FN const PartialsOf<Config>& partials() const { return partials_; }
    [[nodiscard]] SPLITPLAN_FN Index first_slot() const { return first_slot_; }

    SPLITPLAN_FN void finish(u32 number, const State& state) const {
        write(route_to_y(), row_of(number), column_of(number), state);
    }

    /// The whole block must call it.
    SPLITPLAN_FN void write_zeros() const {
        SPLITPLAN_UNROLL_BY(1)
        for (u32 number = thread_index().x; number < states; number += Config::block) {
            write(Route::elements, row_of(number), column_of(number), {});
        }
    }

private:
    using Element = typename Config::Output;

    struct alignas(Config::width * sizeof(Element)) Outputs {
        Element at[Config::width];
    };

    /// Given `Outputs`, NVIDIA's compiler shares the stores with the other route, and so makes them one by one.
    struct alignas(Outputs) Stored {
        using Part = Conditional<(sizeof(Outputs) > 4), u64, Conditional<sizeof(Outputs) == 4, u32, u16>>;
        Part at[sizeof(Outputs) / sizeof(Part)];
    };

    [[nodiscard]] SPLITPLAN_FN Route route_to_y() const {
        constexpr bool states_are_whole = Config::n % Config::width == 0 && Config::tile_n % Config::width == 0;
        return Config::width == 1 || (states_are_whole && reinterpret_cast<u64>(y_) % sizeof(Outputs) == 0)
                   ? Route::whole_states
                   : Route::elements;
    }

    /// By the factors that all quantised weights share.
    static SPLITPLAN_FN State scaled(State state) {
        if constexpr (is_quantised<Config>) {
            SPLITPLAN_UNROLL
            for (f32& sum : state.at) {
                sum *= Decoder<Config>::factor * reinterpret_bits<f32>(u32{Config::weight_scale});
            }
        }
        return state;
    }

    static SPLITPLAN_FN Outputs rounded(const State& state) {
        constexpr bool bfloat = is_same<Element, bf16>;
        if constexpr (is_half<Element> && rounds_pairs<bfloat>) {
            Words<(Config::width + 1) / 2> pairs;
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Config::width; at += 2) {
                pairs.at[at / 2] = round_pair<bfloat>(state.at[at], state.at[(at + 1) % Config::width]);
            }
            return reinterpret_bits<Outputs>(pairs);
        } else {
            Outputs outputs;
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Config::width; ++at) {
                outputs.at[at] = convert<Element>(state.at[at]);
            }
            return outputs;
        }
    }

    SPLITPLAN_FN void write(Route route, u32 row, u32 column, const State& state) const {
        if (!place_.writes(row)) {
            return;
        }
        Element* const first = y_ + u64{place_.y_row(row)} * Config::n + place_.columns.first + column;
        const Outputs outputs = rounded(scaled(state));
        if (route == Route::whole_states) {
            if (column >= place_.columns.shared) {
                *reinterpret_cast<Stored*>(first) = reinterpret_bits<Stored>(outputs);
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

    Element* y_;
    PartialsOf<Config> partials_;
    TilePlace<Config> place_;
    Index first_slot_;
};

/// The job of merging `count` of a tile's states, from number `first` on.
template <class Config>
struct TileMerge {
    using Parameters = GemmParameters<Config>;
    using Index = typename Config::Index;

    static constexpr Index most_segments = Config::most_segments;
    static constexpr u32 stride = TileResults<Config>::states;
    /// By the size of one sum. HIP 5's host pass refuses the call unless it depends on `Config`.
    static constexpr u32 in_flight = partials_in_flight(sizeof(typename Config::Reduction::State) / Config::width);

    TileResults<Config> results;
    Index segments;
    u32 first = 0;
    u32 count = stride;

    template <u32 Each>
    static SPLITPLAN_FN TileMerge of_block(const Parameters& parameters) {
        constexpr u32 tile_blocks = divide_up(stride, Each);
        constexpr TileLine<Index> line = Config::line;
        const Index tile = block_index().x / tile_blocks;
        const TilesOf<Config> tiles(parameters);
        const bool exists = Config::experts == 0 || tile < tiles.count();
        const TilePlace<Config> place = tiles.place(exists ? tile : 0);
        const Index segments = exists && place.has_products() ? line.tile_segments(tile) : 0;
        const u32 first = block_index().x % tile_blocks * Each;
        return {{parameters, tile, place}, segments, first, lesser(Each, u32{stride} - first)};
    }

    [[nodiscard]] SPLITPLAN_FN bool has_work() const { return segments > 1; }
    [[nodiscard]] SPLITPLAN_FN const PartialsOf<Config>& partials() const { return results.partials(); }
    [[nodiscard]] SPLITPLAN_FN Index slot(u32 number) const { return results.first_slot() + first + number; }
    SPLITPLAN_FN void finish(u32 number, const Floats<Config::width>& state) const {
        results.finish(first + number, state);
    }
};

template <class Config>
using MergeTiles = MergeLaunch<Config, TileMerge<Config>>;

} // namespace splitplan::kernels
