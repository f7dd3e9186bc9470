#include "lib/ops/gemm/thread_groups.hpp"

#include <bit>

namespace splitplan::gemm {

namespace {

/// The registers of a block that a direct mainloop may fill with loads and sums.
constexpr u64 max_block_words = 40 << 10;

/// Beside its sums, a lane that decodes for `wgmma` needs this many registers not to spill.
constexpr u64 decoding_lane_registers = 40;

/// The most rows of x that a group which decodes takes.
constexpr u64 most_decoded_group_m = 128;

/// The same for a lane. Those of `wmma` trade operands, and then hold them twice.
u64 most_loaded_words(const Setting& setting, const Schedule& schedule) {
    if (setting.weights.is_quantised() && schedule.matrix != MatrixUnit::mma) {
        return schedule.matrix == MatrixUnit::mfma ? 96 : 64;
    }
    return schedule.matrix == MatrixUnit::wmma ? 96 : 160;
}

std::string_view check_staged_step(const Setting& setting, const Schedule& schedule) {
    const u64 k_tiles = schedule.step / setting.k_tile;
    const u64 x_vectors = schedule.step / (vector_bytes / setting.element_bytes);
    if (k_tiles == 0 || schedule.step % setting.k_tile != 0 || schedule.block_size % x_vectors != 0 ||
        (setting.weights.is_quantised() && !std::has_single_bit(k_tiles))) {
        return "schedule: its step is not whole K-tiles of 128 bytes whose vectors divide the block";
    }
    if (schedule.slices == 0 || schedule.step / setting.staged_turn % schedule.slices != 0) {
        return "schedule: its slices do not divide the K-tiles of a step";
    }
    if (setting.bytes_of_rows(schedule.tile_m, schedule.tile_n, schedule.step) >
        max_copies_per_step * vector_bytes * schedule.block_size) {
        return "schedule: a step is too large for its block";
    }
    if (schedule.matrix == MatrixUnit::wgmma &&
        (schedule.tile_m > max_group_tile_m || schedule.block_size % group_threads != 0)) {
        return "schedule: wgmma takes a tile_m of at most 256, and a block of whole groups of 128 threads";
    }
    if (setting.multiplies_in_place(schedule) && schedule.slices != 1) {
        return "schedule: wgmma takes one slice, unless the weights are quantised";
    }
    return {};
}

std::string_view check_direct_step(const Schedule& schedule, const ThreadGroupLimits& limits) {
    if (schedule.matrix == MatrixUnit::wgmma) {
        return "schedule: wgmma takes a staged mainloop";
    }
    if (schedule.slices == 0 || schedule.step != saturating_multiply(schedule.slices, limits.run)) {
        return "schedule: its step is not what its slices load at once";
    }
    return {};
}

bool fits_group(const Setting& setting, const Schedule& schedule, const Tiling& tiling) {
    if (setting.multiplies_in_place(schedule)) { // A saved plan may lack the registers, and then takes `mma`.
        return tiling.thread_group_n <= max_group_columns &&
               (tiling.sums <= max_sums_per_lane || kernels::has_group_registers(schedule.block_size, tiling.sums));
    }
    const bool scales_sums = setting.weights.has_groups() && !setting.scales_weights();
    return tiling.thread_group_n == 16 && (scales_sums ? 2 : 1) * tiling.sums + decoding_lane_registers <=
                                              kernels::most_lane_registers(schedule.block_size);
}

} // namespace

ThreadGroupLimits::ThreadGroupLimits(const Setting& setting, const Schedule& schedule) : run(setting.k_tile) {
    if (setting.by_lanes(schedule)) {
        unit_m = unit_n = schedule.quads ? 2 : 1;
        sharing_lanes = unit_m * unit_n;
        lanes *= sharing_lanes;
        run_vectors *= unit_m; // Two lanes read each.
        parts_m = ceil_div(schedule.tile_m, most_lane_rows * unit_m);
        return;
    }
    sharing_lanes = lanes = setting.device.wave_size;
    if (setting.multiplies_in_place(schedule)) {
        unit_m = unit_n = 16;
        parts_m = ceil_multiple(schedule.tile_m, group_rows) / unit_m;
        return;
    }
    const u64 lines = lanes / 4;
    if (schedule.mainloop == Mainloop::direct) {
        // Twofold at least, since a load that takes half of each cache line is slower.
        fold = std::clamp<u64>(std::max(lines / std::bit_ceil(schedule.tile_m), 16 / std::bit_ceil(schedule.tile_n)), 2,
                               lines);
        run_vectors = run_vectors * fold / 2;
        run = run * fold / 2;
    } else {
        run_vectors = setting.staged_turn / setting.vector_weights;
        run = setting.staged_turn;
    }
    const WeightLayout& weights = setting.weights;
    const bool as_mma = schedule.matrix == MatrixUnit::mma || schedule.matrix == MatrixUnit::wgmma;
    x_vectors = setting.vector_weights * setting.element_bytes / vector_bytes;
    if (weights.has_groups()) {
        const u64 served = setting.scales_weights() ? setting.vector_weights : setting.staged_turn;
        vector_scales = weights.scales(served) * (setting.scales_weights() || as_mma ? 1 : lanes / 16);
    }
    unit_m = lines / fold;
    unit_n = 16 / fold;
    // Decoding takes registers that AMD's units lack.
    const bool cramped = weights.is_quantised() && !as_mma;
    most_sums = cramped ? lanes / 2 : max_sums_per_lane;
    parts_m = ceil_div(schedule.tile_m, cramped ? lanes : 64);
    if (schedule.matrix == MatrixUnit::wgmma) {
        unit_m = 16;
        abreast = group_threads / lanes;
        parts_m = ceil_div(schedule.tile_m, most_decoded_group_m);
    }
}

std::string_view form_thread_groups(const Setting& setting, const Schedule& schedule, Tiling& tiling) {
    const ThreadGroupLimits limits(setting, schedule);
    const bool direct = schedule.mainloop == Mainloop::direct;
    if (const auto refusal = direct ? check_direct_step(schedule, limits) : check_staged_step(setting, schedule);
        !refusal.empty()) {
        return refusal;
    }
    const u64 thread_groups = schedule.block_size / limits.lanes;
    const u64 parts_n = thread_groups / schedule.slices / limits.parts_m / limits.abreast * limits.abreast;
    if (parts_n == 0) {
        return "schedule: its block has too few thread groups for its tile and slices";
    }
    tiling.parts_m = limits.parts_m;
    tiling.fold = limits.fold;
    tiling.thread_group_m = limits.thread_group_m(schedule.tile_m);
    const u64 pass_rows = ceil_multiple(ceil_div(schedule.tile_n, parts_n * schedule.passes), limits.unit_n);
    tiling.thread_group_n = pass_rows * schedule.passes;
    tiling.sums = limits.sums(tiling.thread_group_m, pass_rows);
    if (schedule.matrix == MatrixUnit::wgmma ? !fits_group(setting, schedule, tiling)
                                             : tiling.sums > limits.most_sums) {
        return "schedule: its tile is too large for its block";
    }
    const u64 held_rows = std::min(tiling.thread_group_n, 2 * pass_rows); // The next pass is in flight.
    tiling.step_loads = limits.step_loads(tiling.thread_group_m, held_rows);
    tiling.scale_loads = limits.scale_loads(held_rows);
    const u64 registers = std::min(most_loaded_words(setting, schedule), max_block_words / schedule.block_size);
    // Lanes that multiply for themselves widen every element to a word.
    const u64 words_per_load = vector_bytes / (setting.by_lanes(schedule) ? setting.element_bytes : 4);
    return direct &&
                   schedule.unroll * (words_per_load * tiling.step_loads + tiling.scale_loads) + tiling.sums > registers
               ? "schedule: its loads in flight do not fit the registers"
               : "";
}

} // namespace splitplan::gemm
