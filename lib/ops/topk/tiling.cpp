#include "lib/ops/topk/tiling.hpp"

#include "kernels/topk/config.hpp"
#include "lib/ops/reduce/patterns.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace splitplan::topk {

namespace {

/// A network holds two runs in registers.
constexpr u64 most_run_bytes = 256;
constexpr u64 most_block_run_bytes = 256 * most_run_bytes;
constexpr u64 most_staged_length = 512;
constexpr u64 most_group = u64{1} << 20;
constexpr u64 most_block_waves = 32;

std::string_view check_split(const Setting& setting, const Split& split, const Schedule& schedule) {
    if (split.splits > 1 && setting.constraints.finish == Finish::single_launch) {
        return "finish: a split row's best are selected by a second launch; leave finish out, or use one split";
    }
    if (schedule.finish != (split.splits > 1 ? Finish::second_launch : Finish::none)) {
        return "schedule: its finish does not suit the splits and the problem";
    }
    if (split.splits > 1 ? !std::has_single_bit(schedule.group) || schedule.group > most_group : schedule.group != 0) {
        return "schedule: its group is not a power of two up to 2^20 for a split row, and 0 for any other";
    }
    if (schedule.method != Method::radix &&
        (split.splits > 1 || schedule.by_vectors || schedule.slices != 1 || schedule.sort != Sort::merge)) {
        return "schedule: only the method radix takes splits, by_vectors, slices and a sort";
    }
    if (schedule.lanes != 1 &&
        (schedule.method != Method::network || schedule.pattern != Pattern::columns ||
         !std::has_single_bit(schedule.lanes) || schedule.lanes != schedule.block_size / setting.device.wave_size)) {
        return "schedule: its lanes are neither 1 nor the waves, a power of two, of a network that reads by columns";
    }
    const u64 subgroup_lanes = schedule.subgroup / setting.full_width;
    if (schedule.subgroup != 0 &&
        (!std::has_single_bit(schedule.subgroup) || subgroup_lanes == 0 || subgroup_lanes > setting.device.wave_size ||
         schedule.subgroup >= schedule.group || schedule.pattern != Pattern::rows)) {
        return "schedule: its subgroup is not a power of two of the vectors that a wave reads of a group with one load";
    }
    if (schedule.pattern == Pattern::columns && schedule.method != Method::network && split.splits == 1) {
        return "schedule: only a network or a split row is read by columns";
    }
    return split.splits < reduce::narrow_index_limit ? std::string_view{} : "splits: there are 2^31 or more; use fewer";
}

std::string_view place_network(const Setting& setting, const Schedule& schedule, Tiling& tiling) {
    if (std::bit_ceil(setting.k) * setting.entry_bytes > most_run_bytes) {
        return "schedule: k is too large for a network";
    }
    if (schedule.block_size * std::bit_ceil(setting.k) * setting.entry_bytes > most_block_run_bytes) {
        return "schedule: its block has too few registers for a network";
    }
    tiling.tile_rows = schedule.block_size / schedule.lanes;
    tiling.shared_bytes = schedule.lanes / 2 * tiling.tile_rows * std::bit_ceil(setting.k) * setting.entry_bytes;
    if (schedule.pattern == Pattern::rows) {
        if (setting.axis.size > most_staged_length) {
            return "schedule: the rows are too long for a network to read along them";
        }
        tiling.shared_bytes = schedule.block_size * kernels::staged_row_words(setting.axis.size, narrow(setting.k)) *
                              std::max<u64>(setting.element_bytes, 4);
    }
    return {};
}

std::string_view place_tournament(const Setting& setting, const Schedule& schedule, Tiling& tiling) {
    const u64 wave = setting.device.wave_size;
    if (setting.axis.size > wave * wave) {
        return "schedule: the rows are too long for a tournament";
    }
    tiling.tile_rows = schedule.block_size / wave;
    tiling.shared_bytes = tiling.tile_rows * kernels::tournament_bytes(
                                                 setting.axis.size, narrow(setting.k), narrow(wave),
                                                 kernels::tournament_key_bytes(setting.element_bytes, setting.integer));
    return {};
}

Scan scan_of(const Setting& setting, const Split& split, const Schedule& schedule, u64 width) {
    constexpr u64 most_side = 128;
    constexpr u64 vectors_in_flight = 8;
    constexpr u64 elements_in_flight = 16;
    const u64 threads = setting.scanning_threads();
    const u64 groups = ceil_div(split.end(0), schedule.group);
    Scan scan;
    if (schedule.pattern == Pattern::columns) {
        scan.side = std::min(std::bit_ceil(setting.rows), std::gcd(threads, most_side));
        scan.loads = ceil_div(groups, threads / scan.side) * schedule.group;
        scan.unroll = std::min(schedule.group, elements_in_flight);
    } else {
        const u64 wave = setting.device.wave_size;
        const u64 group_vectors = schedule.group / width;
        const u64 group_loads = ceil_div(group_vectors, wave);
        scan.loads = ceil_multiple(ceil_div(groups * group_vectors, threads), group_loads);
        scan.unroll = std::min(std::bit_ceil(scan.loads), vectors_in_flight);
    }
    scan.tiles = ceil_div(setting.rows, scan.side);
    scan.blocks = saturating_multiply(scan.tiles, split.splits);
    return scan;
}

std::string_view place_radix(const Setting& setting, const Split& split, const Schedule& schedule, Tiling& tiling) {
    const u64 k = setting.k;
    if (schedule.block_size > most_block_waves * setting.device.wave_size) {
        return "block_size: topk takes at most 32 waves; use a smaller block";
    }
    if (schedule.slices == 0 || schedule.slices > k || (schedule.slices - 1) * ceil_div(k, schedule.slices) >= k) {
        return "schedule: its slices do not each have a result";
    }
    tiling.width = schedule.pattern == Pattern::rows ? setting.full_width : 1;
    if ((schedule.by_vectors && tiling.width == 1) || (split.splits > 1 && schedule.group < tiling.width)) {
        return "schedule: its vectors do not suit this layout and group";
    }
    if (split.splits > 1) {
        tiling.most_groups = ceil_div(split.length + tiling.width - 1, schedule.group);
        tiling.row_maxima =
            tiling.most_groups * (1 + (schedule.subgroup == 0 ? 0 : schedule.group / schedule.subgroup));
        tiling.scan = scan_of(setting, split, schedule, tiling.width);
    }
    const auto entry_bytes = narrow(setting.entry_bytes);
    const auto wave = narrow(setting.device.wave_size);
    const bool bitonic = schedule.sort == Sort::bitonic;
    tiling.sorted = kernels::sorting_room(narrow(k), narrow(ceil_div(k, schedule.slices)), bitonic, wave);
    if (bitonic &&
        tiling.sorted * entry_bytes >
            most_run_bytes / 2 * kernels::bitonic_threads(narrow(tiling.sorted), narrow(schedule.block_size), wave)) {
        return "schedule: its block is too small for a bitonic sort";
    }
    tiling.shared_bytes = kernels::selection_scratch_bytes + kernels::long_list_bytes(narrow(k), entry_bytes) +
                          kernels::short_list_bytes(narrow(k), narrow(tiling.sorted), entry_bytes);
    return {};
}

std::string_view derive_selection(const Setting& setting, const Split& split, const Schedule& schedule,
                                  Tiling& tiling) {
    const Device& device = setting.device;
    if (!block_size_suits(schedule.block_size, setting.constraints.block_size, device)) {
        return "schedule: its block_size does not suit the device and the problem";
    }
    std::string_view refusal = check_split(setting, split, schedule);
    if (!refusal.empty() || setting.rows == 0) {
        return refusal;
    }
    switch (schedule.method) {
    case Method::network:
        refusal = place_network(setting, schedule, tiling);
        break;
    case Method::tournament:
        refusal = place_tournament(setting, schedule, tiling);
        break;
    case Method::radix:
        refusal = place_radix(setting, split, schedule, tiling);
        break;
    }
    if (!refusal.empty()) {
        return refusal;
    }
    if (tiling.shared_bytes > device.max_shared_bytes) {
        return "schedule: it takes more shared memory than the device has";
    }
    tiling.tiles = ceil_div(setting.rows, tiling.tile_rows);
    tiling.blocks = saturating_multiply(tiling.tiles, schedule.slices);
    bool narrow = std::max({setting.span, setting.rows * setting.k, split.length,
                            saturating_multiply(split.splits, split.end(0))}) < reduce::narrow_index_limit;
    for (const auto& [blocks, threads] :
         {std::pair(tiling.blocks, schedule.block_size), std::pair(tiling.scan.blocks, setting.scanning_threads())}) {
        if (blocks != 0 && !fit_grid(device, blocks, threads)) {
            return "shape: it takes more blocks than the device can launch; use fewer splits or a smaller shape";
        }
        narrow = narrow && blocks <= max_blocks_along(device, 0, threads);
    }
    tiling.index_bytes = narrow ? 4 : 8;
    return tiling.place_partials(schedule.finish, saturating_multiply(setting.rows, tiling.row_maxima),
                                 setting.element_bytes)
               ? std::string_view{}
               : "splits: the groups' maxima are past the limit of 2^62 bytes; use one split";
}

} // namespace

Setting::Setting(const Problem& problem, const Constraints& asked, const Device& target)
    : constraints(asked), device(target), k(problem.k), room(kernels::selection_room(narrow(problem.k))),
      integer(is_integer(problem.dtype)), element_bytes(size_of(problem.dtype)),
      entry_bytes(kernels::topk_entry_bytes(element_bytes, split_length(problem))) {
    const reduce::Problem input = input_of(problem);
    const reduce::Problem values = values_of(problem);
    for (std::size_t number = 0; number < input.shape.size(); ++number) {
        const reduce::Axis each{input.shape[number], reduce::stride_of(input, number),
                                reduce::stride_of(values, number)};
        if (reduce::reduces_axis(input, number)) {
            axis = each;
        } else if (each.size != 1) {
            kept.push_back(each);
        }
    }
    kept = reduce::merge_neighbours(kept, true);
    rows = reduce::output_count(input);
    span = reduce::span_of(input);
    const u64 width = vector_bytes / element_bytes;
    full_width = axis.input_stride == 1 && axis.size >= 2 * width ? width : 1;
}

u64 Setting::scanning_threads() const {
    constexpr u64 usual = 256;
    return constraints.block_size.value_or(
        std::min(usual, device.max_block_size / device.wave_size * device.wave_size));
}

Tiling tile(const Setting& setting, const Split& split, const Schedule& schedule) {
    Tiling tiling;
    tiling.refusal = derive_selection(setting, split, schedule, tiling);
    return tiling;
}

} // namespace splitplan::topk
