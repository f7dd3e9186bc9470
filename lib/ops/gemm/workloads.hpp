#pragma once

// What the first launch does under each mainloop.

#include "lib/cost/model.hpp"
#include "lib/ops/gemm/coefficients.hpp"
#include "lib/ops/gemm/tiling.hpp"

namespace splitplan::gemm {

/// That a thread takes as compiled, roughly.
u64 direct_registers(const Setting& setting, const Schedule& schedule, const Tiling& tiling);
u64 staged_registers(const Setting& setting, const Schedule& schedule, const Tiling& tiling);

/// Both leave out what does not depend on the mainloop: y, further reads of w, and adding up the layers.
Workload direct_workload(const Setting& setting, const Schedule& schedule, const Tiling& tiling,
                         const Profile& profile);
Workload staged_workload(const Setting& setting, const Schedule& schedule, const Tiling& tiling,
                         const Profile& profile);

/// What a launch reads and multiplies, if tokens choose their experts at random.
struct Traffic {
    Traffic(const Setting& setting, const Schedule& schedule, const Tiling& tiling);

    u64 work_ranges;
    double x_rows, w_rows;   ///< That are read from device memory.
    double band;             ///< A tile's rows of x that exist.
    double x_bytes, w_bytes; ///< For each position of a row; w's with its scales.

    [[nodiscard]] double bytes_per_position() const { return x_rows * x_bytes + w_rows * w_bytes; }
};

/// A lane's instructions to decode, multiply and scale its quantised weights of one turn.
double decoding_instructions(const Setting& setting, const Schedule& schedule, const Tiling& tiling, Fitted fitted);

inline u64 count_segments(const Schedule& schedule, const Tiling& tiling) {
    return schedule.sharing == Sharing::across_tiles ? tiling.tiles + tiling.blocks - 1 : tiling.work_ranges;
}

} // namespace splitplan::gemm
