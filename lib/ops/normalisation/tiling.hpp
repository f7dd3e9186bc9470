#pragma once

// All that follows from a split and a schedule, for scoring, lowering and the check of a saved plan.

#include "lib/ops/normalisation/setting.hpp"
#include "lib/plan/partials.hpp"

#include <algorithm>

namespace splitplan::normalisation {

/// The members that the kernels take are described in kernels/normalisation/config.hpp.
struct Tiling : TileGrid {
    u64 joined = 1;
    u64 outputs = 0; ///< The kernel's, with positions joined,
    u64 chunk = 0;   ///< and its chunk.
    u64 side = 1;
    u64 rows = 1;  ///< That a vector holds elements of,
    u64 depth = 1; ///< and how many of each.
    u64 tile_outputs = 1;
    u64 turns = 1;
    u64 loads = 1;  ///< Vectors of a chunk that a lane has,
    u64 unroll = 1; ///< and of a batch.
    u64 batches = 1;
    u64 parts = 1; ///< A row's states that meet in shared memory.
    u64 pitch = 0; ///< Elements of a tile of short rows.
    u64 notes_offset = 0;
    u64 parking_offset = 0;
    bool aligned = false;
    bool skewed = false;
    u64 index_bytes = 4;

    /// Whether rows have heads and tails even in aligned buffers.
    [[nodiscard]] bool is_ragged() const { return skewed && !aligned; }

    /// How many of a row's lanes a shuffle reaches.
    [[nodiscard]] u64 lanes_in_wave(const Schedule& schedule, const Device& device) const {
        return std::clamp<u64>(device.wave_size / side, 1, schedule.lanes);
    }
};

/// The shared memory that a thread takes to park one batch.
u64 parked_bytes(const Setting& setting, const Schedule& schedule, const Tiling& tiling);

Tiling tile(const Setting& setting, const Split& split, const Schedule& schedule);

} // namespace splitplan::normalisation
