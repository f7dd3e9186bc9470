#include "lib/ops/gemm/cost.hpp"

#include "lib/ops/gemm/thread_groups.hpp"
#include "lib/ops/gemm/workloads.hpp"

#include <bit>
#include <cmath>

namespace splitplan::gemm {

namespace {

Workload workload(const Setting& setting, const Schedule& schedule, const Tiling& tiling, const Profile& profile) {
    const Problem& problem = setting.problem;
    const Fitted fitted(profile);
    Workload work =
        (schedule.mainloop == Mainloop::direct ? direct_workload : staged_workload)(setting, schedule, tiling, profile);
    if (setting.by_lanes(schedule) || schedule.mainloop == Mainloop::direct) {
        const u64 resident = busy_blocks(work, profile);
        const double taken =
            resident == 1 ? 0 : real(resident * work.threads * work.registers) / real(profile.unit_registers);
        work.instructions *= 1 + fitted["full_registers_slowdown"] * taken * taken * taken;
    }
    work.instructions *= 1 + (schedule.block_size > usual_block_size ? fitted["large_block_slowdown"] : 0);
    const Traffic traffic(setting, schedule, tiling);
    const double w_rereads = real(problem.n) * real(setting.usual_bands(schedule.tile_m) - setting.chosen);
    const double x_rereads = traffic.x_rows * std::log2(real(ceil_div(problem.n, schedule.tile_n)));
    work.read_bytes += real(problem.k) * (fitted["w_reread_share"] * w_rereads * traffic.w_bytes +
                                          fitted["x_reread_share"] * x_rereads * traffic.x_bytes);
    work.round_trips += problem.experts && tiling.blocks >= traffic.work_ranges ? 1 : 0;
    work.tail_steps += schedule.finish == Finish::none ? fitted["result_steps"] : 0;
    work.written_bytes =
        fitted["output_slowdown"] * real(rows_of_y(problem) * problem.n * size_of(output_type(problem)));
    if (schedule.matrix != MatrixUnit::wgmma || tiling.width != 2) {
        const u64 rounds = ceil_div(tiling.states * tiling.layer_lanes, schedule.block_size);
        work.tail_steps += fitted["layer_steps"] * real(rounds * tiling.width * schedule.slices * tiling.fold) /
                           real(tiling.layer_lanes);
    } else if (problem.n % 2 != 0 && schedule.finish == Finish::none) {
        work.written_bytes *= fitted["odd_row_slowdown"];
    }
    return work;
}

MergeWork merge_work(const Schedule& schedule, const Tiling& tiling, const Profile& profile) {
    const Fitted fitted(profile);
    MergeWork merge;
    merge.finish = schedule.finish;
    if (schedule.finish == Finish::none) {
        return merge;
    }
    const double segment_bytes = real(schedule.tile_m * schedule.tile_n * sizeof(float));
    merge.round_trips = real(ceil_div(tiling.most_segments, tiling.merge_lanes * partials_per_lane));
    merge.tail_steps = std::countr_zero(tiling.merge_lanes);
    if (schedule.finish == Finish::single_launch) {
        const double unit_blocks = real(tiling.blocks) / real(profile.device.compute_units);
        merge.round_trips *= real(ceil_div(tiling.states * tiling.merge_lanes, schedule.block_size)) *
                             (1 + (schedule.sharing == Sharing::across_tiles ? fitted["across_merge_slowdown"] : 0));
        merge.block_bytes = fitted["flagged_partial_share"] * 2 * segment_bytes * real(tiling.most_segments) *
                            (1 + fitted["turn_merge_share"] * unit_blocks);
        merge.tail_steps += fitted["flagged_merge_steps"] + fitted["ticket_steps"] * std::max(unit_blocks - 1, 0.0);
    } else {
        merge.tail_steps *= fitted["plain_shuffle_steps"];
        merge.total_bytes = fitted["plain_partial_share"] * segment_bytes * real(count_segments(schedule, tiling)) *
                            (1 + fitted["scattered_partial_share"] * std::countr_zero(tiling.merge_lanes));
    }
    const u64 loads = std::min(ceil_div(tiling.most_segments, tiling.merge_lanes), partials_per_lane);
    merge.tail_steps += fitted["merge_load_steps"] * real(loads * tiling.width);
    return merge;
}

} // namespace

Traffic::Traffic(const Setting& setting, const Schedule& schedule, const Tiling& tiling)
    : work_ranges(tiling.blocks), x_rows(real(rows_of_x(setting.problem))),
      w_rows(real(setting.chosen * setting.problem.n)), band(real(schedule.tile_m)),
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
    if (!setting.weights.is_quantised()) {
        return 0;
    }
    const ThreadGroupLimits limits(setting, schedule);
    const bool bfloat = setting.problem.dtype == DType::bf16;
    // For eight weights, as compiled.
    const double decoding = [&] {
        switch (setting.problem.weight_format) {
        case WeightFormat::int8:
            return 10;
        case WeightFormat::int4:
            return 9;
        case WeightFormat::mxfp4:
            return 16;
        case WeightFormat::nvfp4:
            return 16;
        default:
            return bfloat ? 16 : 4;
        }
    }();
    const double w_loads = real(limits.step_loads(0, tiling.thread_group_n));
    const double arranged = setting.weights.packed == 1 ? 0 : 4 * real(limits.step_loads(tiling.thread_group_m, 0));
    const double scaled = setting.scales_weights() ? 0 : real(schedule.passes * limits.vector_scales * tiling.sums);
    return fitted["decode_instructions"] * (decoding * w_loads * real(limits.x_vectors) + arranged + scaled) +
           fitted["scale_instructions"] * real(limits.scale_loads(tiling.thread_group_n));
}

Work work_of(const Setting& setting, const Schedule& schedule, const Tiling& tiling, const Profile& profile) {
    Work work;
    if (tiling.blocks != 0) {
        work.add_launch(workload(setting, schedule, tiling, profile), profile);
        work.add_merge(merge_work(schedule, tiling, profile), profile);
    }
    return work;
}

Work work_of(const Problem& problem, const Constraints& constraints, const Profile& profile,
             const Candidate& candidate) {
    const Setting setting(problem, constraints, profile.device);
    return work_of(setting, candidate.schedule, tile(setting, candidate.split, candidate.schedule), profile);
}

} // namespace splitplan::gemm
