#pragma once

#include "kernels/gemm/decoder.hpp"
#include "kernels/gemm/matrix_sums.hpp"
#include "kernels/gemm/operands.hpp"
#include "kernels/platform/selection.hpp"

namespace splitplan::kernels {

/// `MatrixSums` on quantised weights. In a turn a lane has one vector of each of its rows of w, and so `x_vectors` of
/// x.
///
/// A scale that goes on sums needs multiplies whose depth lies in one group. The four lanes of a row hold a run, so
/// where that has several groups they first trade words, until each has a part of every group.
template <class Config>
class QuantisedSums : public MatrixSums<Config> {
protected:
    using Base = MatrixSums<Config>;
    using Tile = typename Base::Tile;
    using Element = typename Config::Element;
    using Codes = Decoder<Config>;
    using Base::fold;
    using Base::wide_tiles;

    static constexpr u32 width = 16 * Config::packed; ///< The weights of a vector.
    static constexpr u32 run = run_bytes * Config::packed;
    static constexpr bool scales_sums = has_groups<Config> && !Codes::scales_weights;

    /// The rows of a wide tile that a lane has sums of.
    static constexpr u32 sum_lines = 4 / Tile::narrow_rows;

public:
    using Base::w_rows;
    using Base::x_rows;

    static constexpr u32 x_vectors = width / 8;

    /// In a turn a lane needs `line_scales` neighbouring scales for each of `scale_lines` rows of the matrix unit.
    static constexpr u32 scale_lines = Codes::scales_weights ? w_rows : sum_lines * wide_tiles;
    static constexpr u32 line_scales =
        has_groups<Config> ? greater<u32>((scales_sums ? run : width) / greater(Config::group_size, 1), 1) : 0;

    /// The bits of a word's number in its vector that are traded with those of its lane's part.
    static constexpr u32 traded = scales_sums ? 4 - 4 / greater(line_scales, 1U) : 0;

    static SPLITPLAN_FN u32 scale_row_of(u32 number) { return scale_line(number) / fold; }
    static SPLITPLAN_FN u32 scale_position(u32 number) {
        return scale_line(number) % fold * run + (scales_sums ? 0 : Tile::part() * width);
    }

    static SPLITPLAN_FN u32 first_x_vector() {
        const u32 part = Tile::part();
        return (Tile::line() % fold * Tile::parts + (part & ~traded)) * x_vectors + (part & traded);
    }
    static SPLITPLAN_FN constexpr u32 x_vector_after(u32 number) { return (number & traded) * 4 + (number & ~traded); }

    static SPLITPLAN_FN FullVector<Element> arranged(const FullVector<Element>& x) { return Codes::arranged(x); }

    /// Asks for the scales of whole rows now, so that they are there in the end.
    SPLITPLAN_FN QuantisedSums(const TileOperands<Config>& operands, u32 pass) : Base(operands, pass) {
        if constexpr (!has_groups<Config>) {
            SPLITPLAN_UNROLL
            for (u32 line = 0; line < scale_lines; ++line) {
                const u32 row = operands.scale_row(ThreadGroup<Config>::first_column(pass) + scale_row_of(line));
                row_scales_[line] = reinterpret_bits<f32>(load_word(operands.scales.at(row)));
            }
        }
    }

    template <class Turn>
    SPLITPLAN_FN void add(const Turn& turn) {
        Words<4> codes[w_rows];
        SPLITPLAN_UNROLL
        for (u32 row = 0; row < w_rows; ++row) {
            codes[row] = turn.w(row).words;
            trade<1>(codes[row]);
            trade<2>(codes[row]);
        }
        SPLITPLAN_UNROLL
        for (u32 group = 0; group < groups; ++group) {
            if constexpr (scales_sums) {
                typename Base::Sums unscaled = {};
                add_group(unscaled, turn, codes, group);
                add_scaled(turn, group, unscaled);
            } else {
                add_group(this->sums_, turn, codes, group);
            }
        }
    }

    SPLITPLAN_FN void hand_over() {
        SPLITPLAN_UNROLL
        for (u32 line = 0; !has_groups<Config> && line < scale_lines; ++line) {
            for_each_sum(line, [&](u32 row, u32 tile, u32 at) { this->sums_[tile][row][at] *= row_scales_[line]; });
        }
        Base::hand_over();
    }

protected:
    template <class Turn>
    SPLITPLAN_FN void add_scaled(const Turn& turn, u32 group, const f32 (*unscaled)[x_rows][4]) {
        SPLITPLAN_UNROLL
        for (u32 line = 0; line < scale_lines; ++line) {
            const f32 scale = Codes::value_of(turn.scale(line, group));
            for_each_sum(line, [&](u32 row, u32 tile, u32 at) {
                f32& sum = this->sums_[tile][row][at];
                sum = multiply_add(unscaled[tile][row][at], scale, sum);
            });
        }
    }

private:
    static constexpr u32 groups = greater(line_scales, 1U); ///< That a lane's vector has parts of.

    template <bool Excess = false, class Turn>
    static SPLITPLAN_FN void add_group(typename Base::Sums& sums, const Turn& turn, const Words<4> (&codes)[w_rows],
                                       u32 group) {
        if constexpr (Codes::has_excesses && !Excess) {
            bool has_excess = false;
            SPLITPLAN_UNROLL
            for (u32 row = 0; row < w_rows; ++row) {
                has_excess |= Codes::has_excess(turn.scale(row, group));
            }
            if (__builtin_expect(wave_ballot(has_excess) != 0, 0)) {
                add_group<true>(sums, turn, codes, group);
                return;
            }
        }
        u32 multipliers[w_rows] = {};
        if constexpr (Codes::scales_weights) {
            SPLITPLAN_UNROLL
            for (u32 row = 0; row < w_rows; ++row) {
                multipliers[row] = Codes::multiplier_of(turn.scale(row, group));
            }
        }
        SPLITPLAN_UNROLL
        for (u32 number = group * x_vectors / groups; number < (group + 1) * x_vectors / groups; ++number) {
            FullVector<Element> w[w_rows];
            SPLITPLAN_UNROLL
            for (u32 row = 0; row < w_rows; ++row) {
                w[row] = Codes::decode(codes[row], number, multipliers[row]);
                if constexpr (Excess) {
                    SPLITPLAN_UNROLL
                    for (u32& pair : w[row].words.at) {
                        pair = Codes::with_excess(pair, turn.scale(row, group));
                    }
                }
            }
            FullVector<Element> x[x_rows];
            SPLITPLAN_UNROLL
            for (u32 row = 0; row < x_rows; ++row) {
                x[row] = turn.x(row, number);
            }
            Base::multiply(sums, x, w);
        }
    }

    static SPLITPLAN_FN u32 scale_line(u32 number) {
        return Codes::scales_weights ? number * Tile::lines + Tile::line()
                                     : number / sum_lines * 16 +
                                           Tile::wide_row_of(static_cast<int>(number % sum_lines * Tile::narrow_rows));
    }

    /// Calls `body(row, tile, at)` for the sums of one of the lane's lines.
    template <class Body>
    static SPLITPLAN_FN void for_each_sum(u32 line, Body body) {
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < x_rows * Tile::narrow_rows; ++at) {
            body(at / Tile::narrow_rows, line / sum_lines,
                 line % sum_lines * Tile::narrow_rows + at % Tile::narrow_rows);
        }
    }

    template <u32 Bit>
    static SPLITPLAN_FN void trade(Words<4>& codes) {
        if constexpr ((traded & Bit) != 0) {
            const bool second = (Tile::part() & Bit) != 0;
            SPLITPLAN_UNROLL
            for (u32 pair = 0; pair < 2; ++pair) {
                const u32 at = pair * (3 - Bit);
                const u32 low = codes.at[at];
                const u32 high = codes.at[at + Bit];
                const u32 given = shuffle_xor(second ? low : high, Bit * (Tile::narrow_rows == 2 ? 1 : Tile::lines));
                codes.at[at] = second ? given : low;
                codes.at[at + Bit] = second ? high : given;
            }
        }
    }

    f32 row_scales_[scale_lines] = {};
};

} // namespace splitplan::kernels
