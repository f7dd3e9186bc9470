#pragma once

#include "splitplan/plan/gemm/tiling.hpp"

namespace splitplan::gemm {

/// What one kind of team can add up.
struct TeamLimits {
    TeamLimits(const Setting& setting, const Schedule& schedule);

    /// A team's rows of a tile's `tile_m`.
    [[nodiscard]] u64 team_m(u64 tile_m) const { return ceil_multiple(ceil_div(tile_m, parts_m), unit_m); }

    /// The packets that a lane takes in one turn at K, if its team has so many rows of x and of w.
    [[nodiscard]] u64 step_loads(u64 rows_m, u64 rows_n) const {
        return (ceil_multiple(rows_m, unit_m) + ceil_multiple(rows_n, unit_n)) * run_packets / lanes;
    }

    u64 lanes = kernels::fma_lanes;
    u64 fold = 1;
    u64 unit_m = 1; ///< Its part of a tile is a multiple of these.
    u64 unit_n = 1;
    u64 most_outputs = max_sums_a_lane;
    u64 parts_m = 1;                      ///< Teams along m.
    u64 run_packets = kernels::fma_lanes; ///< Of a row, that it takes at once.
    u64 run = 0;                          ///< The same in elements.
};

/// Shares a tile and a step among the block's teams. Returns the refusal, if there is one.
std::string_view form_teams(const Setting& setting, const Schedule& schedule, Tiling& tiling);

} // namespace splitplan::gemm
