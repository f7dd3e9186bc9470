#include "splitplan/plan/gemm/cost.hpp"

#include <cmath>

namespace splitplan::gemm {

namespace {

// Fitted to timings on an H100.
constexpr double step_instructions = 30;
constexpr double copy_instructions = 1;
constexpr double read_instructions = 8;
constexpr double shift_instructions = 9;
constexpr double multiply_instructions = 1.4;
constexpr double multiply_add_instructions = 0.32;
constexpr double matrix_sum_instructions = 15;
constexpr double lane_sum_instructions = 40;
constexpr double piece_steps = 29;
constexpr double step_round_trips = 0.83;
constexpr double unit_slowdown = 1.1;
constexpr double unaligned_unit_slowdown = 3.9;
constexpr double output_slowdown = 2.8;
constexpr double partial_share = 0.48;

double real(u64 value) { return static_cast<double>(value); }

Workload workload(const Setting& setting, const Schedule& schedule, const Tiling& tiling) {
    const Problem& problem = setting.problem;
    const bool by_lanes = schedule.matrix == MatrixUnit::portable;
    const u64 lines = by_lanes ? 1 : setting.device.wave_size / 4;
    const u64 rows = (tiling.team_m + tiling.team_n) / lines;
    const u64 sums = tiling.team_m * tiling.team_n / (by_lanes ? 1 : setting.device.wave_size);
    const double copies = real((schedule.tile_m + schedule.tile_n) * schedule.step * setting.element_bytes) /
                          real(packet_bytes * schedule.block_size);
    const double reads =
        real(rows) * (by_lanes ? 1 : 2) * (read_instructions + (tiling.aligned ? 0 : shift_instructions));
    const double products =
        real(sums) *
        (by_lanes ? real(packet_bytes / setting.element_bytes) * multiply_add_instructions : multiply_instructions);
    const double adding = real(schedule.step) / real(setting.granule * schedule.slices) * (reads + products);
    const double ending = real(sums) * (by_lanes ? lane_sum_instructions : matrix_sum_instructions);

    const bool shared = schedule.sharing == Sharing::across_tiles;
    const double pieces = shared ? real(tiling.tiles + tiling.blocks - 1) / real(tiling.blocks) : 1;
    const double length = real(shared ? tiling.line.chunk : std::min<u64>(tiling.line.chunk, problem.k));
    const double steps = std::ceil(length / pieces / real(schedule.step));
    Workload work;
    work.blocks = tiling.blocks;
    work.threads = schedule.block_size;
    work.registers = 48 + sums + 8 * rows;
    work.shared_bytes = tiling.shared_bytes;
    work.read_bytes = real((problem.m + problem.n) * problem.k * setting.element_bytes);
    work.written_bytes = output_slowdown * real(problem.m * problem.n * setting.element_bytes);
    work.block_bytes = real((schedule.tile_m + schedule.tile_n) * setting.element_bytes) * length *
                       (tiling.aligned ? unit_slowdown : unaligned_unit_slowdown);
    work.round_trips = pieces * (1 + std::max(steps / real(tiling.unroll) - 1, 0.0) * step_round_trips);
    work.instructions = pieces * (steps * (step_instructions + copies * copy_instructions + adding) + ending);
    work.tail_instructions = adding + ending;
    work.tail_steps = pieces * piece_steps;
    return work;
}

MergeWork merge_work(const Schedule& schedule, const Tiling& tiling) {
    MergeWork merge;
    merge.finish = schedule.finish;
    const bool flagged = schedule.finish == Finish::single_launch;
    const u64 trips = ceil_div(tiling.most_pieces, tiling.merge_lanes * kernels::partials_in_flight(sizeof(float))) *
                      (flagged ? ceil_div(tiling.states * tiling.merge_lanes, schedule.block_size) : 1);
    merge.round_trips = real(2 * trips - 1);
    merge.total_bytes = partial_share * real(tiling.workspace_bytes);
    return merge;
}

} // namespace

double time_us(const Setting& setting, const Schedule& schedule, const Tiling& tiling, const Profile& profile) {
    if (tiling.blocks == 0) {
        return 0;
    }
    return estimate_us(workload(setting, schedule, tiling), profile) +
           estimate_us(merge_work(schedule, tiling), profile);
}

Work work_of(const Problem& problem, const Constraints& constraints, const Profile& profile,
             const Candidate& candidate) {
    const Setting setting(problem, constraints, profile.device);
    const Tiling tiling = tile(setting, candidate.split, candidate.schedule);
    if (tiling.blocks == 0) {
        return {};
    }
    return {workload(setting, candidate.schedule, tiling), merge_work(candidate.schedule, tiling)};
}

} // namespace splitplan::gemm
