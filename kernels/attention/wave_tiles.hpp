#pragma once

#include "kernels/attention/head_tile.hpp"
#include "kernels/attention/narrow_cache.hpp"
#include "kernels/attention/scores.hpp"
#include "kernels/attention/staged_rows.hpp"

namespace splitplan::kernels {

/// The same element of four strips.
template <class Element>
SPLITPLAN_FN Vector<Element, 4> column_of(const Vector<Element, strip_width> (&strips)[4], int element) {
    const auto word = [&](int strip) { return strips[strip].words.at[element * sizeof(Element) / 4]; };
    if constexpr (is_half<Element>) {
        const bool high = element % 2 != 0;
        return {{{pair_halves(word(0), word(1), high), pair_halves(word(2), word(3), high)}}};
    } else {
        return {{{word(0), word(1), word(2), word(3)}}};
    }
}

/// A wave's arithmetic on staged steps: its tiles of query rows, and their states. The whole wave must make each call.
template <class Config, class Queries>
class WaveTiles {
    using Operand = typename Config::Operand;
    using Heads = HeadTile<Config>;
    using Tile = typename Heads::Tile;
    using Strip = Vector<Operand, strip_width>;

    static constexpr int tiles = Config::row_tiles;
    static constexpr int unroll = Config::unroll;
    static constexpr bool by_block = Config::memory.stages != 0;
    static constexpr bool scales_queries = !is_same<Operand, typename Config::Element>;

    /// Where a wave's own next step waits in registers, there is no room for the queries.
    static constexpr bool holds_queries = has_async_copies || by_block || scales_queries;

    /// `mma` wants the words of two keys in turn, which would take a move each if lanes read whole strips. A strip of q
    /// is then a word each of four vectors.
    static constexpr bool reads_matrices = Config::matrix == MatrixUnit::mma && !is_float8<typename Config::Cache>;

    /// The lanes that share a row of q or K, and the strips of it that each holds.
    static constexpr int key_lanes = Tile::parts * Config::column_parts;
    static constexpr int key_strips = (Config::head_dim / strip_width + key_lanes - 1) / key_lanes;

public:
    using Scores = f32[tiles * unroll][4];
    using Weights = typename Tile::Quad[tiles * unroll];

    static constexpr u32 tile_registers =
        ((Config::in_laps ? 2 : 1) * sizeof(Heads) + (holds_queries ? key_strips * sizeof(Strip) : 0)) / 4;

    explicit SPLITPLAN_FN WaveTiles(const Queries& staged) : staged_(staged) {}

    /// They must have arrived.
    SPLITPLAN_FN void read_queries() {
        SPLITPLAN_UNROLL
        for (int tile = 0; tile < tiles && holds_queries; ++tile) {
            SPLITPLAN_UNROLL
            for (int strip = 0; strip < key_strips; ++strip) {
                queries_[tile][strip] = read_query_strip(tile, strip);
            }
            if constexpr (scales_queries) {
                scale_queries(queries_[tile], query_factors_[tile]);
            }
        }
    }

    /// Two chains of multiplies, since the last step waits for the longer. `scores` must be zero.
    template <class Keys>
    SPLITPLAN_FN void multiply_keys(const Keys& keys, Scores& scores) const {
        Scores others = {};
        SPLITPLAN_UNROLL
        for (int at = 0; at < key_strips * unroll; ++at) {
            const int strip = at / unroll;
            const int slice = at % unroll;
            typename Tile::Wide halves[2];
            read_keys(keys, slice * int{tile_keys}, strip, halves);
            SPLITPLAN_UNROLL
            for (int tile = 0; tile < tiles; ++tile) {
                const Strip query = holds_queries ? queries_[tile][strip] : read_query_strip(tile, strip);
                Tile::multiply(scores[tile * unroll + slice], halves[0], quad_of(query, 0));
                Tile::multiply(others[tile * unroll + slice], halves[1], quad_of(query, 1));
            }
        }
        SPLITPLAN_UNROLL
        for (int at = 0; at < tiles * unroll * 4; ++at) {
            f32& score = scores[at / 4][at % 4];
            score += others[at / 4][at % 4];
            if constexpr (scales_queries) {
                score *= query_factors_[at / 4 / unroll][at % Tile::narrow_rows];
            }
        }
    }

    SPLITPLAN_FN void weigh(Scores& scores, const AttentionExtents& extents, const AttentionTask& task, u32 first_key,
                            Weights& weights) {
        scale_and_mask<Config>(scores, extents, task, first_key, [](int tile, int sum) {
            return ScorePlace{first_row() + tile / unroll * Tile::lines + Tile::narrow_row_of(sum),
                              tile % unroll * tile_keys + Tile::wide_row_of(sum)};
        });
        SPLITPLAN_UNROLL
        for (int tile = 0; tile < tiles; ++tile) {
            tiles_[tile].weigh(scores + tile * unroll);
            SPLITPLAN_UNROLL
            for (int slice = 0; slice < unroll; ++slice) {
                weights[tile * unroll + slice] = Tile::as_narrow(scores[tile * unroll + slice]);
            }
        }
    }

    /// A lane reads the four keys whose weights it holds, so V is transposed within its own registers.
    template <class Values>
    SPLITPLAN_FN void multiply_values(const Values& values, const Weights& weights) {
        SPLITPLAN_UNROLL
        for (int at = 0; at < Heads::value_strips * unroll; ++at) {
            const int slice = at / Heads::value_strips;
            const int strip = at % Heads::value_strips;
            const LaneIndex column{strip * Heads::value_lanes, Heads::column_part() * Tile::lines + Tile::line()};
            Strip strips[4];
            SPLITPLAN_UNROLL
            for (int key = 0; key < 4; ++key) {
                const LaneIndex row{slice * int{tile_keys} + Tile::depth_step(key), Tile::first_depth()};
                strips[key] =
                    as_operands<Operand>(values.template read<Heads::value_lanes, Config::value_dim>(row, column));
            }
            SPLITPLAN_UNROLL
            for (int multiply = 0; multiply < Heads::strip_multiplies; ++multiply) {
                typename Tile::Wide wide;
                SPLITPLAN_UNROLL
                for (int row = 0; row < Tile::wide_rows; ++row) {
                    wide[row] = column_of(strips, row * Heads::strip_multiplies + multiply);
                }
                SPLITPLAN_UNROLL
                for (int tile = 0; tile < tiles; ++tile) {
                    tiles_[tile].add(strip, multiply, wide, weights[tile * unroll + slice]);
                }
            }
        }
    }

    /// After a lap it sets the state aside and starts afresh. Over a long segment, a running sum would come to round
    /// each key away, and one early row max would make all later weights faint.
    SPLITPLAN_FN void end_step() {
        if (Config::in_laps && ++steps_ % (lap_keys / tile_keys / unroll) == 0) {
            SPLITPLAN_UNROLL
            for (int tile = 0; tile < tiles; ++tile) {
                earlier_[tile].absorb(tiles_[tile]);
                tiles_[tile] = Heads();
            }
        }
    }

    SPLITPLAN_FN void store(f32* states) {
        SPLITPLAN_UNROLL
        for (int tile = 0; tile < tiles; ++tile) {
            if constexpr (Config::in_laps) {
                tiles_[tile].absorb(earlier_[tile]);
            }
            tiles_[tile].store(states, first_row() + tile * Tile::lines);
        }
    }

private:
    static SPLITPLAN_FN u32 first_row() {
        return by_block ? thread_index().x / (Config::wave * Config::column_parts) * (tiles * Tile::lines) : 0;
    }

    template <class Staged>
    static SPLITPLAN_FN Strip read_key_strip(const Staged& rows, LaneIndex row, int strip) {
        const LaneIndex column{strip * key_lanes, Heads::column_part() * Tile::parts + Tile::part()};
        return as_operands<Operand>(rows.template read<key_lanes>(row, column));
    }

    [[nodiscard]] SPLITPLAN_FN Strip read_query_strip(int tile, int strip) const {
        if constexpr (reads_matrices) {
            return {staged_.template read_matrices<4, key_lanes>(
                {tile * Tile::lines, first_row()}, {strip * key_lanes, Heads::column_part() * Tile::parts})};
        } else {
            return read_key_strip(staged_, {tile * Tile::lines, first_row() + Tile::line()}, strip);
        }
    }

    /// The operands that meet the two halves of a strip of q.
    template <class Keys>
    static SPLITPLAN_FN void read_keys(const Keys& keys, int first_key, int strip, typename Tile::Wide (&halves)[2]) {
        SPLITPLAN_UNROLL
        for (int at = 0; at < (reads_matrices ? 2 : Tile::wide_rows); ++at) {
            if constexpr (reads_matrices) {
                const Words<4> words = keys.template read_matrices<2, key_lanes>(
                    {first_key, 0}, {strip * key_lanes + 2 * at, Heads::column_part() * Tile::parts});
                halves[at][0] = {{{words.at[0], words.at[2]}}};
                halves[at][1] = {{{words.at[1], words.at[3]}}};
            } else {
                const Strip key = read_key_strip(keys, {first_key + at * Tile::lines, Tile::line()}, strip);
                halves[0][at] = quad_of(key, 0);
                halves[1][at] = quad_of(key, 1);
            }
        }
    }

    /// The strips still hold bf16. `factors` get what undoes the scale, for the rows of this lane's scores.
    static SPLITPLAN_FN void scale_queries(Strip (&strips)[key_strips], f32 (&factors)[Tile::narrow_rows]) {
        constexpr bool parts_are_neighbours = Config::matrix == MatrixUnit::mma;
        QueryScale scale;
        SPLITPLAN_UNROLL
        for (int at = 0; at < 4 * key_strips; ++at) {
            scale.include(strips[at / 4].words.at[at % 4]);
        }
        scale.agree(parts_are_neighbours ? 1 : Tile::lines);
        SPLITPLAN_UNROLL
        for (int at = 0; at < 4 * key_strips; ++at) {
            u32& pair = strips[at / 4].words.at[at % 4];
            pair = scale.to_halves(pair);
        }
        SPLITPLAN_UNROLL
        for (int own = 0; own < Tile::narrow_rows; ++own) {
            const u32 holder = Tile::narrow_row_of(own) * (parts_are_neighbours ? Tile::parts : 1);
            factors[own] = reinterpret_bits<f32>(shuffle_from<Config::wave>(scale.inverse(), holder));
        }
    }

    Queries staged_;
    Strip queries_[tiles][key_strips] = {};
    f32 query_factors_[tiles][Tile::narrow_rows] = {};
    Heads tiles_[tiles];
    Heads earlier_[tiles];
    u32 steps_ = 0;
};

} // namespace splitplan::kernels
