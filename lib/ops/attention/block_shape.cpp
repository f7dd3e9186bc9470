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

/// What groups need beside their operands and sums.
constexpr u64 score_group_registers = 48;
constexpr u64 value_group_registers = 32;
constexpr u64 block_registers = 64 << 10;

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

constexpr std::string_view unsuited =
    "schedule: its block_rows, column_parts or stages do not suit this attention; plan again";

/// `read_stages` are those that the waves read at once.
bool take_division(const Problem& problem, const Device& device, const Schedule& schedule, u64 read_stages,
                   BlockShape& shape) {
    const bool stages_suit = has_async_copies(device) ? schedule.stages > read_stages && schedule.stages <= max_stages
                                                      : schedule.stages == 1;
    if (!stages_suit || !std::has_single_bit(schedule.column_parts) || schedule.column_parts > shape.waves ||
        schedule.block_rows == 0 || schedule.block_rows > rows_per_kv_head(problem)) {
        shape.refusal = unsuited;
        return false;
    }
    shape.column_parts = schedule.column_parts;
    shape.block_rows = schedule.block_rows;
    shape.memory.stages = narrow(schedule.stages);
    shape.memory.ahead = narrow(schedule.stages - read_stages);
    return true;
}

void divide_by_block(const Problem& problem, const Device& device, const Schedule& schedule, BlockShape& shape) {
    if (!take_division(problem, device, schedule, 1, shape)) {
        return;
    }
    const u64 rows_per_turn = shape.waves / shape.column_parts * (device.wave_size / 4);
    shape.row_tiles = ceil_div(shape.block_rows, rows_per_turn);
    shape.query_rows = shape.row_tiles * rows_per_turn;
    count_tile_registers(problem, device, shape);
    const u64 tile_registers = shape.row_tiles * (shape.query_registers + shape.sum_registers + 8 * schedule.unroll);
    shape.registers = tile_registers + block_budget.others;
    if ((shape.waves != 4 && shape.waves != 8) || tile_registers > block_budget.tiles ||
        shape.row_tiles > max_row_tiles) {
        shape.refusal = unsuited;
    }
}

void divide_by_groups(const Problem& problem, const Device& device, const Schedule& schedule, BlockShape& shape) {
    if (!take_division(problem, device, schedule, 2, shape)) {
        return;
    }
    const u64 parts = shape.column_parts;
    const u64 row_parts = ceil_div(shape.block_rows, group_rows);
    const u64 panels = ceil_div(problem.value_dim(), parts * panel_width);
    const u64 most_registers = std::min<u64>(block_registers / schedule.block_size / 8 * 8, 255);
    const u64 for_scores = score_group_registers + 12 * schedule.unroll;
    const u64 for_values = value_group_registers + 4 * schedule.unroll + panels * panel_width / 2;
    const bool is_whole =
        problem.head_dim % 16 == 0 && (parts == 1 || problem.value_dim() == parts * panels * panel_width);
    if (!is_whole || schedule.unroll == 1 || panels * panel_width > most_group_columns || row_parts * parts > 2 ||
        shape.waves != group_waves * row_parts * (parts + 1) || for_values > most_registers) {
        shape.refusal = unsuited;
        return;
    }
    shape.row_tiles = 1;
    shape.query_rows = row_parts * group_rows;
    shape.held_depths = std::min(problem.head_dim / 16, (most_registers - for_scores) / 16 * 4); // Whole panels.
    shape.registers = std::max(for_scores + 4 * shape.held_depths, for_values);
}

u64 exchange_bytes(const Schedule& schedule, const BlockShape& shape) {
    if (schedule.matrix == MatrixUnit::wgmma) {
        return shape.query_rows * (shape.step_keys * 2 + 4 * sizeof(float)); // The weights, and each lane's decays.
    }
    return shape.column_parts == 1 ? 0 : shape.query_rows * shape.step_keys * shape.column_parts * sizeof(float);
}

/// Returns the bytes of it all.
u64 lay_out_memory(const Problem& problem, const Schedule& schedule, BlockShape& shape) {
    kernels::AttentionMemory& memory = shape.memory;
    const bool grouped = schedule.matrix == MatrixUnit::wgmma;
    const u64 queries =
        shape.query_rows * kernels::staged_row_bytes(narrow(problem.head_dim), narrow(size_of(problem.dtype)));
    const u64 step = schedule.unroll * tile_keys * staged_key_bytes(problem);
    shape.state_bytes =
        shape.block_rows *
        kernels::staged_row_bytes(kernels::state_row_floats(narrow(problem.value_dim()), grouped), sizeof(float));
    if (schedule.staging == Staging::per_wave) {
        memory.stage = narrow(std::max(step, shape.state_bytes));
        return queries + shape.waves * memory.stage;
    }
    // Columns of q that are not held in registers must lie past the stages.
    const u64 ring = memory.stages * step;
    const bool all_held = !grouped || shape.held_depths == problem.head_dim / 16;
    const u64 held = shape.query_rows * shape.held_depths * 32;
    memory.stage = narrow(step);
    memory.queries_at = narrow(std::max(memory.ahead * step, all_held ? 0 : ring - std::min(ring, held)));
    memory.exchange_at = narrow(all_held ? ring : memory.queries_at + queries);
    return std::max(
        {memory.exchange_at + exchange_bytes(schedule, shape), memory.queries_at + queries, shape.state_bytes});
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
    const auto divide = schedule.matrix == MatrixUnit::wgmma ? divide_by_groups : divide_by_block;
    (schedule.staging == Staging::per_wave ? divide_by_waves : divide)(problem, device, schedule, shape);
    if (!shape.refusal.empty()) {
        return shape;
    }
    shape.passes = ceil_div(rows_per_kv_head(problem), shape.block_rows);
    shape.step_keys = shape.layers * schedule.unroll * tile_keys;
    shape.step_vectors = ceil_div(shape.step_keys * staged_key_bytes(problem), vector_bytes * schedule.block_size);
    shape.shared_bytes = lay_out_memory(problem, schedule, shape);
    if (shape.shared_bytes > device.max_shared_bytes) {
        shape.refusal = fmt::format("block_size: {} threads need {} bytes of shared memory and {} has {}; give fewer",
                                    schedule.block_size, shape.shared_bytes, device.name, device.max_shared_bytes);
    } else if (schedule.staging == Staging::per_block && shape.step_vectors > max_step_vectors) {
        shape.refusal = unsuited;
    }
    return shape;
}

} // namespace splitplan::attention
