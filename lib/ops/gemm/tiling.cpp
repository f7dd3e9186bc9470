#include "lib/ops/gemm/tiling.hpp"

#include "lib/ops/gemm/thread_groups.hpp"
#include "lib/plan/sharing.hpp"

#include <bit>

namespace splitplan::gemm {

namespace {

constexpr u64 max_merge_lanes = 32;
constexpr u64 layers_per_lane = 4;

std::string_view check_schedule(const Setting& setting, const Schedule& schedule) {
    const Device& device = setting.device;
    if (!block_size_suits(schedule.block_size, setting.constraints.block_size, device)) {
        return "schedule: its block_size does not suit the device and the problem";
    }
    const DType type = setting.problem.dtype;
    if (schedule.matrix == MatrixUnit::wgmma
            ? !has_wgmma(device, type)
            : schedule.matrix != MatrixUnit::portable && schedule.matrix != matrix_unit_of(device, type)) {
        return "schedule: the device has no such matrix unit for this dtype";
    }
    const auto suits = [](u64 tile, u64 length) {
        return tile != 0 && tile <= std::clamp<u64>(length, 1, max_tile_rows);
    };
    if (!suits(schedule.tile_m, setting.problem.m) || !suits(schedule.tile_n, setting.problem.n)) {
        return "schedule: its tile_m and tile_n are not from 1 to 512, or are above m and n";
    }
    if (schedule.unroll == 0 || schedule.unroll > max_unroll) {
        return "schedule: its unroll is not from 1 to 8";
    }
    if (schedule.sharing == Sharing::across_tiles && !setting.may_share()) {
        return "sharing: across_tiles does not keep this policy and these constraints; use per_tile";
    }
    return {};
}

std::string_view cut_line(const Setting& setting, const Split& split, const Schedule& schedule, Tiling& tiling) {
    const Problem& problem = setting.problem;
    const bool shared = schedule.sharing == Sharing::across_tiles;
    tiling.tiles = ceil_div(problem.m, schedule.tile_m) * ceil_div(problem.n, schedule.tile_n);
    const CutPerItem own(split, problem.k);
    const u64 pitch = shared ? shared_pitch(setting) : own.pitch;
    const u64 length = saturating_multiply(pitch, std::max<u64>(tiling.tiles, 1));
    const u64 chunk = shared ? std::clamp<u64>(split.chunk, 1, length) : own.chunk;
    tiling.line = {{pitch, 0, chunk}, problem.k};
    tiling.blocks = tiling.tiles == 0 ? 0 : ceil_div(length, chunk);
    if (length > max_tensor_bytes || tiling.blocks > max_blocks_along(setting.device, 0, schedule.block_size)) {
        return "shape: it takes more blocks than the device can launch; use fewer splits or a smaller shape";
    }
    if (shared && tiling.tiles > 1) { // A tile starts as late as this in a work range.
        tiling.most_segments = ceil_div(chunk - std::gcd(chunk, pitch) + pitch, chunk);
    } else {
        tiling.most_segments = ceil_div(pitch, chunk);
    }
    const u64 starts = problem.k | (tiling.most_segments == 1 ? 0 : chunk);
    tiling.aligned = starts % (vector_bytes / setting.element_bytes) == 0;
    tiling.on_lines = starts % setting.k_tile == 0;

    const Constraints& asked = setting.constraints;
    if (shared && !allows_segments(tiling.most_segments, asked)) {
        return "max_splits: a tile may be cut into more segments; raise max_splits";
    }
    if (!finish_suits(schedule.finish, tiling.most_segments, asked)) {
        return "schedule: its finish does not suit the splits and the problem";
    }
    return {};
}

/// A `wgmma` reads whole thread groups' rows, also where the last stage has ended.
u64 overread_bytes(const Schedule& schedule, const Tiling& tiling) {
    if (schedule.matrix != MatrixUnit::wgmma) {
        return 0;
    }
    const kernels::StageLayout stage(narrow(schedule.tile_m), narrow(schedule.tile_n), 0, true);
    return (std::max<u64>(stage.w_rows + group_rows, schedule.block_size / group_threads * tiling.thread_group_n) -
            stage.rows) *
           kernels::k_tile_bytes;
}

std::string_view plan_stages(const Setting& setting, const Schedule& schedule, Tiling& tiling) {
    const u64 steps = std::max<u64>(ceil_div(std::min<u64>(tiling.line.chunk, setting.problem.k), schedule.step), 1);
    u64 staged_bytes = 0;
    const u64 layers = schedule.slices * tiling.fold;
    if (schedule.mainloop == Mainloop::direct) {
        tiling.unroll = std::min(schedule.unroll, steps);
        const u64 spare_lanes = schedule.block_size / (schedule.tile_m * schedule.tile_n);
        tiling.layer_lanes =
            std::bit_floor(std::clamp<u64>(std::min(layers / layers_per_lane, spare_lanes), 1, max_merge_lanes));
    } else {
        // Without asynchronous copies there is one stage, and one step waits in registers, whatever the schedule says.
        const bool ring = has_async_copies(setting.device);
        tiling.stages = ring ? std::min(schedule.unroll + 1, steps) : 1;
        tiling.unroll = steps == tiling.stages || !ring ? tiling.stages : schedule.unroll;
        staged_bytes = tiling.stages * setting.stage_bytes(schedule) + overread_bytes(schedule, tiling);
    }
    const kernels::SumsLayout sums(narrow(schedule.tile_m), narrow(schedule.tile_n), narrow(tiling.thread_group_m),
                                   narrow(tiling.thread_group_n), narrow(tiling.layer_lanes));
    tiling.shared_bytes = std::max(staged_bytes, layers * sums.layer_floats * sizeof(float) + vector_bytes);
    return tiling.shared_bytes > setting.device.max_shared_bytes
               ? "schedule: it takes more shared memory than the device has"
               : "";
}

/// Under `batch_invariant` the lanes, and so the order of the merge, follow from the segments alone.
std::string_view plan_merge(const Setting& setting, const Schedule& schedule, Tiling& tiling) {
    // A thread's rounds do not overlap, so it takes several outputs at once if the tile has more than the block
    // threads.
    const u64 outputs_per_thread = ceil_div(schedule.tile_m * ceil_multiple(schedule.tile_n, 2), schedule.block_size);
    tiling.width = schedule.finish == Finish::second_launch ? widest_state
                                                            : std::min(std::bit_ceil(outputs_per_thread), widest_state);
    if (schedule.matrix == MatrixUnit::wgmma) {
        tiling.width = 2; // As its lanes hold them.
    }
    tiling.states = schedule.tile_m * ceil_div(schedule.tile_n, tiling.width);
    const u64 fewest_lanes =
        std::min(std::bit_ceil(ceil_div(tiling.most_segments, partials_per_lane)), max_merge_lanes);
    switch (schedule.finish) {
    case Finish::none:
        return {};
    case Finish::single_launch: {
        const u64 spare_lanes = std::bit_floor(std::max<u64>(schedule.block_size / tiling.states, 1));
        const u64 lanes = std::min({std::bit_ceil(ceil_div(tiling.most_segments, 2)), spare_lanes, max_merge_lanes});
        tiling.merge_lanes = setting.constraints.batch_invariant ? fewest_lanes : lanes;
        break;
    }
    case Finish::second_launch:
        tiling.merge_lanes = fewest_lanes;
        tiling.merge_blocks = tiling.tiles * ceil_div(tiling.states * tiling.merge_lanes, merge_block_size);
        break;
    }
    const u64 partials = saturating_multiply(saturating_multiply(tiling.tiles, tiling.most_segments), tiling.states);
    if (!tiling.place_partials(schedule.finish, partials, tiling.width * sizeof(float)) ||
        tiling.merge_blocks > max_blocks_along(setting.device, 0, merge_block_size)) {
        return "splits: there are too many partials to merge; use fewer splits";
    }
    return {};
}

} // namespace

Setting::Setting(const Problem& planned, const Constraints& asked, const Device& target)
    : problem(planned), constraints(asked), device(target), element_bytes(size_of(planned.dtype)),
      k_tile(kernels::k_tile_bytes / element_bytes) {
    if (problem.weight_format != WeightFormat::none || problem.experts || problem.out_dtype) {
        refuse("weight_format, experts and out_dtype: gemm has no kernel for them");
    }
    if (device.wave_size != 32 && device.wave_size != 64) {
        refuse("device: gemm needs waves of 32 or 64 lanes, and {} has {}; use another device", device.name,
               device.wave_size);
    }
}

bool Setting::may_share() const { return leaves_chunks_free(constraints); }

u64 Setting::stage_bytes(const Schedule& schedule) const {
    return kernels::StageLayout(narrow(schedule.tile_m), narrow(schedule.tile_n), narrow(schedule.step * element_bytes),
                                schedule.matrix == MatrixUnit::wgmma)
        .bytes;
}

Tiling tile(const Setting& setting, const Split& split, const Schedule& schedule) {
    Tiling tiling;
    const auto passes = [&](std::string_view refusal) { return (tiling.refusal = refusal).empty(); };
    if (passes(check_schedule(setting, schedule)) && passes(form_thread_groups(setting, schedule, tiling)) &&
        passes(cut_line(setting, split, schedule, tiling)) && passes(plan_stages(setting, schedule, tiling))) {
        tiling.refusal = plan_merge(setting, schedule, tiling);
    }
    return tiling;
}

} // namespace splitplan::gemm
