#include "splitplan/plan/gemm/cost.hpp"

#include <bit>
#include <cmath>

namespace splitplan::gemm {

namespace {

// Fitted to timings on an H100. Instructions stand for time too: a shared read for its banks, a sum for its latency.
constexpr double step_instructions = 39;
constexpr double ragged_copy_instructions = 12;
constexpr double read_instructions = 8.13;
constexpr double matrix_shift_instructions = 1.4;
constexpr double lane_shift_instructions = 9.1; ///< The teams of a wave meet in banks.
constexpr double multiply_add_instructions = 0.36;
constexpr double matrix_sum_instructions = 4.67;
constexpr double lane_sum_instructions = 2.21;
constexpr double hiding_waves = 3.2;       ///< A unit with this many waves issues at half its rate.
constexpr double queued_step_share = 0.21; ///< Steps that arrive together are added up one after another.
constexpr double first_piece_steps = 32;
constexpr double further_piece_steps = 27;
constexpr double slice_steps = 1.23;
constexpr double step_round_trips = 0.54;
constexpr double lone_step_round_trips = 2.7; ///< Where a unit asks for a step only when the one before has arrived.
constexpr double run_start_bytes = 4.29;
constexpr double ragged_run_start_bytes = 19;
constexpr double ragged_row_bytes = 51; ///< Through the unit, for each row of each step.
constexpr double ragged_unit_slowdown = 1.24;
constexpr double full_unit_slowdown = 0.038;  ///< Memory is slower with far more in flight than it needs.
constexpr double shared_line_slowdown = 1.06; ///< Blocks that are out of step share less of x in the cache.
constexpr double reread_share = 0.071;        ///< Of w, for each further tile along m.
constexpr double output_slowdown = 3.04;
constexpr double flagged_partial_share = 0.4;
constexpr double plain_partial_share = 0.56;

/// What one lane holds and does.
struct LaneWork {
    LaneWork(const Setting& setting, const Schedule& schedule, const Tiling& tiling) {
        const bool by_lanes = schedule.matrix == MatrixUnit::portable;
        const u64 wave_size = setting.device.wave_size;
        const u64 rows = by_lanes ? tiling.team_m + tiling.team_n : (tiling.team_m + tiling.team_n) * 4 / wave_size;
        const u64 sums = by_lanes ? tiling.team_m * tiling.team_n : tiling.team_m * tiling.team_n / wave_size;
        const double granules = real(schedule.step) / real(setting.granule);
        const double copies =
            real((schedule.tile_m + schedule.tile_n) * kernels::fma_lanes) * granules / real(schedule.block_size);
        const double products = real(sums * packet_bytes) / real(setting.element_bytes);
        const double shift = by_lanes ? lane_shift_instructions : matrix_shift_instructions;
        const double reads = real(rows) * (read_instructions + (tiling.aligned ? 0 : shift));
        const double a_granule = by_lanes ? reads + products * multiply_add_instructions : 2 * reads;

        registers = 28 + sums * 5 / 4 + 3 * rows + 2 * static_cast<u64>(copies) +
                    (schedule.sharing == Sharing::across_tiles ? 32 : 0);
        copying = tiling.on_lines ? 0 : copies * ragged_copy_instructions;
        adding = granules / real(schedule.slices) * a_granule;
        ending = real(sums) * (by_lanes ? lane_sum_instructions : matrix_sum_instructions);
    }

    u64 registers;  ///< As compiled, roughly.
    double copying; ///< Instructions a step.
    double adding;  ///< Instructions a step.
    double ending;  ///< Instructions a piece.
};

u64 count_pieces(const Schedule& schedule, const Tiling& tiling) {
    return schedule.sharing == Sharing::across_tiles ? tiling.tiles + tiling.blocks - 1 : tiling.blocks;
}

/// `fullness` is the part of a unit's shared memory that its blocks take.
double read_bytes(const Setting& setting, const Schedule& schedule, const Tiling& tiling, double fullness) {
    const Problem& problem = setting.problem;
    const double row_bytes = real(problem.k * setting.element_bytes);
    const double a_row =
        row_bytes * (1 + full_unit_slowdown * fullness) +
        (tiling.on_lines ? run_start_bytes : ragged_run_start_bytes) * real(ceil_div(problem.k, schedule.step));
    const double rereads = reread_share * real(ceil_div(problem.m, schedule.tile_m) - 1) * real(problem.n) * row_bytes;
    return (real(problem.m + problem.n) * a_row + rereads) *
           (schedule.sharing == Sharing::across_tiles ? shared_line_slowdown : 1);
}

Workload workload(const Setting& setting, const Schedule& schedule, const Tiling& tiling, const Profile& profile) {
    const Problem& problem = setting.problem;
    const LaneWork lane(setting, schedule, tiling);
    Workload work{tiling.blocks, schedule.block_size, lane.registers, tiling.shared_bytes};
    const double resident =
        real(std::min(resident_blocks(work, profile), ceil_div(tiling.blocks, profile.device.compute_units)));
    const double waves = resident * real(schedule.block_size) / real(profile.device.wave_size);

    const double pieces = real(count_pieces(schedule, tiling)) / real(tiling.blocks);
    const double length = real(tiling.line.chunk);
    const double steps = std::ceil(length / pieces / real(schedule.step));
    const double in_flight = real(tiling.unroll);
    const double queued_steps = steps <= in_flight ? steps - 1 : 0;

    work.read_bytes =
        read_bytes(setting, schedule, tiling, resident * real(tiling.shared_bytes) / real(profile.unit_shared_bytes));
    work.written_bytes = output_slowdown * real(problem.m * problem.n * setting.element_bytes);
    work.block_bytes =
        real((schedule.tile_m + schedule.tile_n) * setting.element_bytes) * length *
        (tiling.on_lines ? 1 : ragged_unit_slowdown + ragged_row_bytes / real(schedule.step * setting.element_bytes));
    work.round_trips = pieces * (1 + std::max(steps / in_flight - 1, 0.0) *
                                         (in_flight * resident == 1 ? lone_step_round_trips : step_round_trips));
    work.instructions =
        pieces * (steps * (step_instructions + lane.copying + lane.adding) + lane.ending) * (1 + hiding_waves / waves);
    work.tail_instructions = lane.adding * (1 + queued_step_share * queued_steps) + lane.ending;
    work.tail_steps = first_piece_steps + further_piece_steps * (pieces - 1) +
                      slice_steps * real(schedule.slices * tiling.width * ceil_div(tiling.states, schedule.block_size));
    return work;
}

MergeWork merge_work(const Schedule& schedule, const Tiling& tiling) {
    MergeWork merge;
    merge.finish = schedule.finish;
    if (schedule.finish == Finish::none) {
        return merge;
    }
    const double piece_bytes = real(schedule.tile_m * schedule.tile_n * sizeof(float));
    merge.round_trips = real(ceil_div(tiling.most_pieces, tiling.merge_lanes * partials_a_lane));
    merge.tail_steps = std::countr_zero(tiling.merge_lanes);
    if (schedule.finish == Finish::single_launch) {
        merge.round_trips *= real(ceil_div(tiling.states * tiling.merge_lanes, schedule.block_size));
        merge.block_bytes = flagged_partial_share * 2 * piece_bytes * real(tiling.most_pieces);
    } else {
        merge.total_bytes = plain_partial_share * piece_bytes * real(count_pieces(schedule, tiling));
    }
    return merge;
}

} // namespace

double time_us(const Setting& setting, const Schedule& schedule, const Tiling& tiling, const Profile& profile) {
    if (tiling.blocks == 0) {
        return 0;
    }
    return estimate_us(workload(setting, schedule, tiling, profile), profile) +
           estimate_us(merge_work(schedule, tiling), profile);
}

Work work_of(const Problem& problem, const Constraints& constraints, const Profile& profile,
             const Candidate& candidate) {
    const Setting setting(problem, constraints, profile.device);
    const Tiling tiling = tile(setting, candidate.split, candidate.schedule);
    if (tiling.blocks == 0) {
        return {};
    }
    return {workload(setting, candidate.schedule, tiling, profile), merge_work(candidate.schedule, tiling)};
}

} // namespace splitplan::gemm
