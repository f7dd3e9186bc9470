#include "lib/ops/attention/cost.hpp"

#include <bit>
#include <cmath>

namespace splitplan::attention {

namespace {

using kernels::tile_keys;

constexpr u64 waves_at_once = 4; ///< Below a wave for each of a unit's schedulers, fewer save nothing.

/// The batch at its planned lengths.
struct Census {
    u64 keys = 0;
    u64 segments = 0;
    u64 partials = 0; ///< Segments that are not whole sequences, or a bound on them.
};

Census take_census(const Setting& setting, const Schedule& schedule, const Tiling& tiling) {
    const u64 batch = setting.problem.batch;
    if (!setting.ragged) {
        const kernels::KeyLine line = planned_line(setting, tiling);
        if (schedule.sharing == Sharing::across_sequences && line.pitch == tiling.line.pitch) {
            return {batch * setting.longest, batch + tiling.work_ranges - 1, batch + tiling.work_ranges - 1};
        }
        const u64 each = ceil_div(std::max<u64>(setting.longest, 1), line.chunk);
        return {batch * setting.longest, batch * each, each == 1 ? 0 : batch * each};
    }
    Census census;
    for_each_sequence(setting.problem, tiling.line, [&](const kernels::Sequence& sequence) {
        census.keys += sequence.work.size();
        census.segments += tiling.line.segments(sequence);
    });
    census.partials = census.segments;
    return census;
}

Workload block_workload(const Schedule& schedule, const BlockShape& shape) {
    Workload work;
    work.threads = schedule.block_size;
    work.registers = shape.registers;
    work.shared_bytes = shape.shared_bytes;
    return work;
}

/// The trips to memory that a step makes while nothing is multiplied, for want of registers to hold it in.
u64 unhidden_rounds(const Setting& setting, const Tiling& tiling) {
    if (has_async_copies(setting.device)) {
        return 0;
    }
    const BlockShape& shape = tiling.shape;
    const u64 sums = (tiling.in_laps() ? 2 : 1) * (shape.sum_registers + 2); // With a row max and a row sum.
    const u64 queries = shape.memory.stages == 0 ? 0 : shape.query_registers;
    const u64 held = kernels::held_vectors(narrow(setting.device.wave_size), narrow(shape.step_vectors),
                                           narrow(shape.row_tiles), narrow(sums + queries));
    return ceil_div(shape.step_vectors, held) - 1;
}

/// A lane's, for one step.
double step_instructions(Fitted fitted, const Problem& problem, const Schedule& schedule, const BlockShape& shape) {
    const u64 depth = tile_keys * shape.column_parts;
    const double multiplies =
        real(schedule.unroll * (ceil_div(problem.head_dim, depth) + ceil_div(problem.value_dim(), depth)));
    const double tiles = real(shape.row_tiles);
    if (schedule.matrix == MatrixUnit::wgmma) {
        // The groups' turns at the matrix unit follow each other, so they are spread over all of the waves.
        const double columns = real(schedule.unroll * (problem.head_dim + problem.value_dim()) / tile_keys);
        const double each_group = fitted["group_step_instructions"] +
                                  real(schedule.unroll) * fitted["group_softmax_instructions"] +
                                  columns * fitted["group_multiply_instructions"];
        return each_group / real(shape.column_parts + 1);
    }
    const double widening = problem.kv_dtype ? multiplies * fitted["widening_instructions"] : 0;
    const double emulation = (schedule.matrix == MatrixUnit::portable ? fitted["portable_multiply_instructions"] : 0) +
                             (schedule.matrix == MatrixUnit::wmma ? fitted["wmma_instructions"] : 0);
    if (schedule.staging == Staging::per_wave) {
        return widening + tiles * (fitted["softmax_instructions"] +
                                   multiplies * (fitted["unit_multiply_instructions"] + emulation));
    }
    const double exchanges = shape.column_parts == 1 ? 0 : real(shape.column_parts);
    return fitted["block_step_instructions"] + widening + multiplies * fitted["block_read_instructions"] +
           tiles * (multiplies * (fitted["block_multiply_instructions"] + emulation) +
                    real(schedule.unroll) *
                        (fitted["block_softmax_instructions"] + exchanges * fitted["exchange_instructions"]));
}

/// Dependent steps that nothing overlaps.
double tail_steps(Fitted fitted, const Problem& problem, const Schedule& schedule, const BlockShape& shape,
                  double segments) {
    const double states = real(ceil_div(shape.block_rows * problem.value_dim() / 4, schedule.block_size));
    if (schedule.staging == Staging::per_block) {
        return fitted["block_segment_steps"] + (segments - 1) * fitted["further_block_segment_steps"] +
               segments * states * fitted["block_state_steps"];
    }
    return fitted["segment_steps"] + (segments - 1) * fitted["further_segment_steps"] +
           fitted["steps_per_dim"] * real(problem.head_dim + problem.value_dim()) / 2 +
           fitted["steps_per_wave"] * real(std::max(shape.waves, waves_at_once)) +
           segments * states * (fitted["state_steps"] + fitted["wave_state_steps"] * real(shape.waves));
}

/// `blocks` blocks that each take `keys` keys in `segments` segments.
Workload workload(Fitted fitted, const Setting& setting, const Schedule& schedule, const Tiling& tiling, u64 blocks,
                  u64 keys, double segments) {
    const Problem& problem = setting.problem;
    const BlockShape& shape = tiling.shape;
    const bool by_waves = schedule.staging == Staging::per_wave;
    const double exact_steps = real(keys) / real(shape.step_keys);
    const double steps = std::max(std::ceil(exact_steps), 1.0);
    const double busy_steps =
        by_waves ? std::lerp(steps, exact_steps, std::min(fitted["idle_wave_share"], 1.0)) : steps;
    const double step_trips =
        by_waves ? fitted["step_round_trips"] : fitted["stage_round_trips"] / std::max<double>(shape.memory.ahead, 1);
    const double step = step_instructions(fitted, problem, schedule, shape);

    Workload work = block_workload(schedule, shape);
    work.blocks = blocks;
    work.block_bytes = real(keys * bytes_per_key(problem)) * (shape.passes > 1 ? fitted["reread_slowdown"] : 1);
    work.round_trips = 1 + (steps - 1) * step_trips + (problem.paged() ? fitted["table_round_trips"] : 0) +
                       steps * real(unhidden_rounds(setting, tiling));
    work.round_trips += by_waves || schedule.matrix == MatrixUnit::wgmma ? 0 : steps * fitted["barrier_round_trips"];
    work.instructions = real(shape.row_tiles) * segments * fitted["segment_instructions"] + busy_steps * step;
    work.tail_instructions = by_waves ? 0 : step;
    work.tail_steps = tail_steps(fitted, problem, schedule, shape, segments) +
                      (tiling.line.pitch == 0 ? fitted["search_steps"] : 0) +
                      (steps > 1 ? fitted["second_step_steps"] : 0);
    return work;
}

MergeWork merge_work(Fitted fitted, const Tiling& tiling, const Census& census) {
    MergeWork merge;
    merge.finish = tiling.finish();
    if (merge.finish != Finish::none) {
        const u64 partials = std::min(census.partials, 2 * tiling.work_ranges);
        merge.round_trips = real(ceil_div(tiling.most_segments, tiling.merge_lanes * tiling.merge_unroll));
        merge.total_bytes = fitted["partial_share"] * real(tiling.workspace_bytes / tiling.slots) * real(partials);
        merge.tail_steps = std::countr_zero(tiling.merge_lanes) + fitted["merge_partial_steps"] * real(partials) +
                           (tiling.line.pitch == 0 ? fitted["merge_search_steps"] : 0);
    }
    return merge;
}

Workload average_workload(Fitted fitted, const Setting& setting, const Schedule& schedule, const Tiling& tiling,
                          const Census& census) {
    const Problem& problem = setting.problem;
    const u64 busy_ranges = std::min(tiling.work_ranges, census.segments);
    const u64 blocks = tiling.blocks / tiling.work_ranges * busy_ranges;
    const double segments = real(census.segments) / real(busy_ranges);
    const u64 column_bytes = problem.batch * problem.tokens() * problem.heads * size_of(problem.dtype);

    Workload all = workload(fitted, setting, schedule, tiling, blocks, ceil_div(census.keys, busy_ranges), segments);
    all.written_bytes = real(column_bytes * problem.value_dim());
    all.read_bytes =
        real(column_bytes * problem.head_dim) + real(census.keys * problem.kv_heads) * real(bytes_per_key(problem));
    all.tail_steps += blocks <= setting.device.compute_units ? fitted["lone_block_steps"] : 0;
    all.tail_steps += fitted["idle_block_steps"] * (1 - real(busy_ranges) / real(tiling.work_ranges));
    return all;
}

} // namespace

u64 resident_blocks(const Schedule& schedule, const BlockShape& shape, const Profile& profile) {
    return resident_blocks(block_workload(schedule, shape), profile);
}

Work work_of(const Setting& setting, const Schedule& schedule, const Tiling& tiling, const Profile& profile) {
    Work work;
    if (tiling.blocks == 0) {
        return work;
    }
    const Fitted fitted(profile);
    const Census census = take_census(setting, schedule, tiling);
    Workload average = average_workload(fitted, setting, schedule, tiling, census);
    const double fullness =
        real(busy_blocks(average, profile) * average.shared_bytes) / real(profile.unit_shared_bytes);
    average.read_bytes *= 1 + fitted["full_unit_overhead"] * fullness;
    work.add_launch(average, profile);
    if (setting.ragged && schedule.sharing == Sharing::per_sequence) {
        // The fullest block takes far more than the average, and may start at any time.
        const u64 keys = std::min<u64>(tiling.line.chunk, setting.longest);
        const Terms fullest = terms_of(workload(fitted, setting, schedule, tiling, 1, keys, 1), profile);
        const double once_us = fullest.launch_us + fullest.ends_us;
        work.time_us = once_us + std::hypot(work.time_us - once_us,
                                            fitted["fullest_block_share"] * (fullest.total_us() - once_us));
    }
    const u64 turns = ceil_div(busiest_unit_blocks(work.main, profile), busy_blocks(work.main, profile));
    work.time_us += fitted["turn_round_trips"] * real(turns - 1) * profile.costs.latency_us;
    MergeWork merge = merge_work(fitted, tiling, census);
    const u64 threads = busy_blocks(work.main, profile) * work.main.threads + tiling.merge_block_size;
    merge.round_trips += threads * work.main.registers > profile.unit_registers ? fitted["late_merge_round_trips"] : 0;
    work.add_merge(merge, profile);
    return work;
}

Work work_of(const Problem& problem, const Constraints& constraints, const Profile& profile,
             const Candidate& candidate) {
    const Setting setting(problem, constraints, profile.device);
    return work_of(setting, candidate.schedule, tile(setting, candidate.split, candidate.schedule), profile);
}

} // namespace splitplan::attention
