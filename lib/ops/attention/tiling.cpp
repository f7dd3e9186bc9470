#include "lib/ops/attention/tiling.hpp"

#include "lib/plan/lowering.hpp"
#include "lib/plan/sharing.hpp"

#include <bit>

namespace splitplan::attention {

namespace {

using kernels::KeyLine;
using kernels::tile_keys;
using kernels::u32;

constexpr u64 max_line_length = (u64{1} << 31) - 1;

/// A block that stages its steps loses about as long between two segments as this and its states take to stream.
constexpr u64 segment_start_bytes = 32 << 10;

constexpr u64 merge_segments_per_lane = 4;
constexpr u64 max_merge_unroll = 8;
constexpr u64 merge_threads_per_unit = 512;
constexpr u64 invariant_merge_lanes = 8;
constexpr u64 max_merge_lanes = 32;

KeyLine uncut_line(const Setting& setting, const BlockShape& shape) {
    const u64 gap = shape.memory.stages == 0
                        ? shape.step_keys / 2
                        : (segment_start_bytes + shape.state_bytes) / bytes_per_key(setting.problem);
    return {.pitch = 0, .gap = narrow(ceil_multiple(gap, tile_keys)), .chunk = 0};
}

u64 live_length(const Problem& problem, const KeyLine& line) {
    return for_each_sequence(problem, line, [](const kernels::Sequence& /*sequence*/) {});
}

/// As the kernels cut it from lengths on the device.
KeyLine fitted_line(const Problem& problem, const Tiling& tiling, u64 length, u64 longest) {
    const KeyLine least{.pitch = 0, .gap = tiling.line.gap, .chunk = least_device_chunk(tiling)};
    return kernels::fit_line(least, narrow(length), narrow(longest), narrow(problem.batch),
                             kernels::Divisor<u32>::of(tiling.work_ranges), ranges_each(problem, tiling));
}

std::string check_schedule(const Setting& setting, const Schedule& schedule) {
    if (schedule.block_size != setting.constraints.block_size.value_or(schedule.block_size)) {
        return fmt::format("block_size: the schedule's {} is not what was asked for; plan again", schedule.block_size);
    }
    if (schedule.sharing == Sharing::across_sequences && !setting.may_share()) {
        return "sharing: across_sequences does not keep this policy and these constraints; use per_sequence";
    }
    if (setting.constraints.finish == Finish::single_launch) {
        return "finish: attention's partial results are too large for one block to merge; use second_launch";
    }
    return {};
}

/// It must not depend on the batch's longest sequence, since laps change a result.
u64 longest_invariant_segment(const Setting& setting, const Split& split) {
    return setting.constraints.policy == Policy::none ? max_line_length
                                                      : setting.constraints.chunk.value_or(split.chunk);
}

/// Returns the length of the line.
u64 cut_each_sequence(const Setting& setting, const Split& split, Tiling& tiling) {
    const auto [chunk, pitch] = CutPerItem(split, setting.longest);
    tiling.line.chunk = narrow(chunk);
    tiling.line.pitch = narrow(pitch);
    tiling.work_ranges = saturating_multiply(setting.problem.batch, split.splits);
    tiling.most_segments = ceil_div(std::max<u64>(setting.longest, 1), chunk);
    tiling.longest_segment = setting.constraints.batch_invariant ? longest_invariant_segment(setting, split) : chunk;
    tiling.slots = tiling.work_ranges;
    tiling.merge_jobs = setting.problem.batch;
    return saturating_multiply(pitch, setting.problem.batch);
}

u64 cut_one_line(const Setting& setting, const Split& split, Tiling& tiling) {
    const u64 length = shared_line_length(setting, tiling.shape);
    const u64 chunk = std::min(std::max<u64>(split.chunk, 1), length);
    tiling.line.chunk = narrow(chunk);
    tiling.work_ranges = ceil_div(length, chunk);
    const u64 longest_chunk =
        setting.problem.device_lengths ? kernels::longest_aligned_chunk(narrow(chunk), tiling.line.gap) : chunk;
    tiling.longest_segment = std::min(longest_chunk, setting.longest);
    tiling.first_segment_slots = tiling.work_ranges;
    tiling.slots = 2 * tiling.work_ranges;
    tiling.merge_jobs = std::min(setting.problem.batch, tiling.work_ranges - 1);
    tiling.merges_by_cut = tiling.merge_jobs < setting.problem.batch;
    const u64 least_chunk = setting.problem.device_lengths ? least_device_chunk(tiling) : chunk;
    tiling.most_segments = std::min(tiling.work_ranges, ceil_div(setting.longest, std::max<u64>(least_chunk, 1)) + 1);
    if (!setting.ragged && !setting.problem.device_lengths) {
        tiling.line.pitch = tiling.line.extent({0, narrow(setting.longest)});
    }
    return std::max(length + tiling.line.gap, setting.problem.device_lengths ? tiling.work_ranges * longest_chunk : 0);
}

/// Enough lanes to read all segments in one round trip, unless the launch would then hold more threads than the GPU.
void plan_merge(const Setting& setting, Tiling& tiling) {
    const Problem& problem = setting.problem;
    const u64 rows = problem.tokens() * problem.heads;
    const u64 quads = rows * problem.value_dim() / 4;
    if (setting.constraints.batch_invariant) {
        tiling.merge_lanes = invariant_merge_lanes;
        tiling.merge_unroll = merge_segments_per_lane;
    } else {
        const u64 room = merge_threads_per_unit * setting.device.compute_units / (tiling.merge_jobs * quads);
        tiling.merge_lanes = std::min({std::bit_ceil(ceil_div(tiling.most_segments, merge_segments_per_lane)),
                                       std::bit_floor(std::max<u64>(room, 1)), max_merge_lanes});
        const u64 segments_per_lane = ceil_div(tiling.most_segments, tiling.merge_lanes);
        tiling.merge_unroll =
            std::min(std::bit_ceil(segments_per_lane), room == 0 ? merge_segments_per_lane : max_merge_unroll);
    }
    const u64 runs = ceil_div(quads, kernels::run_quads);
    tiling.merge_block_size = std::max(tiling.merge_block_size, kernels::run_quads * tiling.merge_lanes);
    tiling.job_blocks = ceil_div(runs * kernels::run_quads * tiling.merge_lanes, tiling.merge_block_size);
    // Blocks that found nothing to merge would take long to start and end, so there are no more than can run at once.
    const u64 job_threads = tiling.job_blocks * tiling.merge_block_size;
    tiling.jobs_at_once =
        std::clamp<u64>(2 * merge_threads_per_unit * setting.device.compute_units / job_threads, 1, tiling.merge_jobs);
    tiling.row_stats_offset = tiling.slots * runs * kernels::run_quads * 4 * sizeof(float);
    tiling.workspace_bytes = tiling.row_stats_offset + tiling.slots * rows * 2 * sizeof(float);
}

std::string check_room(const Setting& setting, const Schedule& schedule, const Tiling& tiling) {
    const Device& device = setting.device;
    if (schedule.matrix == MatrixUnit::wgmma && tiling.longest_segment > most_group_segment_keys) {
        return fmt::format("schedule: wgmma takes segments of up to {} keys; plan again", most_group_segment_keys);
    }
    if (tiling.blocks > max_blocks_along(device, 0, schedule.block_size) ||
        tiling.jobs_at_once * tiling.job_blocks > max_blocks_along(device, 0, tiling.merge_block_size)) {
        return fmt::format("splits: the blocks do not fit a grid of {}; use fewer splits or a smaller batch",
                           device.name);
    }
    if (schedule.sharing == Sharing::across_sequences && !allows_segments(tiling.most_segments, setting.constraints)) {
        return fmt::format("max_splits: a sequence may be cut into {} segments; raise max_splits",
                           tiling.most_segments);
    }
    return {};
}

} // namespace

Setting::Setting(const Problem& planned, const Constraints& asked, const Device& target)
    : problem(planned), constraints(asked), device(target), longest(split_length(planned)) {
    require_matrix_wave(device, "attention");
    if (problem.kv_lens && !problem.device_lengths) {
        ragged = std::ranges::adjacent_find(*problem.kv_lens, std::not_equal_to{}) != problem.kv_lens->end();
    }
}

bool Setting::may_share() const { return leaves_chunks_free(constraints) && problem.batch != 0; }

u64 shared_line_length(const Setting& setting, const BlockShape& shape) {
    const KeyLine line = uncut_line(setting, shape);
    const u64 length = setting.ragged ? live_length(setting.problem, line)
                                      : setting.problem.batch * line.extent({0, narrow(setting.longest)});
    return length - line.gap;
}

KeyLine planned_line(const Setting& setting, const Tiling& tiling) {
    if (!setting.problem.device_lengths || tiling.line.pitch != 0) {
        return tiling.line;
    }
    return fitted_line(setting.problem, tiling, shared_line_length(setting, tiling.shape) + tiling.line.gap,
                       setting.longest);
}

KeyLine live_line(const Setting& setting, const Tiling& tiling) {
    if (!setting.problem.device_lengths || tiling.line.pitch != 0) {
        return tiling.line;
    }
    u64 longest = 0;
    const u64 length = for_each_sequence(setting.problem, tiling.line, [&](const kernels::Sequence& sequence) {
        longest = std::max<u64>(longest, sequence.work.size());
    });
    return fitted_line(setting.problem, tiling, length, longest);
}

Tiling tile(const Setting& setting, const Split& split, const Schedule& schedule) {
    const Problem& problem = setting.problem;
    Tiling tiling;
    tiling.shape = shape_of(problem, setting.device, schedule);
    tiling.refusal = tiling.shape.refusal.empty() ? check_schedule(setting, schedule) : tiling.shape.refusal;
    if (!tiling.refusal.empty()) {
        return tiling;
    }
    tiling.line = uncut_line(setting, tiling.shape);
    const u64 length = schedule.sharing == Sharing::per_sequence ? cut_each_sequence(setting, split, tiling)
                                                                 : cut_one_line(setting, split, tiling);
    if (length > max_line_length) {
        tiling.refusal = "splits: with its padding the batch is past 2^31 keys; use fewer splits or a smaller batch";
        return tiling;
    }
    tiling.blocks = tiling.work_ranges * problem.kv_heads * tiling.shape.passes;
    tiling.shared_bytes = tiling.shape.shared_bytes;
    if (tiling.finish() != Finish::none && tiling.blocks != 0) {
        plan_merge(setting, tiling);
    }
    tiling.refusal = check_room(setting, schedule, tiling);
    return tiling;
}

Tiling tile_part(const Setting& part, const Split& split, const Schedule& schedule, Tiling full) {
    const Tiling own = tile(part, split, schedule);
    full.line = own.line;
    full.work_ranges = own.work_ranges;
    full.blocks = own.blocks;
    full.merge_jobs = full.merges_by_cut ? own.work_ranges - 1 : part.problem.batch;
    full.jobs_at_once = std::max<u64>(std::min(full.jobs_at_once, full.merge_jobs), 1);
    return full;
}

} // namespace splitplan::attention
