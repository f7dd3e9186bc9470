#pragma once

#include "kernels/attention/memory.hpp"
#include "kernels/attention/softmax.hpp"
#include "kernels/core/matrix_tile.hpp"

namespace splitplan::kernels {

/// The running softmax of one tile of query rows, spread over a wave's registers. Where waves share the rows' columns,
/// they take turns at runs of strips.
///
/// The rows are the narrow operand of both multiplies, scores = K q and sums = V' weights, so a small group wastes
/// little. The whole wave must make each call.
template <class Config>
class HeadTile {
public:
    using Tile = MatrixTile<typename Config::Operand, Config::wave, Config::matrix>;

    /// The lanes that share a row of V, and the strips of it that each holds.
    static constexpr int value_lanes = Tile::lines * Config::column_parts;
    static constexpr int value_strips = (Config::value_dim / strip_width + value_lanes - 1) / value_lanes;

    /// Multiplies that a strip of V feeds. In multiply `m`, wide row `r` of a lane is element `r * that + m`.
    static constexpr int strip_multiplies = strip_width / Tile::wide_rows;

    static SPLITPLAN_FN u32 column_part() { return thread_index().x / Config::wave % Config::column_parts; }

    /// Turns a step's scores into scaled weights, and brings the state to their row max.
    SPLITPLAN_FN void weigh(typename Tile::Sums* scores) {
        SPLITPLAN_UNROLL
        for (int own = 0; own < Tile::narrow_rows; ++own) {
            constexpr int per_tile = 4 / Tile::narrow_rows;
            const f32 decay = rows_[own].template weigh<per_tile * Config::unroll>(
                [&](int at) -> f32& { return scores[at / per_tile][at % per_tile * Tile::narrow_rows + own]; });
            SPLITPLAN_UNROLL
            for (int at = own; at < 4 * multiplies; at += Tile::narrow_rows) {
                sums_[at / 4][at % 4] *= decay;
            }
        }
    }

    /// Two indices, since HIP 6.3 folds their sum too late to keep the sums in registers.
    SPLITPLAN_FN void add(int strip, int multiply, const typename Tile::Wide& values,
                          const typename Tile::Quad& weights) {
        Tile::multiply((sums_ + strip * strip_multiplies)[multiply], values, weights);
    }

    /// Merges in the state of other keys.
    SPLITPLAN_FN void absorb(const HeadTile& other) {
        SPLITPLAN_UNROLL
        for (int own = 0; own < Tile::narrow_rows; ++own) {
            Row& row = rows_[own];
            const f32 row_max = max_or_nan(row.row_max, other.rows_[own].row_max);
            const f32 decay = fast_exp2(row.row_max - row_max);
            const f32 weight = fast_exp2(other.rows_[own].row_max - row_max);
            row = {row_max, multiply_add(other.rows_[own].row_sum, weight, row.row_sum * decay)};
            SPLITPLAN_UNROLL
            for (int at = own; at < 4 * multiplies; at += Tile::narrow_rows) {
                f32& sum = sums_[at / 4][at % 4];
                sum = multiply_add(other.sums_[at / 4][at % 4], weight, sum * decay);
            }
        }
    }

    /// Writes this wave's columns of the block's state rows from `first_row` on.
    SPLITPLAN_FN void store(f32* states, u32 first_row) const {
        SPLITPLAN_UNROLL
        for (int own = 0; own < Tile::narrow_rows; ++own) {
            const Floats<2> row_stats = rows_[own].total();
            const u32 row = first_row + Tile::narrow_row_of(own);
            if (row < Config::block_rows) {
                f32* const state = states + row * state_pitch<Config>;
                store_sums(own, state);
                if (thread_index().x % (Config::wave * Config::column_parts) < Tile::narrow_period) {
                    *reinterpret_cast<Floats<2>*>(state + Config::value_dim) = row_stats;
                }
            }
        }
    }

private:
    using Row = RowSoftmax<typename Config::Operand, Tile::narrow_period, Config::wave>;

    static constexpr int multiplies = value_strips * strip_multiplies;

    SPLITPLAN_FN void store_sums(int own, f32* row) const {
        SPLITPLAN_UNROLL
        for (int sum = own; sum < 4; sum += Tile::narrow_rows) {
            const u32 wide_row = pinned(Tile::wide_row_of(sum));
            SPLITPLAN_UNROLL
            for (int multiply = 0; multiply < multiplies; multiply += 4) {
                const u32 strip =
                    multiply / strip_multiplies * value_lanes + column_part() * Tile::lines + wide_row % Tile::lines;
                const u32 element = wide_row / Tile::lines * strip_multiplies + multiply % strip_multiplies;
                const auto* const four = sums_ + multiply;
                const Floats<4> quad{{four[0][sum], four[1][sum], four[2][sum], four[3][sum]}};
                if (strip * strip_width < Config::value_dim) {
                    *reinterpret_cast<Floats<4>*>(row + strip * strip_width + element) = quad;
                }
            }
        }
    }

    Row rows_[Tile::narrow_rows];
    typename Tile::Sums sums_[multiplies] = {};
};

} // namespace splitplan::kernels
