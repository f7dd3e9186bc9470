#include "lib/ops/gemm/thread_groups.hpp"
#include "lib/ops/gemm/workloads.hpp"

#include <cmath>

namespace splitplan::gemm {

namespace {

/// Beyond this part of a unit's shared memory, the cache has its least size.
constexpr double most_ragged_fullness = 0.84;

/// That a thread starts in a step.
double copies_of(const Setting& setting, const Schedule& schedule, const Tiling& tiling) {
    return real(setting.bytes_of_rows(schedule.tile_m, schedule.tile_n, schedule.step)) /
           real(schedule.block_size * (tiling.is_aligned() ? tiling.piece : vector_bytes));
}

/// What one lane does.
struct LaneWork {
    LaneWork(Fitted fitted, const Setting& setting, const Schedule& schedule, const Tiling& tiling) {
        const double k_tiles = real(schedule.step) / real(setting.staged_turn);
        const double copies = copies_of(setting, schedule, tiling);
        const double sums = real(tiling.sums);
        const double loads = real(tiling.step_loads);
        stepping =
            (setting.multiplies_in_place(schedule) ? fitted["group_step_instructions"] : fitted["step_instructions"]) +
            fitted["wave_barrier_instructions"] * real(schedule.block_size / setting.device.wave_size) +
            copies * (fitted["copy_instructions"] +
                      (tiling.is_aligned() ? (tiling.piece == vector_bytes ? 0 : fitted["piece_copy_instructions"])
                                           : fitted["shifted_copy_instructions"]));
        if (setting.multiplies_in_place(schedule)) {
            adding = fitted["group_row_instructions"] * real(group_rows + tiling.thread_group_n);
        } else if (setting.by_lanes(schedule)) {
            adding =
                loads * (schedule.quads ? fitted["quad_read_share"] : 1) *
                    (fitted["lane_read_instructions"] + (tiling.is_aligned() ? 0 : fitted["lane_shift_instructions"])) +
                sums * real(vector_bytes / setting.element_bytes) * fitted["multiply_add_instructions"];
            stepping += fitted["lane_step_instructions"];
            ending = sums * fitted["lane_sum_instructions"];
        } else if (setting.weights.is_quantised()) {
            const ThreadGroupLimits limits(setting, schedule);
            const double arranged = setting.weights.packed == 1 ? 0 : real(limits.step_loads(tiling.thread_group_m, 0));
            adding = decoding_instructions(setting, schedule, tiling, fitted) +
                     (schedule.matrix == MatrixUnit::wgmma ? fitted["group_turn_instructions"]
                                                           : loads * fitted["matrix_read_instructions"] +
                                                                 arranged * fitted["arranged_read_instructions"]);
            stepping += setting.weights.has_groups() ? fitted["scale_copy_instructions"] : 0;
        } else {
            const double conflicts = tiling.is_aligned() ? 0 : real(std::gcd(setting.problem.k, u64{4}) - 1);
            adding = loads * (fitted["matrix_read_instructions"] + conflicts * fitted["bank_conflict_instructions"]) +
                     sums * fitted["matrix_multiply_instructions"];
        }
        if (schedule.matrix == MatrixUnit::wmma) {
            adding += sums * fitted["wmma_instructions"]; // A K-tile takes four multiplies for each four sums.
        }
        adding *= k_tiles / real(schedule.slices);
    }

    double stepping;   ///< Instructions a step.
    double adding;     ///< Instructions a step.
    double ending = 0; ///< Instructions a segment.
};

/// The driver takes shared memory from the cache for as many blocks as would fit a unit, whether or not it gets them. A
/// kernel may take fewer registers than it is thought to, and an error that way costs far more than one the other.
bool crowds_cache(Workload work, const Profile& profile) {
    work.registers -= work.registers / 5;
    return real(resident_blocks(work, profile) * work.shared_bytes) >
           most_ragged_fullness * real(profile.unit_shared_bytes);
}

} // namespace

u64 staged_registers(const Setting& setting, const Schedule& schedule, const Tiling& tiling) {
    const auto copies = static_cast<u64>(copies_of(setting, schedule, tiling));
    const u64 further =
        (has_async_copies(setting.device) ? 0 : 4 * copies) + (schedule.sharing == Sharing::across_tiles ? 32 : 0);
    if (setting.multiplies_in_place(schedule)) {
        return further + 48 + std::max(std::min(2 * tiling.sums, max_sums_per_lane), tiling.sums) + copies;
    }
    if (setting.by_lanes(schedule)) {
        return further + 28 + tiling.sums * 5 / 4 + 3 * tiling.step_loads + 2 * copies;
    }
    if (setting.weights.is_quantised()) {
        const u64 decoded = tiling.thread_group_n / 4 + tiling.scale_loads * 3 / 2;
        return further + 58 + (setting.weights.has_groups() ? 5 : 3) * tiling.sums / 2 + decoded +
               (setting.problem.experts ? 12 : 0);
    }
    return further + 26 + tiling.sums / 3 + 4 * tiling.step_loads + 2 * copies;
}

Workload staged_workload(const Setting& setting, const Schedule& schedule, const Tiling& tiling,
                         const Profile& profile) {
    const Problem& problem = setting.problem;
    const Fitted fitted(profile);
    const LaneWork lane(fitted, setting, schedule, tiling);
    const Traffic traffic(setting, schedule, tiling);
    Workload work{traffic.work_ranges, schedule.block_size, staged_registers(setting, schedule, tiling),
                  tiling.shared_bytes};
    const double resident = real(busy_blocks(work, profile));
    const double segments = real(count_segments(schedule, tiling)) / real(tiling.work_ranges);
    const double length = real(tiling.line.chunk);
    const double steps = std::ceil(length / segments / real(schedule.step));
    const double in_flight = real(tiling.unroll);
    const bool grouped = setting.multiplies_in_place(schedule);

    const double fullness = resident * real(tiling.shared_bytes) / real(profile.unit_shared_bytes);
    const double run_start_bytes = tiling.on_lines ? fitted["run_start_bytes"] : fitted["ragged_run_start_bytes"];
    work.read_bytes =
        real(problem.k) * traffic.bytes_per_position() * (1 + (grouped ? 0 : fitted["full_unit_overhead"] * fullness)) +
        (traffic.x_rows + traffic.w_rows) * run_start_bytes * real(ceil_div(problem.k, schedule.step));
    work.block_bytes = (traffic.band * traffic.x_bytes + real(schedule.tile_n) * traffic.w_bytes) * length;
    if (schedule.sharing == Sharing::across_tiles) {
        work.block_bytes += fitted["across_x_slowdown"] * traffic.band * traffic.x_bytes * length;
    }
    const double step_trips = grouped ? fitted["group_step_round_trips"] : fitted["step_round_trips"];
    work.round_trips = segments * (1 + std::max(steps / in_flight - 1, 0.0) * step_trips);
    if (in_flight == 1 && steps > 1) {
        work.round_trips += grouped ? fitted["lone_group_round_trips"] * segments * (steps - 1) : 0;
        work.read_bytes *= 1 + (tiling.on_lines ? fitted["lone_step_overhead"] : fitted["ragged_lone_overhead"]);
    }
    if (grouped && steps > in_flight) {
        work.read_bytes *= 1 + fitted["short_group_ring_overhead"] / (in_flight * in_flight * resident);
    }
    if (!tiling.on_lines) {
        work.block_bytes *= (1 + fitted["ragged_unit_overhead"]) *
                            (1 + (crowds_cache(work, profile) ? fitted["crowded_cache_overhead"] : 0));
    }

    work.instructions = segments * (steps * (lane.stepping + lane.adding) + lane.ending) *
                        (schedule.sharing == Sharing::across_tiles ? fitted["across_step_slowdown"] : 1);
    work.tail_instructions = fitted["last_step_slowdown"] * lane.adding + lane.ending;
    work.tail_steps = (grouped ? fitted["group_segment_steps"] * real(schedule.block_size / group_threads)
                               : fitted["segment_steps"]) +
                      fitted["wave_steps"] * real(schedule.block_size / profile.device.wave_size) +
                      (steps > 1 ? fitted["refill_steps"] : 0);
    if (setting.weights.is_quantised() && resident == 1 && !tiling.staggered) {
        work.tail_steps += fitted["decoding_step_steps"] * (steps - 1);
    }
    return work;
}

} // namespace splitplan::gemm
