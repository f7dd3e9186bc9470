#include "splitplan/plan/reduce/tiling.hpp"

#include "splitplan/kernels/core/team.hpp"
#include "splitplan/kernels/reduce/parameters.hpp"

#include <algorithm>
#include <bit>

namespace splitplan::reduce {

namespace {

constexpr u64 packet_bytes = 16;
constexpr u64 max_unroll = 16;
constexpr u64 max_unrolled_steps = 16;
constexpr u64 narrow_index_limit = u64{1} << 31;
constexpr u64 workspace_alignment = 256;
constexpr u64 usual_merge_block = 256;
constexpr std::string_view wrong_pattern = "schedule: its pattern does not suit this layout, type and split";
constexpr std::string_view wrong_lanes = "schedule: its lanes do not suit its pattern and block_size";

u64 group_of(const Geometry& geometry) {
    const Axis& inner = geometry.reduced.back();
    const bool grouped = geometry.reduced.size() > 1 && inner.input_stride == 1;
    return grouped && geometry.kept.back().input_stride == inner.size ? inner.size : 1;
}

/// `count` rounded down to a multiple of the items that fill whole packets, unless that leaves none.
u64 fill_whole_packets(u64 count, u64 item_elements, u64 packet_width) {
    const u64 quantum = packet_width / std::gcd(item_elements, packet_width);
    return count < quantum ? count : count - count % quantum;
}

bool has_whole_packet_strides(std::span<const Axis> axes, u64 width) {
    return std::ranges::all_of(axes, [&](const Axis& axis) { return axis.input_stride % width == 0; });
}

/// Only the rows that start near the last one have packets that can reach past the tensor's end.
void find_safe_rows(const Geometry& geometry, std::span<const Axis> row_axes, Tiling& tiling) {
    const u64 reach = 2 * tiling.width;
    u64 least_stride = ~u64{0};
    tiling.row_span = geometry.span;
    for (const Axis& axis : row_axes) {
        tiling.row_span -= (axis.size - 1) * axis.input_stride;
        least_stride = std::min(least_stride, axis.input_stride);
    }
    const u64 rows = geometry.length / tiling.group;
    const bool rise = least_stride >= reach || (row_axes.size() == 1 && least_stride != 0);
    tiling.safe_rows = rise ? rows - std::min(rows, ceil_div(reach, least_stride)) : 0;
}

bool is_team(u64 lanes, u64 block_size) { return std::has_single_bit(lanes) && block_size % lanes == 0; }

std::string_view tile_rows(const Setting& setting, const Split& split, const Schedule& schedule, Tiling& tiling) {
    if (schedule.pattern == Pattern::rows && !setting.has_rows()) {
        return wrong_pattern;
    }
    if (!is_team(schedule.lanes, schedule.block_size)) {
        return wrong_lanes;
    }
    tiling.width = schedule.pattern == Pattern::rows || setting.fixed_order ? setting.packet_width : 1;
    tiling.lanes = schedule.lanes;
    tiling.tile_outputs = schedule.block_size / schedule.lanes;
    tiling.tiles = ceil_div(setting.geometry.outputs, tiling.tile_outputs);
    const auto& reduced = setting.geometry.reduced;
    if (schedule.pattern == Pattern::rows && reduced.size() > 1) {
        tiling.pitch = std::max<u64>(std::min(reduced.back().size, split.chunk) / tiling.width, 1);
        tiling.aligned = reduced.back().size % tiling.width == 0 && split.end(0) % tiling.width == 0 &&
                         has_whole_packet_strides(std::span(reduced).first(reduced.size() - 1), tiling.width);
    }
    return {};
}

std::string_view tile_short_rows(const Setting& setting, const Split& split, const Schedule& schedule, Tiling& tiling) {
    const Geometry& geometry = setting.geometry;
    const Axis& slab = geometry.kept.front();
    const u64 capacity = schedule.block_size * schedule.unroll * setting.packet_width;
    if (!setting.has_slabs() || split.splits != 1 || slab.input_stride > capacity) {
        return wrong_pattern;
    }
    if (!is_team(schedule.lanes, schedule.block_size)) {
        return wrong_lanes;
    }
    const u64 slabs =
        std::min(fill_whole_packets(capacity / slab.input_stride, slab.input_stride, setting.packet_width), slab.size);
    if (setting.is_contiguous_row()) {
        tiling.width = std::gcd(setting.packet_width, geometry.length);
        for (const Axis& axis : geometry.kept) {
            tiling.width = std::gcd(tiling.width, axis.input_stride);
        }
    }
    tiling.lanes = schedule.lanes;
    tiling.tile_outputs = geometry.outputs / slab.size * slabs;
    tiling.tiles = ceil_div(slab.size, slabs);
    tiling.pitch = slabs * slab.input_stride;
    tiling.aligned = tiling.tiles == 1 || tiling.pitch % setting.packet_width == 0;
    const u64 steps = ceil_div(geometry.length, tiling.width * tiling.lanes);
    tiling.steps = steps <= max_unrolled_steps ? steps : 0;
    // Broadcast axes can put any number of outputs and positions in a tile; the kernel counts both in 32 bits.
    return std::max(tiling.tile_outputs, geometry.length) < narrow_index_limit ? std::string_view{} : wrong_pattern;
}

std::string_view tile_columns(const Setting& setting, const Split& split, const Schedule& schedule, Tiling& tiling) {
    const Geometry& geometry = setting.geometry;
    const bool strided = schedule.pattern == Pattern::strided_columns;
    const bool narrow = schedule.pattern == Pattern::narrow_columns;
    tiling.width = strided ? 1 : setting.packet_width;
    tiling.group = strided ? 1 : setting.group;
    const bool suits = strided ? setting.any_order : (narrow ? setting.has_narrow_columns() : setting.has_columns());
    if (!suits || (split.splits > 1 && split.chunk % tiling.group != 0)) {
        return wrong_pattern;
    }
    if (schedule.lanes == 0 || schedule.lanes > (narrow ? 1 : schedule.block_size)) {
        return wrong_lanes;
    }
    const u64 rows = std::max<u64>(split.end(0) / tiling.group, 1);
    tiling.line_outputs = strided ? geometry.outputs : geometry.kept.back().size;
    if (narrow) {
        tiling.pitch = setting.row_elements();
        tiling.tile_outputs = tiling.line_outputs;
        const u64 quantum = tiling.width / std::gcd(tiling.pitch, tiling.width);
        const u64 quanta = schedule.block_size * tiling.width / tiling.pitch / quantum;
        tiling.rows_per_pass = std::min(quanta, ceil_div(rows, quantum)) * quantum;
    } else {
        tiling.pitch = schedule.lanes * tiling.width;
        const u64 room = tiling.pitch / tiling.group;
        tiling.tile_outputs =
            room >= tiling.line_outputs ? tiling.line_outputs : fill_whole_packets(room, tiling.group, tiling.width);
        tiling.rows_per_pass = std::min(schedule.block_size / schedule.lanes, rows);
    }
    if (tiling.tile_outputs == 0 || tiling.rows_per_pass == 0) {
        return wrong_lanes;
    }
    tiling.line_tiles = ceil_div(tiling.line_outputs, tiling.tile_outputs);
    tiling.tiles = geometry.outputs / tiling.line_outputs * tiling.line_tiles;
    const auto row_axes = std::span(geometry.reduced).first(geometry.reduced.size() - (tiling.group > 1 ? 1 : 0));
    tiling.aligned = has_whole_packet_strides(std::span(geometry.kept).first(geometry.kept.size() - 1), tiling.width) &&
                     (narrow ? split.begin(1) % split.length / tiling.group * tiling.pitch % tiling.width == 0
                             : has_whole_packet_strides(row_axes, tiling.width) &&
                                   (tiling.line_tiles == 1 || tiling.tile_outputs * tiling.group % tiling.width == 0));
    find_safe_rows(geometry, row_axes, tiling);
    // A lane gathers a few slots before any shuffle, which costs more than a read of shared memory.
    const u64 useful_lanes =
        std::min(schedule.block_size / tiling.tile_outputs, tiling.rows_per_pass * tiling.group / 2);
    tiling.lanes = std::min(std::bit_floor(std::max<u64>(useful_lanes, 1)), largest_team(schedule.block_size));
    return {};
}

void plan_merge(const Setting& setting, const Split& split, const Schedule& schedule, Tiling& tiling) {
    const u64 wanted_lanes = std::bit_ceil(ceil_div(split.splits, kernels::partials_in_flight));
    if (schedule.finish == Finish::single_launch) {
        const u64 spare_lanes = std::bit_floor(std::max<u64>(schedule.block_size / tiling.tile_outputs, 1));
        tiling.merge_lanes = std::min({wanted_lanes, spare_lanes, largest_team(schedule.block_size)});
    } else if (schedule.finish == Finish::second_launch) {
        const u64 largest_block = std::bit_floor(setting.device.max_block_size);
        tiling.merge_block_size =
            setting.constraints.block_size.value_or(std::min(std::max(wanted_lanes, usual_merge_block), largest_block));
        tiling.merge_lanes = std::min(wanted_lanes, largest_team(tiling.merge_block_size));
        tiling.merge_blocks = ceil_div(setting.geometry.outputs, tiling.merge_block_size / tiling.merge_lanes);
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
        kernels::team_scratch_bytes(tiling.state_bytes, schedule.block_size / setting.device.wave_size);
    if (schedule.pattern == Pattern::short_rows) {
        tiling.shared_bytes += ceil_multiple(tiling.pitch * setting.element_bytes, packet_bytes);
    } else if (is_columns(schedule.pattern)) {
        tiling.shared_bytes +=
            tiling.state_bytes * kernels::skewed_slot(static_cast<kernels::u32>(tiling.rows_per_pass * tiling.pitch));
    }
    if (tiling.shared_bytes > setting.device.max_shared_bytes) {
        return "schedule: it takes more shared memory than the device has";
    }
    if (schedule.finish == Finish::none) {
        return {};
    }
    const bool flagged = schedule.finish == Finish::single_launch;
    tiling.partial_bytes = flagged ? 8 * ceil_div(tiling.state_bytes, 4) : tiling.state_bytes;
    const u64 partials =
        saturating_multiply(saturating_multiply(setting.geometry.outputs, split.splits), tiling.partial_bytes);
    if (partials > max_tensor_bytes) {
        return "splits: the partials are past the limit of 2^62 bytes; use fewer splits";
    }
    tiling.partials_offset = flagged ? ceil_multiple(4 * tiling.tiles, workspace_alignment) : 0;
    tiling.workspace_bytes = tiling.partials_offset + partials;
    return {};
}

std::string_view check_schedule(const Setting& setting, const Split& split, const Schedule& schedule) {
    const Device& device = setting.device;
    if (schedule.block_size == 0 || schedule.block_size % device.wave_size != 0 ||
        schedule.block_size > device.max_block_size ||
        schedule.block_size != setting.constraints.block_size.value_or(schedule.block_size)) {
        return "schedule: its block_size does not suit the device and the problem";
    }
    if (schedule.unroll == 0 || schedule.unroll > max_unroll) {
        return "schedule: its unroll is not from 1 to 16";
    }
    const bool merges = schedule.finish != Finish::none;
    if (merges != (split.splits > 1) ||
        (merges && schedule.finish != setting.constraints.finish.value_or(schedule.finish))) {
        return "schedule: its finish does not suit the splits and the problem";
    }
    return split.splits < narrow_index_limit ? std::string_view{} : "splits: there are 2^31 or more; use fewer";
}

std::string_view derive(const Setting& setting, const Split& split, const Schedule& schedule, Tiling& tiling) {
    std::string_view refusal = check_schedule(setting, split, schedule);
    if (!refusal.empty() || setting.geometry.outputs == 0) {
        return refusal;
    }
    if (is_columns(schedule.pattern)) {
        refusal = tile_columns(setting, split, schedule, tiling);
    } else if (schedule.pattern == Pattern::short_rows) {
        refusal = tile_short_rows(setting, split, schedule, tiling);
    } else {
        refusal = tile_rows(setting, split, schedule, tiling);
    }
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
      packet_width(problem.custom ? 1 : packet_bytes / element_bytes),
      any_order(!fixed_order && geometry.positions_rise && geometry.length != 0), packets(any_order && !problem.custom),
      group(group_of(geometry)) {}

bool Setting::has_rows() const { return packets && has_unit_stride(); }

bool Setting::has_columns() const { return packets && packet_width > 1 && geometry.kept.back().input_stride == group; }

bool Setting::has_narrow_columns() const {
    return has_columns() && geometry.reduced.size() == (group > 1 ? 2 : 1) &&
           geometry.reduced.front().input_stride == row_elements();
}

bool Setting::has_slabs() const {
    const Axis& slab = geometry.kept.front();
    return packets && slab.size > 1 && geometry.span - (slab.size - 1) * slab.input_stride <= slab.input_stride;
}

Tiling tile(const Setting& setting, const Split& split, const Schedule& schedule) {
    Tiling tiling;
    tiling.refusal = derive(setting, split, schedule, tiling);
    return tiling;
}

} // namespace splitplan::reduce
