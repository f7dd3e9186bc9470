#pragma once

// The steps from a tiling to launches that all operations with a split have in common.

#include "lib/plan/partials.hpp"
#include "splitplan/plan/plan.hpp"

namespace splitplan {

/// The lanes' places in a matrix tile are known only for these.
inline void require_matrix_wave(const Device& device, std::string_view operation) {
    if (device.wave_size != 32 && device.wave_size != 64) {
        refuse("device: {} needs waves of 32 or 64 lanes, and {} has {}; use another device", operation, device.name,
               device.wave_size);
    }
}

/// A launch of one-dimensional blocks, whose kernel is told its `wave` and `block`.
inline Launch launch_of(Kernel kernel, const Device& device, u64 blocks, u64 threads) {
    kernel.define("wave", device.wave_size);
    kernel.define("block", threads);
    return {.kernel = std::move(kernel),
            .grid = fit_grid(device, blocks, threads).value_or(Dim3{blocks, 1, 1}),
            .block = {threads, 1, 1}};
}

/// `lowering` has `main_launch()`, `merge_launch()` and `workspace()`, which are called only if they are needed. The
/// tiling has `refusal`, `blocks`, `shared_bytes` and `workspace_bytes`.
template <class Lowering, class Tiling>
Lowered lower_split(const Lowering& lowering, const Tiling& tiling, Finish finish, const Constraints& constraints,
                    const Device& device) {
    if (!tiling.refusal.empty()) {
        refuse("{}", tiling.refusal);
    }
    if (!fits_workspace(tiling.workspace_bytes, constraints)) {
        refuse_workspace(tiling.workspace_bytes);
    }
    Lowered lowered;
    if (tiling.blocks == 0) {
        return lowered;
    }
    lowered.launches.emplace_back(lowering.main_launch()).shared_bytes = tiling.shared_bytes;
    switch (finish) {
    case Finish::none:
        return lowered;
    case Finish::single_launch:
        break;
    case Finish::second_launch:
        lowered.launches.emplace_back(lowering.merge_launch()).early = device.early_launch;
        break;
    }
    lowered.workspace = lowering.workspace();
    return lowered;
}

} // namespace splitplan
