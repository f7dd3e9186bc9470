#pragma once

#include "kernels/core/matrix_tile.hpp"
#include "kernels/gemm/config.hpp"

namespace splitplan::kernels {

template <class Config>
inline constexpr SumsLayout sums_layout{Config::tile_m, Config::tile_n, Config::thread_group_m, Config::thread_group_n,
                                        Config::layer_lanes};

/// One of the tile's sums in shared memory.
template <class Config>
SPLITPLAN_FN f32* tile_sum_at(u32 layer, u32 row, u32 column) {
    constexpr SumsLayout layout = sums_layout<Config>;
    return reinterpret_cast<f32*>(shared_memory()) + (layer * layout.layer_floats + row * layout.pitch + column);
}

/// What falls to this thread's thread group: a part of the tile, and a slice of each step's K. Thread groups are
/// numbered so that the four waves of a `wgmma` are neighbours: along m first, or if they decode its rows, along n.
template <class Config>
struct ThreadGroup {
    static constexpr u32 lanes = Config::matrix == MatrixUnit::portable && !is_quantised<Config>
                                     ? fma_lanes * (Config::quads ? 4 : 1)
                                     : Config::wave;

    static SPLITPLAN_FN u32 slice() { return number() / abreast / Config::parts_m % Config::slices; }
    static SPLITPLAN_FN u32 first_row() { return number() / abreast % Config::parts_m * Config::thread_group_m; }
    static SPLITPLAN_FN u32 first_column(u32 pass = 0) {
        return (number() / abreast / Config::parts_m / Config::slices * abreast + number() % abreast) *
                   Config::thread_group_n +
               pass * (Config::thread_group_n / Config::passes);
    }

    /// The block may have thread groups to spare.
    static SPLITPLAN_FN bool has_outputs() { return first_column() < Config::tile_n && first_row() < Config::tile_m; }

    static SPLITPLAN_FN f32* sum_at(u32 layer, u32 row, u32 column, u32 pass = 0) {
        return tile_sum_at<Config>(slice() * Config::fold + layer, first_row() + row, first_column(pass) + column);
    }

private:
    static constexpr u32 abreast = Config::matrix == MatrixUnit::wgmma && is_quantised<Config> ? 4 : 1;

    /// The bound on the thread lets the compiler drop most tests.
    static SPLITPLAN_FN u32 number() { return thread_index().x % Config::block / lanes; }
};

} // namespace splitplan::kernels
