#pragma once

// All that follows from a split and a schedule, for scoring, lowering and the check of a saved plan.

#include "lib/ops/reduce/geometry.hpp"
#include "lib/ops/topk/problem.hpp"
#include "lib/plan/partials.hpp"

namespace splitplan::topk {

/// What is the same for every candidate of a problem.
struct Setting {
    Setting(const Problem& problem, const Constraints& asked, const Device& target);

    const Constraints& constraints;
    const Device& device;
    std::vector<reduce::Axis> kept; ///< In the order of the shape. Results are offsets in the outputs, as in `axis`.
    reduce::Axis axis;
    u64 rows;
    u64 span;
    u64 k;
    u64 room; ///< The most items that a step of `radix` keeps.
    bool integer;
    u64 element_bytes;
    u64 entry_bytes;
    u64 full_width; ///< Elements of a vector along a row: 1 unless they are contiguous and fill two.

    /// The threads of a block of the first of two launches.
    [[nodiscard]] u64 scanning_threads() const;
};

/// The first launch of a split row.
struct Scan {
    u64 tiles = 0;
    u64 blocks = 0;
    u64 side = 1;
    u64 loads = 1;  ///< Of a thread,
    u64 unroll = 1; ///< and those in flight.
};

/// The members that the kernels take are described in kernels/topk/config.hpp. Those of `TileGrid` are of the launch
/// that selects.
struct Tiling : TileGrid {
    u64 tile_rows = 1;
    u64 width = 1;
    u64 most_groups = 0;
    u64 row_maxima = 0;
    u64 sorted = 0; ///< The most entries that a block sorts.
    u64 index_bytes = 4;
    Scan scan;
};

Tiling tile(const Setting& setting, const Split& split, const Schedule& schedule);

} // namespace splitplan::topk
