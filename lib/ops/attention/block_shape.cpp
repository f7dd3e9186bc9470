#include "lib/ops/attention/block_shape.hpp"

#include <bit>

namespace splitplan::attention {

namespace {

using kernels::strip_width;
using kernels::tile_keys;

constexpr u64 max_waves = 16;
constexpr u64 max_step_vectors = 32;
constexpr u64 panel_width = 64;

/// The registers that a thread may give to queries, sums and scores, and those that it needs besides, as compiled.
struct RegisterBudget {
    u64 tiles, others;
};
constexpr RegisterBudget wave_budget{112, 116};
constexpr RegisterBudget block_budget{160, 72};
constexpr RegisterBudget group_budget{224, 31};

void count_tile_registers(const Problem& problem, const Device& device, BlockShape& shape) {
    shape.query_registers =
        ceil_div(problem.head_dim, 4 * strip_width * shape.column_parts) * 2 * size_of(problem.dtype);
    shape.sum_registers =
        ceil_div(problem.value_dim(), device.wave_size / 4 * strip_width * shape.column_parts) * device.wave_size / 2;
}

std::string check_common(const Problem& problem, const Device& device, const Schedule& schedule) {
    if (schedule.block_size == 0 || schedule.block_size % device.wave_size != 0 ||
        schedule.block_size > max_waves * device.wave_size) {
        return fmt::format("block_size: {} does not suit this attention; give a multiple of {}, up to {}",
                           schedule.block_size, device.wave_size, max_waves * device.wave_size);
    }
    const bool by_block = schedule.staging == Staging::per_block;
    if (schedule.unroll != 1 && schedule.unroll != 2 && !(by_block && schedule.unroll == 4)) {
        return fmt::format("unroll: {} is not supported; give 1 or 2, or 4 with staging per_block", schedule.unroll);
    }
    const bool has_unit = schedule.matrix == MatrixUnit::wgmma
                              ? by_block && has_wgmma(device, problem.cache_dtype())
                              : schedule.matrix == matrix_unit_of(device, problem.dtype);
    if (schedule.matrix != MatrixUnit::portable && !has_unit) {
        return fmt::format("matrix: {} has no {} for {} with staging {}; plan again", device.name,
                           name_of(schedule.matrix), name_of(problem.cache_dtype()), name_of(schedule.staging));
    }
    return {};
}

void divide_by_waves(const Problem& problem, const Device& device, const Schedule& schedule, BlockShape& shape) {
    if (!may_stage_per_wave(problem) || schedule.block_rows != 0 || schedule.column_parts != 0 ||
        schedule.stages != 0) {
        shape.refusal = "schedule: wide heads, a latent cache, block_rows, column_parts and stages need staging "
                        "per_block; plan again";
        return;
    }
    count_tile_registers(problem, device, shape);
    const u64 tile_rows = device.wave_size / 4;
    const u64 tile_registers = shape.query_registers + shape.sum_registers + 8;
    const u64 most_rows = std::clamp<u64>(wave_budget.tiles / tile_registers, 1, max_row_tiles) * tile_rows;
    shape.layers = shape.waves;
    shape.block_rows = ceil_div(rows_per_kv_head(problem), ceil_div(rows_per_kv_head(problem), most_rows));
    shape.row_tiles = ceil_div(shape.block_rows, tile_rows);
    shape.query_rows = shape.row_tiles * tile_rows;
    shape.registers = wave_budget.others + shape.row_tiles * tile_registers;
}

/// Whether the columns fall into whole instructions.
bool suits_groups(const Problem& problem, const Schedule& schedule) {
    const u64 parts = schedule.column_parts;
    return schedule.unroll > 1 && parts <= 2 && problem.head_dim % (parts == 1 ? 16 : panel_width) == 0 &&
           (parts == 1 || problem.value_dim() % (2 * panel_width) == 0) &&
           problem.value_dim() <= 4 * panel_width * parts;
}

void divide_by_block(const Problem& problem, const Device& device, const Schedule& schedule, BlockShape& shape) {
    const bool grouped = schedule.matrix == MatrixUnit::wgmma;
    const u64 holders = grouped ? shape.waves / group_waves : shape.waves;
    const u64 read_stages = grouped ? 2 : 1;
    const bool stages_suit = has_async_copies(device) ? schedule.stages > read_stages && schedule.stages <= max_stages
                                                      : schedule.stages == 1;
    if (!std::has_single_bit(shape.waves) || shape.waves < 2 || shape.waves > 8) {
        shape.refusal = fmt::format("block_size: {} does not suit these heads; give 4 or 8 times {}",
                                    schedule.block_size, device.wave_size);
        return;
    }
    if (!std::has_single_bit(schedule.column_parts) || schedule.column_parts > holders || schedule.block_rows == 0 ||
        schedule.block_rows > rows_per_kv_head(problem) || !stages_suit ||
        (grouped && !suits_groups(problem, schedule))) {
        shape.refusal = "schedule: its block_rows, column_parts or stages do not suit this attention; plan again";
        return;
    }
    shape.column_parts = schedule.column_parts;
    shape.block_rows = schedule.block_rows;
    const u64 rows_per_turn = holders / shape.column_parts * (grouped ? group_rows : device.wave_size / 4);
    shape.row_tiles = ceil_div(shape.block_rows, rows_per_turn);
    shape.query_rows = shape.row_tiles * rows_per_turn;
    if (grouped) {
        shape.query_registers = problem.head_dim / 4 / shape.column_parts;
        shape.sum_registers = ceil_multiple(problem.value_dim() / shape.column_parts, panel_width) / 2;
    } else {
        count_tile_registers(problem, device, shape);
    }
    const RegisterBudget budget = grouped ? group_budget : block_budget;
    const u64 tile_registers =
        shape.row_tiles * (shape.query_registers + shape.sum_registers + (grouped ? 12 : 8) * schedule.unroll);
    if (tile_registers > budget.tiles || shape.row_tiles > (grouped ? 1 : max_row_tiles)) {
        shape.refusal = fmt::format("block_size: {} threads cannot hold {} rows of these heads; give more",
                                    schedule.block_size, shape.block_rows);
    }
    shape.registers = tile_registers + budget.others;
    shape.memory.stages = narrow(schedule.stages);
    shape.memory.ahead = narrow(schedule.stages - read_stages);
    if (shape.column_parts > 1) {
        shape.memory.exchange =
            narrow(shape.query_rows * schedule.unroll * tile_keys * shape.column_parts * sizeof(float));
    }
}

void lay_out_memory(const Problem& problem, const Device& device, const Schedule& schedule, BlockShape& shape) {
    kernels::AttentionMemory& memory = shape.memory;
    const kernels::u32 state_floats =
        kernels::state_row_floats(narrow(problem.value_dim()), schedule.matrix == MatrixUnit::wgmma);
    memory.queries =
        narrow(shape.query_rows * kernels::staged_row_bytes(narrow(problem.head_dim), narrow(size_of(problem.dtype))));
    memory.step = narrow(schedule.unroll * tile_keys * staged_key_bytes(problem));
    memory.states = narrow(shape.block_rows * kernels::staged_row_bytes(state_floats, sizeof(float)));
    shape.shared_bytes = memory.total(narrow(shape.waves));
    shape.step_vectors = ceil_div(memory.step * shape.layers, vector_bytes * schedule.block_size);
    if (shape.shared_bytes > device.max_shared_bytes) {
        shape.refusal = fmt::format("block_size: {} threads need {} bytes of shared memory and {} has {}; give fewer",
                                    schedule.block_size, shape.shared_bytes, device.name, device.max_shared_bytes);
    } else if (schedule.staging == Staging::per_block && shape.step_vectors > max_step_vectors) {
        shape.refusal =
            fmt::format("block_size: {} threads are too few to stage these heads; give more", schedule.block_size);
    }
}

} // namespace

u64 staged_key_bytes(const Problem& problem) {
    const auto staged = [&](u64 width) {
        return kernels::staged_row_bytes(narrow(width), narrow(size_of(problem.cache_dtype())));
    };
    return staged(problem.head_dim) + (problem.latent ? 0 : staged(problem.value_dim()));
}

BlockShape shape_of(const Problem& problem, const Device& device, const Schedule& schedule) {
    BlockShape shape;
    shape.refusal = check_common(problem, device, schedule);
    if (!shape.refusal.empty()) {
        return shape;
    }
    shape.waves = schedule.block_size / device.wave_size;
    (schedule.staging == Staging::per_wave ? divide_by_waves : divide_by_block)(problem, device, schedule, shape);
    if (shape.refusal.empty()) {
        shape.passes = ceil_div(rows_per_kv_head(problem), shape.block_rows);
        shape.step_keys = shape.layers * schedule.unroll * tile_keys;
        lay_out_memory(problem, device, schedule, shape);
    }
    return shape;
}

} // namespace splitplan::attention
