#include "lib/ops/gemm/tiling.hpp"

#include "lib/ops/gemm/thread_groups.hpp"
#include "lib/plan/sharing.hpp"

#include <bit>
#include <numeric>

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
        return "schedule: the device has no such matrix unit for these types";
    }
    const auto suits = [](u64 tile, u64 length) {
        return tile != 0 && tile <= std::clamp<u64>(length, 1, max_tile_rows);
    };
    // A batch may be priced under the schedule of a larger one.
    const u64 most_m = setting.constraints.variable_batch ? max_tile_rows : setting.problem.m;
    if (!suits(schedule.tile_m, most_m) || !suits(schedule.tile_n, setting.problem.n)) {
        return "schedule: its tile_m and tile_n are not from 1 to 512, or are above m and n";
    }
    if (schedule.unroll == 0 || schedule.unroll > max_unroll) {
        return "schedule: its unroll is not from 1 to 8";
    }
    const bool may_pass = schedule.mainloop == Mainloop::direct && setting.weights.is_quantised();
    if (schedule.passes == 0 || schedule.passes > (may_pass ? max_passes : 1)) {
        return "schedule: its passes are not 1, or up to 4 for a direct mainloop on quantised weights";
    }
    if (schedule.quads && (!setting.by_lanes(schedule) || schedule.mainloop != Mainloop::staged)) {
        return "schedule: quads take a staged mainloop, no matrix unit, and weights that are not quantised";
    }
    if (schedule.sharing == Sharing::across_tiles && !setting.may_share()) {
        return "sharing: across_tiles does not suit experts, or this policy and these constraints; use per_tile";
    }
    if ((schedule.blocks != 0) != setting.problem.experts.has_value()) {
        return "schedule: it must give blocks just if the problem has experts";
    }
    return {};
}

/// Pieces of less than a vector are staged only if each thread has few enough.
u64 usable_piece(const Setting& setting, const Schedule& schedule, u64 starts) {
    const u64 piece = setting.piece_of(starts, schedule);
    if (piece == 0 || piece == vector_bytes || schedule.mainloop == Mainloop::direct) {
        return piece;
    }
    const u64 row_pieces = schedule.step * setting.element_bytes / piece;
    const u64 pass_rows = schedule.block_size / row_pieces;
    const bool suits =
        schedule.block_size % row_pieces == 0 &&
        ceil_div(schedule.tile_m, pass_rows) + ceil_div(schedule.tile_n, pass_rows) <= max_pieces_per_step;
    return suits ? piece : 0;
}

std::string_view cut_line(const Setting& setting, const Split& split, const Schedule& schedule, Tiling& tiling) {
    const Problem& problem = setting.problem;
    const bool shared = schedule.sharing == Sharing::across_tiles;
    const u64 bands = problem.experts ? setting.routing_layout(schedule).bands : ceil_div(problem.m, schedule.tile_m);
    tiling.tiles = saturating_multiply(bands, ceil_div(problem.n, schedule.tile_n));
    const CutPerItem own(split, problem.k);
    const u64 pitch = shared ? shared_pitch(setting) : own.pitch;
    const u64 length = saturating_multiply(pitch, std::max<u64>(tiling.tiles, 1));
    const u64 chunk = shared ? std::clamp<u64>(split.chunk, 1, length) : own.chunk;
    tiling.line = {{pitch, 0, chunk}, problem.k};
    tiling.work_ranges = tiling.tiles == 0 ? 0 : ceil_div(length, chunk);
    tiling.blocks = problem.experts ? std::min(schedule.blocks, tiling.work_ranges) : tiling.work_ranges;
    if (length > max_tensor_bytes || tiling.work_ranges > max_blocks_along(setting.device, 0, schedule.block_size)) {
        return "shape: it takes more blocks than the device can launch; use fewer splits or a smaller shape";
    }
    if (shared && tiling.tiles > 1) { // A tile starts as late as this in a work range.
        tiling.most_segments = ceil_div(chunk - std::gcd(chunk, pitch) + pitch, chunk);
    } else {
        tiling.most_segments = ceil_div(pitch, chunk);
    }
    const u64 starts = problem.k | (tiling.most_segments == 1 ? 0 : chunk);
    tiling.piece = usable_piece(setting, schedule, starts);
    tiling.on_lines = starts % setting.k_tile == 0;
    if (setting.weights.has_groups() && tiling.most_segments > 1 && chunk % setting.weights.group_size != 0) {
        return "align: a chunk would end among weights that share a scale; give align as a multiple of their number";
    }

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
u64 overread_bytes(const Setting& setting, const kernels::StageLayout& stage, const Schedule& schedule,
                   const Tiling& tiling) {
    if (schedule.matrix != MatrixUnit::wgmma) {
        return 0;
    }
    const u64 x_rows = tiling.parts_m * tiling.thread_group_m;
    const u64 groups = schedule.block_size / group_threads;
    const u64 w_rows =
        setting.weights.is_quantised() ? 0 : ceil_div(groups, x_rows / group_rows) * tiling.thread_group_n;
    return (std::max<u64>({stage.w_rows + x_rows, w_rows, stage.rows}) - stage.rows) * kernels::k_tile_bytes;
}

/// The routing follows all else, after a vector for tickets.
void place_routing(const kernels::RoutingLayout& routing, Tiling& tiling) {
    const auto end_of = [&](u64 bytes) {
        return ceil_multiple(std::max<u64>(bytes, routing.scratch_bytes), vector_bytes) + vector_bytes;
    };
    tiling.routing_offset = end_of(tiling.shared_bytes);
    tiling.shared_bytes = tiling.routing_offset + routing.bytes;
    tiling.merge_routing_offset = end_of(0);
}

/// A saved plan for `wgmma` may count on smaller stages than today's, so it gets as many as fit.
u64 most_stages(const Setting& setting, const Schedule& schedule, const kernels::StageLayout& stage, u64 overread) {
    if (!setting.multiplies_in_place(schedule)) {
        return max_unroll + 1;
    }
    const u64 other = overread + (setting.problem.experts ? setting.routing_layout(schedule).bytes + vector_bytes : 0);
    return std::max<u64>((std::max(setting.device.max_shared_bytes, other) - other) / stage.bytes, 2);
}

std::string_view plan_stages(const Setting& setting, const Schedule& schedule, Tiling& tiling) {
    const u64 steps = std::max<u64>(ceil_div(std::min<u64>(tiling.line.chunk, setting.problem.k), schedule.step), 1);
    u64 staged_bytes = 0;
    const u64 layers = schedule.slices * tiling.fold;
    if (schedule.mainloop == Mainloop::direct) {
        tiling.unroll = std::min(schedule.unroll, steps);
        if (schedule.passes > 1 && tiling.unroll < steps) {
            return "schedule: with several passes, its steps in flight must cover a segment";
        }
        const u64 spare_lanes = schedule.block_size / (schedule.tile_m * schedule.tile_n);
        tiling.layer_lanes = std::gcd(
            layers, std::bit_floor(std::clamp<u64>(
                        std::min(ceil_div(std::bit_ceil(layers), layers_per_lane), spare_lanes), 1, max_merge_lanes)));
    } else {
        // Without asynchronous copies there is one stage, and one step waits in registers, whatever the schedule says.
        const bool ring = has_async_copies(setting.device);
        const kernels::StageLayout stage = setting.stage_layout(schedule);
        const u64 overread = overread_bytes(setting, stage, schedule, tiling);
        tiling.stages =
            ring ? std::min({schedule.unroll + 1, steps, most_stages(setting, schedule, stage, overread)}) : 1;
        tiling.unroll = steps == tiling.stages || !ring ? tiling.stages : tiling.stages - 1;
        // It pays where no other block fills a unit's pauses, and steps in flight are to spare.
        tiling.staggered = ring && setting.weights.is_quantised() && schedule.block_size >= usual_block_size &&
                           tiling.unroll > 1 && steps > 2 * tiling.unroll &&
                           tiling.blocks <= setting.device.compute_units;
        staged_bytes = tiling.stages * stage.bytes + overread;
    }
    const kernels::SumsLayout sums(narrow(schedule.tile_m), narrow(schedule.tile_n), narrow(tiling.thread_group_m),
                                   narrow(tiling.thread_group_n), narrow(tiling.layer_lanes));
    tiling.shared_bytes = std::max(staged_bytes, layers * sums.layer_floats * sizeof(float) + vector_bytes);
    if (setting.problem.experts) {
        place_routing(setting.routing_layout(schedule), tiling);
    }
    return tiling.shared_bytes > setting.device.max_shared_bytes
               ? "schedule: it takes more shared memory than the device has"
               : "";
}

/// Under `batch_invariant` the lanes, and so the order of the merge, follow from the segments alone.
std::string_view plan_merge(const Setting& setting, const Schedule& schedule, Tiling& tiling) {
    // A thread's rounds do not overlap, so it takes several outputs at once if the tile has more than the block
    // threads.
    const u64 outputs_per_thread = ceil_div(schedule.tile_m * ceil_multiple(schedule.tile_n, 2), schedule.block_size);
    tiling.width = schedule.finish == Finish::second_launch || setting.multiplies_in_place(schedule)
                       ? widest_state
                       : std::min(std::bit_ceil(outputs_per_thread), widest_state);
    tiling.states = schedule.tile_m * ceil_div(schedule.tile_n, tiling.width);
    const u64 fewest_lanes =
        std::min(std::bit_ceil(ceil_div(tiling.most_segments, partials_per_lane)), max_merge_lanes);
    switch (schedule.finish) {
    case Finish::none:
        tiling.on_demand =
            tiling.blocks < tiling.work_ranges && fits_workspace(sizeof(std::uint32_t), setting.constraints);
        tiling.workspace_bytes = tiling.on_demand ? sizeof(std::uint32_t) : 0;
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
