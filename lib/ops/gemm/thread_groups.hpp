#pragma once

#include "lib/ops/gemm/tiling.hpp"

namespace splitplan::gemm {

/// What one kind of thread group can add up.
struct ThreadGroupLimits {
    ThreadGroupLimits(const Setting& setting, const Schedule& schedule);

    /// A thread group's rows of a tile's `tile_m`.
    [[nodiscard]] u64 thread_group_m(u64 tile_m) const { return ceil_multiple(ceil_div(tile_m, parts_m), unit_m); }

    /// The vectors that a lane takes in one turn at K, if its thread group has so many rows of x and of w.
    [[nodiscard]] u64 step_loads(u64 rows_m, u64 rows_n) const {
        return (ceil_multiple(rows_m, unit_m) * x_vectors + ceil_multiple(rows_n, unit_n)) * run_vectors / lanes;
    }

    /// The same for scales. Each vector of w has at least one.
    [[nodiscard]] u64 scale_loads(u64 rows_n) const { return step_loads(0, rows_n) * vector_scales; }

    /// That a lane holds, if its thread group has so many rows of x and of w.
    [[nodiscard]] u64 sums(u64 rows_m, u64 rows_n) const { return rows_m * rows_n * fold * fold / sharing_lanes; }

    u64 sharing_lanes = 1; ///< Among which the outputs are shared.
    u64 most_sums = max_sums_per_lane;
    u64 x_vectors = 1; ///< For each vector of w.
    u64 vector_scales = 0;
    u64 lanes = kernels::fma_lanes;
    u64 fold = 1;
    u64 unit_m = 1; ///< Its part of a tile is a multiple of these.
    u64 unit_n = 1;
    u64 abreast = 1;                      ///< Thread groups along n that work together.
    u64 parts_m = 1;                      ///< Thread groups along m.
    u64 run_vectors = kernels::fma_lanes; ///< Of a row, that it takes at once.
    u64 run = 0;                          ///< The same in elements.
};

/// Shares a tile and a step among the block's thread groups. Returns the refusal, if there is one.
std::string_view form_thread_groups(const Setting& setting, const Schedule& schedule, Tiling& tiling);

} // namespace splitplan::gemm
