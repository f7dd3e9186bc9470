#pragma once

#include "lib/ops/gemm/tiling.hpp"

namespace splitplan::gemm {

/// In place of a number of threads: `wgmma`, with as many groups of four waves as the tile needs.
inline constexpr u64 in_groups = 0;

/// How a block might stream a tile, before that is fitted to the tile and the device.
struct Pipeline {
    u64 threads = 0;
    u64 stage_bytes = 0;  ///< The most that a step takes.
    u64 flight_bytes = 0; ///< What a compute unit should have in flight.
    bool quads = false;
    bool many_groups = false; ///< Whether four groups decode for `wgmma`, and not two, if the tile needs no more.
};

/// Sets the matrix unit, block size, slices, step and unroll of a schedule that has its tile. Each compute unit will
/// get `unit_blocks` blocks, whose segments are `length` long.
void fit_pipeline(const Setting& setting, const Pipeline& pipeline, u64 length, u64 unit_blocks, Schedule& schedule);

} // namespace splitplan::gemm
