#pragma once

// What a schedule's accesses cost in device memory, in the caches and in the banks of shared memory.

#include "lib/cost/model.hpp"
#include "lib/ops/normalisation/coefficients.hpp"
#include "lib/ops/normalisation/tiling.hpp"

namespace splitplan::normalisation {

/// Adds bytes and trips to memory to the description of a launch.
class Traffic {
public:
    Traffic(const Setting& setting, const Profile& profile, const Candidate& candidate, const Tiling& tiling);

    /// The pass that brings the input from device memory.
    void add_first_reads(Workload& work) const { add_reads(work, 1, 1); }

    /// A second launch reads all of it again.
    void add_later_reads(Workload& work) const { add_reads(work, 1, missed_share(tensor_bytes_)); }

    /// A block that makes both passes reads again what it could not keep.
    void add_rereads(Workload& work) const;

    /// The output, and the factors that go into it.
    void add_writes(Workload& work) const;

    /// Each block reads the states of all chunks of its rows, and in a single launch waits for them.
    void add_chunk_states(Workload& work) const;

private:
    /// Contiguous bytes.
    struct Pieces {
        double access; ///< That neighbouring threads move with one instruction.
        double block;  ///< That a block moves in all.
        bool ragged;   ///< Whether they start or end within a sector.
    };

    /// `stride` names the input's or the output's.
    [[nodiscard]] Pieces pieces_of(u64 reduce::Axis::* stride) const;
    /// The tensor's bytes, as device memory feels them.
    [[nodiscard]] double moved_bytes(const Pieces& pieces, double block_overhead, double access_overhead) const;
    /// Of a second pass, the part that no cache holds if so many bytes were read since the first.
    [[nodiscard]] double missed_share(double bytes) const;
    [[nodiscard]] u64 running_blocks(const Workload& work) const;
    void add_reads(Workload& work, double share, double missed) const;
    void add_factors(Workload& work) const;

    const Setting& setting_;
    const Profile& profile_;
    Fitted fitted_;
    const Split& split_;
    const Schedule& schedule_;
    const Tiling& tiling_;
    double tensor_bytes_;
    double tile_rows_;
    double tile_bytes_;
};

/// The passes that 32 neighbouring threads need to move a vector each of a tile of short rows, beyond the least.
u64 bank_conflicts(const Setting& setting, const Schedule& schedule);

} // namespace splitplan::normalisation
