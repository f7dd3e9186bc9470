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

} // namespace

void fit_pipeline(const Setting& setting, const Pipeline& pipeline, u64 length, u64 unit_blocks, Schedule& schedule) {
    const Device& device = setting.device;
    const bool grouped = pipeline.threads == in_groups;
    schedule.matrix = grouped ? MatrixUnit::wgmma : matrix_unit_of(device, setting.problem.dtype);
    const ThreadGroupLimits limits(setting, schedule);
    const u64 groups_m = ceil_div(schedule.tile_m, group_rows);
    const u64 groups = groups_m * ceil_div(schedule.tile_n, groups_m == 1 ? group_rows : max_group_columns);
    const u64 threads = grouped ? group_threads * groups : pipeline.threads;
    const u64 block = setting.constraints.block_size.value_or(std::min(threads, std::bit_floor(device.max_block_size)));

    const u64 piece = setting.piece_of(setting.problem.k);
    const bool in_pieces = piece != 0 && piece != vector_bytes && has_async_copies(device);
    const u64 thread_bytes = in_pieces ? (max_pieces_per_step - 2) * piece : max_copies_per_step * vector_bytes;
    const u64 stage_bytes = std::min({pipeline.stage_bytes, device.max_shared_bytes / 3, thread_bytes * block});
    const u64 k_tile_bytes = setting.bytes_of_rows(schedule.tile_m, schedule.tile_n, setting.k_tile);
    const u64 row_copies = setting.bytes_of_rows(1, 0, setting.k_tile) / (in_pieces ? piece : vector_bytes);
    u64 k_tiles = std::min({std::bit_floor(std::max<u64>(stage_bytes / k_tile_bytes, 1)),
                            std::bit_ceil(ceil_div(length, setting.k_tile)),
                            lowest_power_of_two_in(std::max<u64>(block / row_copies, 1))});
    const u64 turns = setting.k_tile / setting.staged_turn; // For each K-tile.

    const u64 thread_group_m = limits.thread_group_m(schedule.tile_m);
    const bool shares_decoding = setting.weights.is_quantised() && thread_group_m > 16 && block <= usual_block_size;
    const u64 sums = std::min(shares_decoding ? max_sums_per_lane : usual_sums_per_lane, limits.most_sums);
    const u64 units_n = std::clamp<u64>(sums / limits.sums(thread_group_m, limits.unit_n), 1,
                                        setting.weights.is_quantised() ? most_decoded_units : max_tile_rows);
    const u64 parts_n = ceil_div(schedule.tile_n, units_n * limits.unit_n);
    schedule.slices =
        std::min(k_tiles * turns, std::bit_floor(std::max<u64>(block / limits.lanes / (limits.parts_m * parts_n), 1)));
    if (grouped) {
        schedule.slices = 1;
    } else if (setting.constraints.batch_invariant) {
        const u64 waves = setting.constraints.block_size ? block / device.wave_size : invariant_slices;
        schedule.slices = std::min(invariant_slices, lowest_power_of_two_in(waves));
        k_tiles = std::max(k_tiles, schedule.slices / turns);
    }
    schedule.block_size = block;
    schedule.step = k_tiles * setting.k_tile;

    if (!has_async_copies(device)) {
        schedule.unroll = 1;
        return;
    }
    const u64 stage = setting.stage_layout(schedule).bytes;
    const u64 resident = std::clamp<u64>(unit_blocks, 1, groups_m > 1 && grouped ? 1 : most_resident_blocks);
    // Rows that start within cache lines are copied through the cache that shares its memory with the stages.
    const u64 shared_bytes = device.max_shared_bytes * (setting.problem.k % setting.k_tile == 0 ? 10 : 7) / 10;
    const u64 overread = grouped ? (groups_m * group_rows - schedule.tile_m) * kernels::k_tile_bytes : 0;
    const u64 room = std::max<u64>((std::max(shared_bytes / resident, overread) - overread) / stage, 2) - 1;
    const u64 later_steps = std::max<u64>(ceil_div(length, schedule.step), 2) - 1;
    schedule.unroll = std::min({ceil_div(pipeline.flight_bytes, resident * stage), room, later_steps, max_unroll});
}

} // namespace splitplan::gemm
