#pragma once

// One thread group's sums for `thread_group_m` by `thread_group_n` outputs. In each of its `turns` at its slice of a
// step, a mainloop hands `add` a `Turn`, which gives the lane's vectors:
//
//   w(row)              vector `first_vector()` of one of its `w_rows`, and in the next turn the next
//   x(row, number)      the vectors of x that go with it, `x_vector_after(number)` past `first_x_vector()`, `arranged`
//   scale(line, group)  see `QuantisedSums`
//
// In the end the whole wave calls `hand_over`, which stores the sums in the thread group's layers.

#include "kernels/gemm/quantised_sums.hpp"

namespace splitplan::kernels {

/// Lanes that split K and multiply for themselves, which is far cheaper than the shuffles that stand in for a matrix
/// unit. Eight take a K-tile, a vector each.
///
/// With `quads` each of the eight is four neighbouring lanes, which take every other row of x and of w, in all four
/// ways. NVIDIA's shared memory serves vectors twice as fast to pairs of lanes that read the same.
template <class Config>
class LaneSums : public PlainTurns<Config> {
    using Element = typename Config::Element;

    static constexpr u32 lanes = fma_lanes;
    static constexpr u32 side = Config::quads ? 2 : 1;

public:
    static constexpr u32 turns = 1;

    static constexpr u32 x_rows = Config::thread_group_m / side;
    static constexpr u32 w_rows = Config::thread_group_n / side;

    static SPLITPLAN_FN u32 x_row_of(u32 number) { return number * side + thread_index().x % side; }
    static SPLITPLAN_FN u32 w_row_of(u32 number) { return number * side + thread_index().x / side % side; }
    static SPLITPLAN_FN u32 first_vector() { return thread_index().x / (side * side) % lanes; }
    static SPLITPLAN_FN u32 first_x_vector() { return first_vector(); }

    SPLITPLAN_FN LaneSums(const TileOperands<Config>& /*operands*/, u32 /*pass*/) {}

    template <class Turn>
    SPLITPLAN_FN void add(const Turn& turn) {
        FullVector<Element> x[x_rows];
        FullVector<Element> w[w_rows];
        LaneSums::read(turn, x, w);
        SPLITPLAN_UNROLL
        for (int element = 0; element < vector_width<Element>; ++element) {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < x_rows * w_rows; ++at) {
                sums_[at] = multiply_add(widen(x[at / w_rows][element]), widen(w[at % w_rows][element]), sums_[at]);
            }
        }
    }

    /// Lanes swap halves of eight sums until each has the total of one, which takes seven shuffles where eight totals
    /// in every lane would take 24. Every output is added up in the same order.
    SPLITPLAN_FN void hand_over() {
        const u32 lane = first_vector();
        swap_halves<lanes / 2>();
        SPLITPLAN_UNROLL
        for (u32 first = 0; first < x_rows * w_rows; first += lanes) {
            if (first + lane < x_rows * w_rows && ThreadGroup<Config>::has_outputs()) {
                *ThreadGroup<Config>::sum_at(0, x_row_of((first + lane) / w_rows), w_row_of((first + lane) % w_rows)) =
                    sums_[first];
            }
        }
    }

private:
    static constexpr u32 groups = divide_up(x_rows * w_rows, lanes);

    template <u32 Half>
    SPLITPLAN_FN void swap_halves() {
        const bool keeps_high = (first_vector() & Half) != 0;
        SPLITPLAN_UNROLL
        for (u32 pair = 0; pair < groups * Half; ++pair) {
            const u32 at = pair / Half * lanes + pair % Half;
            const f32 low = sums_[at];
            const f32 high = sums_[at + Half];
            const u32 given = shuffle_xor(reinterpret_bits<u32>(keeps_high ? low : high), Half * side * side);
            sums_[at] = (keeps_high ? high : low) + reinterpret_bits<f32>(given);
        }
        if constexpr (Half > 1) {
            swap_halves<Half / 2>();
        }
    }

    f32 sums_[groups * lanes] = {};
};

template <class Config>
using ThreadGroupSums =
    Conditional<is_quantised<Config>, QuantisedSums<Config>,
                Conditional<Config::matrix == MatrixUnit::portable, LaneSums<Config>, MatrixSums<Config>>>;

} // namespace splitplan::kernels
