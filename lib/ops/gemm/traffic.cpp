#include "lib/ops/gemm/thread_groups.hpp"
#include "lib/ops/gemm/workloads.hpp"

namespace splitplan::gemm {

namespace {

/// For eight weights.
double decoder_instructions(const Problem& problem, Fitted fitted) {
    switch (problem.weight_format) {
    case WeightFormat::none:
        return 0;
    case WeightFormat::fp8:
    case WeightFormat::fp8_block:
        return problem.dtype == DType::bf16 ? fitted["e4m3_bfloat_instructions"] : fitted["e4m3_half_instructions"];
    case WeightFormat::int8:
    case WeightFormat::int4:
        return fitted["integer_instructions"];
    case WeightFormat::mxfp4:
    case WeightFormat::nvfp4:
        break;
    }
    return fitted["e2m1_instructions"];
}

} // namespace

Traffic::Traffic(const Setting& setting, const Schedule& schedule, const Tiling& tiling)
    : work_ranges(tiling.blocks), x_rows(real(rows_of_x(setting.problem))),
      w_rows(real(setting.chosen * setting.problem.n)), band(real(std::min(schedule.tile_m, setting.problem.m))),
      x_bytes(real(setting.element_bytes)), w_bytes(real(vector_bytes) / real(setting.vector_weights)) {
    const WeightLayout& weights = setting.weights;
    if (weights.has_groups()) {
        w_bytes += real(weights.scale_bytes(1)) / real(weights.group_size * weights.group_rows);
    }
    if (setting.problem.experts) {
        const u64 bands = setting.usual_bands(schedule.tile_m);
        work_ranges = bands * ceil_div(setting.problem.n, schedule.tile_n) * tiling.most_segments;
        band = std::min(real(rows_of_y(setting.problem)) / real(bands), band);
    }
}

double decoding_instructions(const Setting& setting, const Schedule& schedule, const Tiling& tiling, Fitted fitted) {
    const ThreadGroupLimits limits(setting, schedule);
    const double w_loads = real(limits.step_loads(0, tiling.thread_group_n));
    const double sums = real(schedule.passes * tiling.sums);
    const bool grouped = schedule.matrix == MatrixUnit::wgmma;
    const double decoding =
        decoder_instructions(setting.problem, fitted) + (grouped ? fitted["picking_instructions"] : 0);
    const double multiplying = grouped ? fitted["decoded_group_instructions"] : fitted["decoded_multiply_instructions"];
    return (decoding * w_loads + multiplying * sums) * real(limits.x_vectors) +
           fitted["scale_instructions"] * real(limits.scale_loads(tiling.thread_group_n)) +
           (setting.scales_weights() ? 0 : fitted["scaled_sum_instructions"] * sums * real(limits.vector_scales));
}

} // namespace splitplan::gemm
