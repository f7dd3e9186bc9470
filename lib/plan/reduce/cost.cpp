#include "splitplan/plan/reduce/cost.hpp"

#include "splitplan/plan/cost_model.hpp"

#include <bit>
#include <cmath>

namespace splitplan::reduce {

namespace {
double real(u64 value) { return static_cast<double>(value); }
double log2_of(u64 lanes) { return std::countr_zero(lanes); }
} // namespace

u64 loads_per_thread(const Setting& setting, const Split& split, const Schedule& schedule, const Tiling& tiling) {
    const u64 chunk = split.end(0);
    if (is_columns(schedule.pattern)) {
        return ceil_div(chunk / tiling.run, tiling.rows_per_pass);
    }
    if (schedule.pattern == Pattern::short_rows) {
        return ceil_div(tiling.pitch, setting.packet_width * schedule.block_size);
    }
    const Geometry& geometry = setting.geometry;
    u64 packets = ceil_div(chunk, tiling.width);
    if (schedule.pattern == Pattern::rows && geometry.reduced.size() > 1) {
        const u64 run = geometry.reduced.back().size;
        const bool straddles = split.splits > 1 && chunk % run != 0 && run % chunk != 0;
        packets = (ceil_div(chunk, run) + (straddles ? 1 : 0)) * std::max<u64>(std::min(run, chunk) / tiling.width, 1);
    } else if (schedule.pattern == Pattern::rows) {
        packets = chunk / tiling.width;
    }
    return ceil_div(packets, tiling.lanes);
}

Scorer::Scorer(const Problem& problem, const Setting& setting, const Profile& profile)
    : setting_(setting), profile_(profile), input_bytes_(real(distinct_elements(problem) * setting.element_bytes)),
      output_bytes_(real(setting.geometry.outputs * output_bytes(problem))) {}

double Scorer::time_us(const Split& split, const Schedule& schedule, const Tiling& tiling) const {
    if (tiling.blocks == 0) {
        return 0;
    }
    const u64 loads = loads_per_thread(setting_, split, schedule, tiling);
    Workload work;
    work.blocks = tiling.blocks;
    work.threads = schedule.block_size;
    work.registers =
        24 + 4 * schedule.unroll + (is_columns(schedule.pattern) ? tiling.width * tiling.state_bytes / 4 : 0);
    work.shared_bytes = tiling.shared_bytes;
    work.read_bytes = input_bytes_;
    work.written_bytes = output_bytes_;
    work.block_bytes = input_bytes_ / real(tiling.blocks);
    work.round_trips = real(ceil_div(loads, schedule.unroll));
    work.instructions = 60 + real(loads) * (15 + 2 * real(tiling.width)) + 5 * log2_of(tiling.lanes);
    work.tail_steps = log2_of(tiling.lanes);
    if (is_columns(schedule.pattern)) {
        work.instructions += 10 * real(tiling.width);
        if (tiling.tile_outputs < tiling.line_outputs)
            work.read_bytes *= 1 + 8.0 / real(tiling.pitch * setting_.element_bytes);
    }
    if (schedule.pattern == Pattern::short_rows) {
        work.instructions =
            60 + real(loads) * 10 +
            real(ceil_div(tiling.tile_outputs * tiling.lanes, schedule.block_size)) *
                (15 + 5 * log2_of(tiling.lanes) +
                 real(ceil_div(split.length, tiling.lanes * tiling.width)) * (2 + 2 * real(tiling.width)));
    }
    MergeWork merge;
    merge.finish = schedule.finish;
    if (schedule.finish != Finish::none) {
        const bool single = schedule.finish == Finish::single_launch;
        const u64 teams = (single ? schedule.block_size : tiling.merge_block_size) / tiling.merge_lanes;
        const u64 outputs = std::min(single ? tiling.tile_outputs : teams, setting_.geometry.outputs);
        merge.round_trips = real(ceil_div(outputs, teams) * ceil_div(split.splits, 8 * tiling.merge_lanes));
        merge.block_bytes = real(outputs) * real(split.splits * tiling.partial_bytes);
        merge.total_bytes = 2 * real(tiling.workspace_bytes);
        merge.tail_steps = log2_of(tiling.merge_lanes);
    }
    return estimate_us(work, profile_) + estimate_us(merge, profile_);
}

} // namespace splitplan::reduce
