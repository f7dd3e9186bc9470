#include "lib/ops/gemm/thread_groups.hpp"
#include "lib/ops/gemm/workloads.hpp"

#include <cmath>

namespace splitplan::gemm {

namespace {

constexpr u64 most_prompt_loads = 10;

/// A lane's, in one turn.
double adding_instructions(const Setting& setting, const Schedule& schedule, const Tiling& tiling, Fitted fitted) {
    if (setting.weights.is_quantised()) {
        return decoding_instructions(setting, schedule, tiling, fitted);
    }
    return real(tiling.sums) * (setting.by_lanes(schedule)
                                    ? fitted["direct_multiply_add_instructions"] * real(setting.vector_weights)
                                    : fitted["direct_matrix_sum_instructions"]);
}

double loading_instructions(const Setting& setting, const Schedule& schedule, const Tiling& tiling, Fitted fitted) {
    const ThreadGroupLimits limits(setting, schedule);
    const double a_load =
        (setting.by_lanes(schedule) ? fitted["direct_lane_load_instructions"]
                                    : fitted["direct_matrix_load_instructions"]) +
        (tiling.is_aligned()          ? fitted["direct_piece_instructions"] * real(vector_bytes / tiling.piece - 1)
         : setting.element_bytes == 4 ? 0
                                      : fitted["direct_shifted_load_instructions"]);
    const u64 x_loads = limits.step_loads(tiling.thread_group_m, 0);
    return a_load * real(limits.step_loads(tiling.thread_group_m, tiling.thread_group_n)) +
           fitted["direct_spread_load_instructions"] * real(x_loads * (limits.x_vectors - 1));
}

} // namespace

// The path for buffers that are not aligned has one step in flight, of five words a load; for quantised weights less.
u64 direct_registers(const Setting& setting, const Schedule& schedule, const Tiling& tiling) {
    const u64 loads = tiling.unroll * tiling.step_loads;
    const u64 fixed =
        22 + tiling.sums * 3 / 2 + tiling.unroll * tiling.scale_loads +
        (setting.problem.experts && setting.problem.m > 1 ? (setting.routing_layout(schedule).is_sorted ? 14 : 4) : 0);
    if (!tiling.is_aligned()) {
        return fixed + 6 * loads;
    }
    if (setting.weights.is_quantised()) {
        return fixed + 4 * loads + (schedule.passes > 1 ? 4 + 2 * schedule.passes : 0) - (tiling.unroll == 1 ? 6 : 0);
    }
    return fixed + std::max(4 * loads, 7 * tiling.step_loads);
}

Workload direct_workload(const Setting& setting, const Schedule& schedule, const Tiling& tiling,
                         const Profile& profile) {
    const Problem& problem = setting.problem;
    const Fitted fitted(profile);
    const Traffic traffic(setting, schedule, tiling);
    Workload work{traffic.work_ranges, schedule.block_size, direct_registers(setting, schedule, tiling),
                  tiling.shared_bytes};
    const double unit_blocks = real(busiest_unit_blocks(work, profile));
    const bool alone = resident_blocks(work, profile) == 1;
    const double batches = real(std::max<u64>(ceil_div(tiling.line.chunk, tiling.unroll * schedule.step), 1));
    const double row_bytes = real(problem.k * setting.element_bytes);

    const double runs = real(problem.k) * real(schedule.slices) / real(schedule.step);
    work.read_bytes =
        real(problem.k) * traffic.bytes_per_position() +
        (tiling.on_lines ? 0 : fitted["direct_ragged_run_bytes"] * runs * (traffic.x_rows + traffic.w_rows));
    work.read_bytes *= 1 + (alone ? fitted["direct_lone_overhead"] * (1 - 1 / unit_blocks) : 0);
    const bool x_fits = tiling.most_segments == 1 && traffic.x_rows * row_bytes <= real(profile.unit_shared_bytes);
    const double x_reads = std::lerp(1.0, 1 / unit_blocks, x_fits ? std::min(fitted["direct_cached_x_share"], 1.0) : 0);
    work.block_bytes = (real(schedule.tile_n) * traffic.w_bytes +
                        fitted["direct_x_slowdown"] * x_reads * traffic.band * traffic.x_bytes) *
                       real(tiling.line.chunk);
    work.round_trips = 1 + (batches - 1) * fitted["direct_batch_round_trips"];

    work.tail_instructions = real(tiling.unroll) * adding_instructions(setting, schedule, tiling, fitted);
    work.instructions = batches * (work.tail_instructions +
                                   real(tiling.unroll) * loading_instructions(setting, schedule, tiling, fitted));
    work.tail_steps = fitted["direct_block_steps"] +
                      fitted["direct_wave_steps"] * real(schedule.block_size / profile.device.wave_size) +
                      (batches > 1 ? fitted["direct_loop_steps"] : 0) +
                      (tiling.is_aligned() ? 0 : fitted["direct_gather_steps"]);
    work.tail_steps += fitted["direct_batch_steps"] * (batches - 1) / real(busy_blocks(work, profile));
    if (setting.weights.is_quantised()) {
        work.tail_steps += fitted["direct_decoding_steps"] * batches * work.tail_instructions;
        work.instructions += fitted["direct_decoding_block_instructions"];
        // Blocks that take turns read nothing while they decode, so the fewer a unit holds, the more often it idles.
        const double resident = real(resident_blocks(work, profile));
        work.read_bytes *=
            1 + (unit_blocks > resident ? fitted["direct_decoding_turn_overhead"] / (resident * resident) : 0);
        // The assembler puts off some loads of a thread group that has many, which then take a second trip.
        work.read_bytes *= 1 + (tiling.step_loads > most_prompt_loads ? fitted["direct_late_load_overhead"] : 0);
        // Registers that hold x hold no w, so fewer bytes are in flight.
        const double x_share =
            real(ThreadGroupLimits(setting, schedule).step_loads(tiling.thread_group_m, 0)) / real(tiling.step_loads);
        work.read_bytes *= 1 + fitted["direct_held_x_overhead"] * x_share * traffic.band / real(tiling.thread_group_m) +
                           fitted["direct_decoding_wave_overhead"] * real(schedule.block_size * tiling.unroll) / 1024;
    }
    work.tail_steps += alone && unit_blocks > 1 ? fitted["direct_lone_steps"] : 0;
    return work;
}

} // namespace splitplan::gemm
