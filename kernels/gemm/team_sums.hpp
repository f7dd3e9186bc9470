#pragma once

// One team's sums for `team_m` by `team_n` outputs. In each of its `turns` at a granule, a lane hands `add` a packet of
// each of its rows of x and w: the packet after `first_packet()` by the turn's number.

#include "splitplan/kernels/core/matrix_tile.hpp"
#include "splitplan/kernels/gemm/config.hpp"

namespace splitplan::kernels {

/// A wave on a matrix unit. w is the wide operand, so a small m wastes little.
template <class Config>
class MatrixSums {
    using Element = typename Config::Element;
    using Tile = MatrixTile<Element, Config::wave, Config::matrix>;

public:
    static constexpr u32 lanes = Config::wave;
    static constexpr u32 turns = granule_bytes / 16 / Tile::parts;
    static constexpr u32 x_rows = Config::team_m / Tile::lines;
    static constexpr u32 w_rows = Config::team_n / Tile::lines;

    static SPLITPLAN_FN u32 row_of(u32 number) { return number * Tile::lines + Tile::line(); }
    static SPLITPLAN_FN u32 first_packet() { return turns * Tile::part(); }

    SPLITPLAN_FN void add(const FullPacket<Element> (&x)[x_rows], const FullPacket<Element> (&w)[w_rows]) {
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < packet_width<Element> / 4 * wide_tiles; ++at) {
            const int quad = static_cast<int>(at / wide_tiles);
            const u32 tile = at % wide_tiles;
            typename Tile::Wide wide;
            SPLITPLAN_UNROLL
            for (int row = 0; row < Tile::wide_rows; ++row) {
                wide[row] = quad_of(w[tile * Tile::wide_rows + row], quad);
            }
            SPLITPLAN_UNROLL
            for (u32 row = 0; row < x_rows; ++row) {
                Tile::multiply(sums_[row][tile], wide, quad_of(x[row], quad));
            }
        }
    }

    /// One lane calls `store(row, column, sum)` for each output.
    template <class Store>
    SPLITPLAN_FN void hand_over(Store store) const {
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < x_rows * wide_tiles * 4; ++at) {
            const u32 row = at / 4 / wide_tiles;
            const u32 tile = at / 4 % wide_tiles;
            const int sum = static_cast<int>(at % 4);
            store(row * Tile::lines + Tile::narrow_row_of(sum), tile * 16 + Tile::wide_row_of(sum),
                  sums_[row][tile][sum]);
        }
    }

private:
    static constexpr u32 wide_tiles = Config::team_n / 16;

    typename Tile::Sums sums_[x_rows][wide_tiles] = {};
};

/// Lanes that split K and multiply for themselves. With both operands in shared memory, that is far cheaper than the
/// shuffles that stand in for a matrix unit.
template <class Config>
class LaneSums {
    using Element = typename Config::Element;

public:
    static constexpr u32 lanes = fma_lanes;
    static constexpr u32 turns = 1;
    static constexpr u32 x_rows = Config::team_m;
    static constexpr u32 w_rows = Config::team_n;

    static SPLITPLAN_FN u32 row_of(u32 number) { return number; }
    static SPLITPLAN_FN u32 first_packet() { return thread_index().x % lanes; }

    SPLITPLAN_FN void add(const FullPacket<Element> (&x)[x_rows], const FullPacket<Element> (&w)[w_rows]) {
        SPLITPLAN_UNROLL
        for (int element = 0; element < packet_width<Element>; ++element) {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < x_rows * w_rows; ++at) {
                sums_[at] = multiply_add(widen(x[at / w_rows][element]), widen(w[at % w_rows][element]), sums_[at]);
            }
        }
    }

    /// The whole wave must call it. Lanes swap halves of eight sums until each has the total of one, which takes seven
    /// shuffles where eight totals in every lane would take 24. Every output is added up in the same order.
    template <class Store>
    SPLITPLAN_FN void hand_over(Store store) {
        const u32 lane = first_packet();
        swap_halves<lanes / 2>();
        SPLITPLAN_UNROLL
        for (u32 first = 0; first < x_rows * w_rows; first += lanes) {
            if (first + lane < x_rows * w_rows) {
                store((first + lane) / w_rows, (first + lane) % w_rows, sums_[first]);
            }
        }
    }

private:
    static constexpr u32 groups = divide_up(x_rows * w_rows, lanes);

    template <u32 Half>
    SPLITPLAN_FN void swap_halves() {
        const bool keeps_high = (first_packet() & Half) != 0;
        SPLITPLAN_UNROLL
        for (u32 pair = 0; pair < groups * Half; ++pair) {
            const u32 at = pair / Half * lanes + pair % Half;
            const f32 low = sums_[at];
            const f32 high = sums_[at + Half];
            const u32 given = shuffle_xor(reinterpret_bits<u32>(keeps_high ? low : high), Half);
            sums_[at] = (keeps_high ? high : low) + reinterpret_bits<f32>(given);
        }
        if constexpr (Half > 1) {
            swap_halves<Half / 2>();
        }
    }

    f32 sums_[groups * lanes] = {};
};

template <class Config>
using TeamSums = Conditional<Config::matrix == MatrixUnit::portable, LaneSums<Config>, MatrixSums<Config>>;

} // namespace splitplan::kernels
