#include "splitplan/plan/cost_model.hpp"
#include "splitplan/plan/transfer/strips.hpp"

namespace splitplan::transfer {

namespace {

constexpr u64 base_registers = 24;
constexpr u64 registers_a_packet = 8;
constexpr double instructions_a_thread = 15;
constexpr double instructions_a_slot = 25;
constexpr double instructions_a_division = 8;

double strip_us(const Strip& strip, const ByteMove& move, const Schedule& schedule, const Profile& profile) {
    const u64 blocks = ceil_div(strip.work_items, schedule.block_size);
    const auto written = static_cast<double>(strip.width * move.sizes[1] * move.sizes[2]);
    const double read = move.value ? 0 : written;
    const double slot_instructions =
        instructions_a_slot + instructions_a_division * static_cast<double>(move.rank() - 1);
    return estimate_us(
        Workload{.blocks = blocks,
                 .threads = schedule.block_size,
                 .registers = base_registers + (move.value ? 0 : registers_a_packet * strip.unroll),
                 .read_bytes = read,
                 .written_bytes = written,
                 .block_bytes = written / static_cast<double>(blocks),
                 .round_trips = move.value ? 0.0 : 1.0,
                 .instructions = instructions_a_thread + slot_instructions * static_cast<double>(strip.unroll)},
        profile);
}

std::vector<u64> block_sizes(const Constraints& constraints, const Device& device) {
    if (constraints.block_size) {
        return {*constraints.block_size};
    }
    std::vector<u64> sizes;
    for (const u64 size : {256U, 128U, 512U}) {
        if (size <= device.max_block_size) {
            sizes.push_back(size);
        }
    }
    return sizes.empty() ? std::vector{device.wave_size} : sizes;
}

} // namespace

// Of equal estimates the first wins, so the lists start with what is right most often.
std::vector<Candidate> candidates(const Problem& problem, const Constraints& constraints, const Profile& profile) {
    const ByteMove move = byte_move_of(problem);
    const u64 index_bits = least_index_bits(problem);
    std::vector<Candidate> listed;
    for (const Mode mode : {Mode::fused, Mode::kernel, Mode::none, Mode::walker}) {
        if (problem.mode != Mode::automatic && problem.mode != mode) {
            continue;
        }
        for (const u64 block_size : block_sizes(constraints, profile.device)) {
            for (u64 unroll = 1; unroll <= (moves_packets(mode) ? max_unroll : 1); unroll *= 2) {
                Candidate& candidate =
                    listed.emplace_back(Candidate{.schedule = {mode, block_size, unroll, index_bits}});
                for (const Strip& strip : strips_of(move, candidate.schedule)) {
                    const bool has_remainder =
                        mode == Mode::walker && strip.slots > block_size && strip.slots % block_size != 0;
                    candidate.time_us += strip_us(strip, move, candidate.schedule, profile) +
                                         (has_remainder ? profile.costs.launch_us : 0);
                }
            }
        }
    }
    return listed;
}

} // namespace splitplan::transfer
