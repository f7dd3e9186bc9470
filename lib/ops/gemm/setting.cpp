#include "lib/ops/gemm/setting.hpp"

#include "lib/plan/lowering.hpp"
#include "lib/plan/sharing.hpp"

#include <numeric>

namespace splitplan::gemm {

Setting::Setting(const Problem& planned, const Constraints& asked, const Device& target)
    : problem(planned), constraints(asked), device(target), weights(planned), element_bytes(size_of(planned.dtype)),
      vector_weights(weights.weights_in(vector_bytes)), k_tile(weights.weights_in(kernels::k_tile_bytes)),
      staged_turn(weights.is_quantised() ? weights.weights_in(kernels::run_bytes) : k_tile),
      chosen(chosen_experts(planned)) {
    require_matrix_wave(device, "gemm");
}

bool Setting::may_share() const { return leaves_chunks_free(constraints) && !problem.experts; }

// Staging single words is no faster than shifting them, but is the only way to `wgmma`.
u64 Setting::piece_of(u64 positions, const Schedule& schedule) const {
    if (positions % vector_weights == 0) {
        return vector_bytes;
    }
    const bool direct = schedule.mainloop == Mainloop::direct;
    if (element_bytes != 2 || weights.is_quantised() || !(direct || has_async_copies(device))) {
        return 0;
    }
    const u64 piece = std::gcd(positions, vector_weights) * element_bytes;
    return piece >= (direct || schedule.matrix == MatrixUnit::wgmma ? 4 : 8) ? piece : 0;
}

kernels::StageLayout Setting::stage_layout(const Schedule& schedule) const {
    const u64 scale_bytes = weights.has_groups() ? weights.scale_bytes(schedule.step) : 0;
    return {narrow(schedule.tile_m),
            narrow(schedule.tile_n),
            narrow(weights.group_rows),
            {narrow(weights.bytes(schedule.step)), narrow(schedule.step * element_bytes), narrow(scale_bytes)},
            schedule.matrix == MatrixUnit::wgmma};
}

kernels::RoutingLayout Setting::routing_layout(const Schedule& schedule) const {
    return {narrow(problem.experts.value_or(0)), narrow(problem.m), narrow(problem.top_k.value_or(1)),
            narrow(schedule.tile_m)};
}

// Where an expert's choices overflow a band, its last one is half full.
u64 Setting::usual_bands(u64 tile_m) const {
    if (!problem.experts || problem.m <= tile_m) {
        return ceil_div(problem.m, tile_m) * chosen;
    }
    return std::max(chosen, rows_of_y(problem) / tile_m + chosen / 2);
}

} // namespace splitplan::gemm
