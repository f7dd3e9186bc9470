#include "lib/ops/normalisation/tiling.hpp"

#include "kernels/normalisation/config.hpp"
#include "lib/ops/reduce/patterns.hpp"
#include "lib/ops/reduce/tiling.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace splitplan::normalisation {

namespace {

std::string_view check_row_schedule(const Setting& setting, const Split& split, const Schedule& schedule) {
    if (!block_size_suits(schedule.block_size, setting.constraints.block_size, setting.device)) {
        return "schedule: its block_size does not suit the device and the problem";
    }
    if (!std::has_single_bit(schedule.lanes) || schedule.block_size % schedule.lanes != 0) {
        return "schedule: its lanes are not a power of two that divides its block_size";
    }
    if (!std::has_single_bit(schedule.width) || schedule.width > setting.full_width) {
        return "schedule: its width is not a power of two that fits 16 bytes";
    }
    if (schedule.unroll == 0 || schedule.unroll > most_held_vectors) {
        return "schedule: its unroll is not from 1 to 32";
    }
    if (!finish_suits(schedule.finish, split.splits, setting.constraints)) {
        return "schedule: its finish does not suit the splits and the problem";
    }
    return split.splits < reduce::narrow_index_limit ? std::string_view{} : "splits: there are 2^31 or more; use fewer";
}

/// A skewed row's order of arithmetic depends on its address, so `batch_invariant` rules that out.
bool place_vectors(const Setting& setting, const Split& split, const Schedule& schedule, Tiling& tiling) {
    const bool fits_strides = schedule.width <= setting.aligned_width(schedule.pattern);
    if (schedule.pattern == Pattern::columns) {
        tiling.rows = schedule.width;
        tiling.side = reduce::largest_thread_group(schedule.block_size) / schedule.lanes;
        tiling.joined = setting.positions_to_join(schedule.width);
        tiling.aligned = fits_strides || (tiling.joined > 1 && split.end(0) % tiling.joined == 0 &&
                                          schedule.finish == Finish::second_launch);
        return tiling.aligned && !setting.constraints.batch_invariant;
    }
    const bool whole = split.length % schedule.width == 0 && split.end(0) % schedule.width == 0;
    tiling.depth = schedule.width;
    tiling.aligned = whole && fits_strides;
    if (schedule.pattern == Pattern::short_rows) {
        return tiling.aligned && setting.has_slabs() && split.splits == 1 && !setting.constraints.batch_invariant;
    }
    tiling.skewed =
        setting.has_contiguous_rows() && schedule.width == setting.full_width && !setting.constraints.batch_invariant;
    return whole || tiling.skewed;
}

/// Registers that a whole row leaves over go to further rows.
void fill_registers(const Split& split, const Schedule& schedule, Tiling& tiling) {
    const u64 side_by_side = schedule.block_size / schedule.lanes * tiling.rows;
    if (split.splits == 1) {
        tiling.turns = std::clamp<u64>(schedule.unroll / tiling.loads, 1, ceil_div(tiling.outputs, side_by_side));
    }
    tiling.unroll = std::min(schedule.unroll, tiling.loads);
    tiling.tile_outputs = tiling.turns * side_by_side;
}

/// A tile of short rows is whole slabs and whole vectors, and if it can be, whole turns. False if none fits.
bool fill_shared_memory(const Setting& setting, const Schedule& schedule, Tiling& tiling) {
    const reduce::Axis& slab = setting.geometry.kept.front();
    const u64 slab_rows = setting.geometry.outputs / slab.size;
    const u64 side_by_side = schedule.block_size / schedule.lanes;
    const u64 for_vectors = setting.full_width / std::gcd(slab.input_stride, setting.full_width);
    const u64 for_turns = std::lcm(for_vectors, side_by_side / std::gcd(slab_rows, side_by_side));
    const u64 room = schedule.block_size * schedule.unroll * setting.full_width / slab.input_stride;
    const u64 slabs = std::min(room - room % (room < for_turns ? for_vectors : for_turns), slab.size);
    tiling.tile_outputs = slabs * slab_rows;
    tiling.turns = ceil_div(tiling.tile_outputs, side_by_side);
    tiling.unroll = tiling.loads;
    tiling.pitch = slabs * slab.input_stride;
    return slabs != 0 && tiling.loads <= most_held_vectors && schedule.lanes <= setting.device.wave_size &&
           schedule.unroll <= most_staged_vectors;
}

void place_shared_memory(const Setting& setting, const Schedule& schedule, Tiling& tiling) {
    const u64 part_threads = std::max(tiling.side, setting.device.wave_size);
    tiling.parts = std::max<u64>(tiling.side * schedule.lanes / part_threads, 1);
    tiling.notes_offset =
        tiling.parts == 1 ? 0 : tiling.tile_outputs / tiling.turns * tiling.parts * setting.state.value_bytes;
    const u64 notes_bytes = schedule.finish == Finish::single_launch ? sizeof(kernels::ExchangeNotes) : 0;
    tiling.parking_offset = ceil_multiple(tiling.notes_offset + notes_bytes, vector_bytes);
    tiling.shared_bytes = saturating_add(
        tiling.parking_offset + ceil_multiple(tiling.pitch * setting.element_bytes, vector_bytes),
        saturating_multiply(schedule.parked, parked_bytes(setting, schedule, tiling) * schedule.block_size));
}

/// Where a row has few states, each wave of a second launch reads them all, which saves a barrier.
u64 merge_lanes_of(const Setting& setting, const Split& split, const Schedule& schedule, const Tiling& tiling) {
    const u64 in_wave = tiling.lanes_in_wave(schedule, setting.device);
    const u64 states = split.splits * tiling.joined;
    const bool are_few = states <= (tiling.rows == 1 ? 4 : 1) * in_wave;
    return schedule.finish == Finish::second_launch && are_few ? std::min(std::bit_ceil(states), in_wave)
                                                               : schedule.lanes;
}

std::string_view derive_rows(const Setting& setting, const Split& split, const Schedule& schedule, Tiling& tiling) {
    const reduce::Geometry& geometry = setting.geometry;
    const Device& device = setting.device;
    if (const std::string_view refusal = check_row_schedule(setting, split, schedule);
        !refusal.empty() || geometry.span == 0) {
        return refusal;
    }
    if (!place_vectors(setting, split, schedule, tiling)) {
        return "schedule: its pattern and width do not suit this layout and split";
    }
    tiling.outputs = geometry.outputs * tiling.joined;
    tiling.chunk = split.end(0) / tiling.joined;
    tiling.loads = std::max<u64>(ceil_div(tiling.chunk / tiling.depth, schedule.lanes), 1);
    if (schedule.pattern != Pattern::short_rows) {
        fill_registers(split, schedule, tiling);
    } else if (!fill_shared_memory(setting, schedule, tiling)) {
        return "schedule: its lanes and unroll do not suit rows of this length in shared memory";
    }
    tiling.batches = ceil_div(tiling.loads, tiling.unroll);
    if (schedule.parked >= (schedule.finish == Finish::second_launch ? 1 : tiling.batches)) {
        return "schedule: it parks more batches than come before the last one of a launch that writes them";
    }
    tiling.tiles = ceil_div(tiling.outputs, tiling.tile_outputs);
    tiling.blocks = saturating_multiply(tiling.tiles, split.splits);
    if (!fit_grid(device, tiling.blocks, schedule.block_size)) {
        return "shape: it takes more blocks than the device can launch; use fewer splits or a smaller shape";
    }
    tiling.merge_lanes = merge_lanes_of(setting, split, schedule, tiling);
    place_shared_memory(setting, schedule, tiling);
    if (tiling.shared_bytes > device.max_shared_bytes) {
        return "schedule: it takes more shared memory than the device has";
    }
    const u64 readers = schedule.finish == Finish::single_launch ? split.splits : 1;
    const u64 partials = saturating_multiply(tiling.tiles * tiling.tile_outputs, split.splits * readers);
    const u64 largest = std::max(
        {geometry.span, geometry.outputs * geometry.length, partials, saturating_multiply(split.splits, split.end(0))});
    const bool narrow =
        largest < reduce::narrow_index_limit && tiling.blocks <= max_blocks_along(device, 0, schedule.block_size);
    tiling.index_bytes = narrow ? 4 : 8;
    return tiling.place_partials(schedule.finish, partials, setting.state.value_bytes)
               ? std::string_view{}
               : "splits: the partials are past the limit of 2^62 bytes; use fewer splits";
}

} // namespace

u64 parked_bytes(const Setting& setting, const Schedule& schedule, const Tiling& tiling) {
    return tiling.unroll * ceil_multiple(schedule.width * setting.element_bytes, 4);
}

Tiling tile(const Setting& setting, const Split& split, const Schedule& schedule) {
    Tiling tiling;
    tiling.refusal = derive_rows(setting, split, schedule, tiling);
    return tiling;
}

} // namespace splitplan::normalisation
