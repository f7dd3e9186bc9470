#include "lib/ops/gemm/pipeline.hpp"

#include "lib/ops/gemm/thread_groups.hpp"

#include <bit>

namespace splitplan::gemm {

namespace {

/// A batch-invariant plan adds up K in this many slices whatever m and n, unless `block_size` has no room for them.
constexpr u64 invariant_slices = 4;

/// More blocks than this seldom share a compute unit, for want of registers.
constexpr u64 most_resident_blocks = 2;

/// With more sums than this in a lane, ending a segment costs more than a larger part of the tile saves.
constexpr u64 usual_sums_per_lane = 32;

/// A lane holds the decoded weights of all its thread group's rows, of which a matrix unit takes 16 at once.
constexpr u64 most_decoded_units = 4;

u64 lowest_power_of_two_in(u64 value) { return u64{1} << std::countr_zero(value); }

/// On weights that need no decoding.
u64 groups_along_m(const Setting& setting, const Schedule& schedule) {
    return setting.multiplies_in_place(schedule) ? ceil_div(schedule.tile_m, group_rows) : 1;
}

/// Groups that each decode 64 rows of w. Any further ones are slices.
u64 decoding_groups(const ThreadGroupLimits& limits, const Schedule& schedule) {
    return limits.parts_m * ceil_div(schedule.tile_n, group_rows);
}

u64 groups_of(const Setting& setting, const Pipeline& pipeline, const ThreadGroupLimits& limits,
              const Schedule& schedule) {
    if (setting.weights.is_quantised()) {
        const u64 needed = decoding_groups(limits, schedule);
        return needed * std::bit_floor(std::max<u64>((pipeline.many_groups ? 4 : 2) / needed, 1));
    }
    const u64 groups_m = groups_along_m(setting, schedule);
    return groups_m * ceil_div(schedule.tile_n, groups_m > 2 ? max_group_columns / 2 : max_group_columns);
}

u64 block_size_of(const Setting& setting, const Pipeline& pipeline, const ThreadGroupLimits& limits,
                  const Schedule& schedule) {
    if (pipeline.threads == in_groups) {
        return group_threads * groups_of(setting, pipeline, limits, schedule);
    }
    // A block of quads has room for whole parts of the tile along m, so no wave is idle.
    const u64 part_threads = limits.lanes * limits.parts_m;
    return pipeline.quads ? part_threads * std::bit_ceil(ceil_div(pipeline.threads, part_threads)) : pipeline.threads;
}

/// The most that a step can have: by its bytes, by each thread's copies, and such that a row's copies divide the block.
u64 k_tiles_of(const Setting& setting, const Pipeline& pipeline, u64 length, const Schedule& schedule) {
    const u64 piece = setting.piece_of(setting.problem.k, schedule);
    const u64 copy_bytes = piece == 0 ? vector_bytes : piece;
    const u64 copies = copy_bytes == vector_bytes ? max_copies_per_step : max_pieces_per_step - 2; // Two are partial.
    const u64 stage_bytes = std::min(
        {pipeline.stage_bytes, setting.device.max_shared_bytes / 3, copies * copy_bytes * schedule.block_size});
    const u64 k_tile_bytes = setting.bytes_of_rows(schedule.tile_m, schedule.tile_n, setting.k_tile);
    const u64 row_copies = setting.bytes_of_rows(1, 0, setting.k_tile) / copy_bytes;
    return std::min({std::bit_floor(std::max<u64>(stage_bytes / k_tile_bytes, 1)),
                     std::bit_ceil(ceil_div(length, setting.k_tile)),
                     lowest_power_of_two_in(std::max<u64>(schedule.block_size / row_copies, 1))});
}

/// The thread groups that the tile has no use for.
u64 spare_slices(const Setting& setting, const ThreadGroupLimits& limits, const Schedule& schedule) {
    const bool quantised = setting.weights.is_quantised();
    const u64 thread_group_m = limits.thread_group_m(schedule.tile_m);
    // A wider thread group reads and arranges many rows of x less often.
    const bool wide = schedule.quads || (quantised && thread_group_m > 16 && schedule.block_size <= usual_block_size);
    const u64 sums = std::min(wide ? max_sums_per_lane : usual_sums_per_lane, limits.most_sums);
    const u64 units_n = std::clamp<u64>(sums / limits.sums(thread_group_m, limits.unit_n), 1,
                                        quantised ? most_decoded_units : max_tile_rows);
    const u64 parts = limits.parts_m * ceil_div(schedule.tile_n, units_n * limits.unit_n);
    return std::bit_floor(std::max<u64>(schedule.block_size / limits.lanes / parts, 1));
}

u64 steps_in_flight(const Setting& setting, const Pipeline& pipeline, u64 length, u64 unit_blocks,
                    const Schedule& schedule) {
    const u64 groups_m = groups_along_m(setting, schedule);
    const u64 stage = setting.stage_layout(schedule).bytes;
    const u64 resident = std::clamp<u64>(unit_blocks, 1, schedule.tile_m > group_rows ? 1 : most_resident_blocks);
    // Rows that start within cache lines are copied through the cache that shares its memory with the stages.
    const u64 shared_bytes = setting.device.max_shared_bytes * (setting.problem.k % setting.k_tile == 0 ? 10 : 7) / 10;
    const u64 overread =
        setting.multiplies_in_place(schedule) ? (groups_m * group_rows - schedule.tile_m) * kernels::k_tile_bytes : 0;
    const u64 room = std::max<u64>((std::max(shared_bytes / resident, overread) - overread) / stage, 2) - 1;
    const u64 later_steps = std::max<u64>(ceil_div(length, schedule.step), 2) - 1;
    return std::min({ceil_div(pipeline.flight_bytes, resident * stage), room, later_steps, max_unroll});
}

} // namespace

void fit_pipeline(const Setting& setting, const Pipeline& pipeline, u64 length, u64 unit_blocks, Schedule& schedule) {
    const Device& device = setting.device;
    const bool grouped = pipeline.threads == in_groups;
    schedule.matrix = grouped ? MatrixUnit::wgmma : matrix_unit_of(device, setting.problem.dtype);
    schedule.quads = pipeline.quads;
    const ThreadGroupLimits limits(setting, schedule);
    schedule.block_size = setting.constraints.block_size.value_or(
        std::min(block_size_of(setting, pipeline, limits, schedule), std::bit_floor(device.max_block_size)));
    schedule.step = k_tiles_of(setting, pipeline, length, schedule) * setting.k_tile;
    if (setting.multiplies_in_place(schedule)) {
        schedule.slices = 1;
    } else if (grouped) {
        const u64 needed = decoding_groups(limits, schedule);
        schedule.slices =
            std::clamp<u64>(schedule.block_size / group_threads / needed, 1, schedule.step / setting.staged_turn);
        schedule.block_size = group_threads * needed * schedule.slices;
    } else if (setting.constraints.batch_invariant) {
        const u64 waves = setting.constraints.block_size ? schedule.block_size / device.wave_size : invariant_slices;
        schedule.slices = std::min(invariant_slices, lowest_power_of_two_in(waves));
        schedule.step = std::max(schedule.step, schedule.slices * setting.staged_turn);
    } else {
        schedule.slices = std::min(schedule.step / setting.staged_turn, spare_slices(setting, limits, schedule));
    }
    schedule.unroll = has_async_copies(device) ? steps_in_flight(setting, pipeline, length, unit_blocks, schedule) : 1;
}

} // namespace splitplan::gemm
