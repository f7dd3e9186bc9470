#include "splitplan/plan/transfer/strips.hpp"

#include <bit>

namespace splitplan::transfer {

namespace {

/// In the mode `kernel`, the middle starts and ends at multiples of this in the destination's first row.
constexpr u64 edge_boundary = 64;

/// Waves that start on a cache line write whole lines. Rounding a row to lines idles threads, so a short row takes
/// shorter ones.
constexpr u64 longest_line = 128;
constexpr u64 least_lines_a_row = 32;

/// Room for the slots that round up a row and a launch.
constexpr u64 index_margin = u64{1} << 20;

Strip make_strip(const ByteMove& move, const Schedule& schedule, Strip strip) {
    strip.row_slots = strip.width;
    if (strip.by_packet) {
        strip.line_bytes = std::clamp(std::bit_floor(strip.width / least_lines_a_row), packet_bytes, longest_line);
        const u64 line_packets = strip.line_bytes / packet_bytes;
        strip.row_slots = ceil_multiple(std::max<u64>(strip.width / packet_bytes, 1) + line_packets - 1, line_packets);
        strip.unroll = schedule.unroll;
    }
    strip.slots = strip.row_slots * move.sizes[1] * move.sizes[2];
    const u64 block_slots = schedule.block_size * strip.unroll;
    strip.work_items =
        strip.slots / block_slots * schedule.block_size + std::min(strip.slots % block_slots, schedule.block_size);
    return strip;
}

} // namespace

std::vector<Strip> strips_of(const ByteMove& move, const Schedule& schedule) {
    using dispatch::X;
    const dispatch::Range row{.global = {move.sizes[0], 1, 1}, .offset = {move.destination.offset, 0, 0}, .dim = 1};
    const auto borders = dispatch::Borders::at_multiples(row, {schedule.mode == Mode::kernel ? edge_boundary : 0});
    std::vector<Strip> strips;
    for (const X part : {X::left, X::middle, X::right}) {
        if (const dispatch::Range bytes = region_of(row, borders, {part}); bytes.global[0] != 0) {
            strips.push_back(make_strip(move, schedule,
                                        {.region = {part},
                                         .begin = bytes.offset[0] - row.offset[0],
                                         .width = bytes.global[0],
                                         .by_packet = part == X::middle && moves_packets(schedule.mode)}));
        }
    }
    return strips;
}

u64 least_index_bits(const Problem& problem) {
    const u64 largest = std::ranges::max(buffers_of(problem), {}, &Buffer::bytes).bytes;
    return largest < (u64{1} << 31) - index_margin ? 32 : 64;
}

} // namespace splitplan::transfer
