#include "lib/ops/reduce/tiling.hpp"

#include "kernels/core/thread_group.hpp"
#include "kernels/reduce/config.hpp"
#include "lib/ops/reduce/batch.hpp"
#include "lib/ops/reduce/patterns.hpp"

#include <algorithm>
#include <bit>

namespace splitplan::reduce {

namespace {

constexpr u64 max_unroll = 16;

constexpr u64 usual_merge_block = 256;

u64 group_of(const Geometry& geometry) {
    const Axis& inner = geometry.reduced.back();
    const bool grouped = geometry.reduced.size() > 1 && inner.input_stride == 1;
    return grouped && geometry.kept.back().input_stride == inner.size ? inner.size : 1;
}

void plan_merge(const Setting& setting, const Split& split, const Schedule& schedule, Tiling& tiling) {
    // A second partial a lane costs less than twice the waves.
    const u64 wanted_lanes = std::bit_ceil(ceil_div(split.splits, 2));
    switch (schedule.finish) {
    case Finish::none:
        break;
    case Finish::single_launch: {
        const u64 spare_lanes = std::bit_floor(std::max<u64>(schedule.block_size / tiling.tile_outputs, 1));
        // A whole wave merges faster than a part of one, which would split the wave while it polls.
        const u64 lanes = std::max(wanted_lanes, setting.device.wave_size);
        tiling.merge_lanes = std::min({lanes, spare_lanes, largest_thread_group(schedule.block_size)});
        break;
    }
    case Finish::second_launch: {
        const u64 largest_block = std::bit_floor(setting.device.max_block_size);
        tiling.merge_block_size =
            setting.constraints.block_size.value_or(std::min(std::max(wanted_lanes, usual_merge_block), largest_block));
        tiling.merge_lanes = std::min(wanted_lanes, largest_thread_group(tiling.merge_block_size));
        tiling.merge_blocks = ceil_div(setting.geometry.outputs, tiling.merge_block_size / tiling.merge_lanes);
        break;
    }
    }
}

bool fits_narrow_index(const Setting& setting, const Split& split, const Schedule& schedule, const Tiling& tiling) {
    const Geometry& geometry = setting.geometry;
    const u64 positions = split.splits == 1 ? split.length : saturating_multiply(split.splits, split.chunk);

    const u64 largest = std::max({geometry.span, positions, saturating_multiply(geometry.outputs, split.splits)});
    return largest < narrow_index_limit && tiling.blocks <= max_blocks_along(setting.device, 0, schedule.block_size) &&
           (tiling.merge_blocks == 0 ||
            tiling.merge_blocks <= max_blocks_along(setting.device, 0, tiling.merge_block_size));
}

std::string_view place_memory(const Setting& setting, const Split& split, const Schedule& schedule, Tiling& tiling) {
    tiling.state_bytes = setting.state.bytes(tiling.index_bytes);
    tiling.shared_bytes =
        kernels::thread_group_scratch_bytes(tiling.state_bytes, schedule.block_size / setting.device.wave_size);
    if (schedule.pattern == Pattern::short_rows) {
        tiling.shared_bytes += ceil_multiple(tiling.pitch * setting.element_bytes, vector_bytes);
    } else if (is_columns(schedule.pattern)) {
        tiling.shared_bytes +=
            tiling.state_bytes *
            kernels::spread_slot(static_cast<kernels::u32>(tiling.rows_per_pass * tiling.pitch), tiling.pitch);
    }
    if (tiling.shared_bytes > setting.device.max_shared_bytes) {
        return "schedule: it takes more shared memory than the device has";
    }
    const u64 partials = saturating_multiply(setting.geometry.outputs, split.splits);
    if (!tiling.place_partials(schedule.finish, partials, tiling.state_bytes)) {
        return "splits: the partials are past the limit of 2^62 bytes; use fewer splits";
    }
    return {};
}

std::string_view check_schedule(const Setting& setting, const Split& split, const Schedule& schedule) {
    if (!block_size_suits(schedule.block_size, setting.constraints.block_size, setting.device)) {
        return "schedule: its block_size does not suit the device and the problem";
    }
    if (schedule.unroll == 0 || schedule.unroll > max_unroll) {
        return "schedule: its unroll is not from 1 to 16";
    }
    if (!finish_suits(schedule.finish, split.splits, setting.constraints)) {
        return "schedule: its finish does not suit the splits and the problem";
    }
    return split.splits < narrow_index_limit ? std::string_view{} : "splits: there are 2^31 or more; use fewer";
}

std::string_view derive(const Setting& setting, const Split& split, const Schedule& schedule, Tiling& tiling) {
    std::string_view refusal = check_schedule(setting, split, schedule);
    if (!refusal.empty() || setting.geometry.outputs == 0) {
        return refusal;
    }
    refusal = lay_out(setting, split, schedule, tiling);
    if (!refusal.empty()) {
        return refusal;
    }
    tiling.blocks = saturating_multiply(tiling.tiles, split.splits);
    plan_merge(setting, split, schedule, tiling);
    if (!fit_grid(setting.device, tiling.blocks, schedule.block_size)) {
        return "shape: it takes more blocks than the device can launch; use fewer splits or a smaller shape";
    }
    tiling.index_bytes = fits_narrow_index(setting, split, schedule, tiling) ? 4 : 8;
    return place_memory(setting, split, schedule, tiling);
}

} // namespace

Setting::Setting(const Problem& problem, const Constraints& asked, const Device& target)
    : constraints(asked), device(target), fixed_order(needs_fixed_order(problem, asked)),
      geometry(normalise(problem, fixed_order)), state(state_of(problem)), element_bytes(input_bytes(problem)),
      vector_width(problem.custom ? 1 : vector_bytes / element_bytes),
      any_order(!fixed_order && geometry.positions_rise && geometry.length != 0), vectors(any_order && !problem.custom),
      outputs_vary(batch_varies(problem, asked) && geometry.kept.size() == 1), group(group_of(geometry)) {}

bool Setting::has_rows() const { return vectors && has_unit_stride(); }

bool Setting::has_columns() const {
    return vectors && vector_width > 1 && !outputs_vary && geometry.kept.back().input_stride == group;
}

bool Setting::has_narrow_columns() const {
    return has_skewed_columns() && geometry.reduced.front().input_stride == row_elements();
}

bool Setting::has_skewed_columns() const { return has_columns() && row_axes(geometry, group).size() == 1; }

bool Setting::has_slabs() const {
    const Axis& slab = geometry.kept.front();
    return vectors && geometry.outputs != 0 && slab.size > 1 &&
           geometry.span - (slab.size - 1) * slab.input_stride <= slab.input_stride;
}

std::vector<u64> block_sizes(const Constraints& constraints, const Device& device) {
    if (constraints.block_size) {
        return {*constraints.block_size};
    }
    const u64 largest = std::min<u64>(std::bit_floor(device.max_block_size), 1024);
    std::vector<u64> sizes;
    for (u64 size = std::min<u64>(128, largest); size <= largest; size *= 2) {
        sizes.push_back(size);
    }
    return sizes;
}

Tiling tile(const Setting& setting, const Split& split, const Schedule& schedule) {
    Tiling tiling;
    tiling.refusal = derive(setting, split, schedule, tiling);
    return tiling;
}

} // namespace splitplan::reduce
