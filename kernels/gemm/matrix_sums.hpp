#pragma once

#include "kernels/gemm/operands.hpp"
#include "kernels/gemm/thread_groups.hpp"

namespace splitplan::kernels {

/// Where w is not quantised, a vector of it goes with the same vector of x, and with no scale.
template <class Config>
struct PlainTurns {
    static constexpr u32 x_vectors = 1;
    static constexpr u32 traded = 0;
    static constexpr u32 scale_lines = 0;
    static constexpr u32 line_scales = 0;
    static SPLITPLAN_FN constexpr u32 x_vector_after(u32 /*number*/) { return 0; }

    using Loaded = FullVector<typename Config::Element>;
    static SPLITPLAN_FN Loaded arranged(const Loaded& x) { return x; }

    template <class Turn, u32 XRows, u32 WRows>
    static SPLITPLAN_FN void read(const Turn& turn, Loaded (&x)[XRows], Loaded (&w)[WRows]) {
        SPLITPLAN_UNROLL
        for (u32 row = 0; row < WRows; ++row) {
            w[row] = turn.w(row);
        }
        SPLITPLAN_UNROLL
        for (u32 row = 0; row < XRows; ++row) {
            x[row] = turn.x(row, 0);
        }
    }
};

/// A wave on a matrix unit. w is the wide operand, so a small m wastes little.
///
/// A tile with fewer rows than the unit is *folded*: `fold` neighbouring rows of each operand are successive runs of 64
/// bytes from one row of the tensor. The sums of like runs are the layers of an output, and the others are dropped. So
/// a wave loads long runs of few rows, with no lane idle.
template <class Config>
class MatrixSums : public PlainTurns<Config> {
protected:
    using Element = typename Config::Element;
    using Tile =
        MatrixTile<Element, Config::wave, Config::matrix == MatrixUnit::wgmma ? MatrixUnit::mma : Config::matrix>;

    static constexpr u32 fold = Config::fold;
    static constexpr u32 rows_at_once = Tile::lines / fold;

public:
    static constexpr u32 turns = fold == 1 && !is_quantised<Config> ? 2 : 1;

    static constexpr u32 x_rows = Config::thread_group_m / rows_at_once;
    static constexpr u32 w_rows = Config::thread_group_n / Config::passes / rows_at_once;

    static SPLITPLAN_FN u32 w_row_of(u32 number) { return number * rows_at_once + Tile::line() / fold; }
    static SPLITPLAN_FN u32 x_row_of(u32 number) { return w_row_of(number); }
    static SPLITPLAN_FN u32 first_vector() { return Tile::line() % fold * Tile::parts + turns * Tile::part(); }
    static SPLITPLAN_FN u32 first_x_vector() { return first_vector(); }

    SPLITPLAN_FN MatrixSums(const TileOperands<Config>& /*operands*/, u32 pass) : pass_(pass) {}

    template <class Turn>
    SPLITPLAN_FN void add(const Turn& turn) {
        FullVector<Element> x[x_rows];
        FullVector<Element> w[w_rows];
        MatrixSums::read(turn, x, w);
        multiply(sums_, x, w);
    }

    SPLITPLAN_FN void hand_over() const {
        SPLITPLAN_UNROLL
        for (int sum = 0; sum < 4; ++sum) {
            const u32 narrow = Tile::narrow_row_of(sum);
            const u32 wide = Tile::wide_row_of(sum);
            f32* const first = ThreadGroup<Config>::sum_at(wide % fold, narrow / fold, wide / fold, pass_);
            const bool kept = narrow % fold == wide % fold && ThreadGroup<Config>::has_outputs();
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < x_rows * wide_tiles; ++at) {
                const u32 row = at / wide_tiles;
                const u32 tile = at % wide_tiles;
                // Read within the branch, the sums would be indexed at run time by HIP 5, and so live in scratch.
                const f32 value = sums_[tile][row][sum];
                if (kept) {
                    first[row * rows_at_once * sums_layout<Config>.pitch + tile * 16 / fold] = value;
                }
            }
        }
    }

protected:
    static constexpr u32 wide_tiles = w_rows / Tile::wide_rows;
    using Sums = typename Tile::Sums[wide_tiles][x_rows];

    static SPLITPLAN_FN void multiply(Sums& sums, const FullVector<Element> (&x)[x_rows],
                                      const FullVector<Element> (&w)[w_rows]) {
        constexpr u32 quads = vector_width<Element> / 4;
        constexpr bool tile_by_tile = wide_tiles > 8; // There are no registers to hold all of w.
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < quads * wide_tiles; ++at) {
            const int quad = static_cast<int>(tile_by_tile ? at % quads : at / wide_tiles);
            const u32 tile = tile_by_tile ? at / quads : at % wide_tiles;
            typename Tile::Wide wide;
            SPLITPLAN_UNROLL
            for (int row = 0; row < Tile::wide_rows; ++row) {
                wide[row] = quad_of(w[tile * Tile::wide_rows + row], quad);
            }
            SPLITPLAN_UNROLL
            for (u32 row = 0; row < x_rows; ++row) {
                Tile::multiply(sums[tile][row], wide, quad_of(x[row], quad));
            }
        }
    }

    Sums sums_ = {};
    u32 pass_;
};

} // namespace splitplan::kernels
