#include "splitplan/plan/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace splitplan {

namespace {

double transfer_us(double bytes, double gbs) { return bytes / (gbs * 1000); }

/// Limits overlap, but not perfectly: two that are equal cost more than either alone.
double overlapped(std::initializer_list<double> times) {
    double sum = 0;
    for (const double time : times) {
        sum += time * time * time * time;
    }
    return std::sqrt(std::sqrt(sum));
}

/// The time for `blocks` that are all resident at once.
double wave_us(const Workload& work, u64 blocks, const Profile& profile) {
    const Costs& costs = profile.costs;
    const double share = static_cast<double>(blocks) / static_cast<double>(work.blocks);
    const auto on_busiest_unit = static_cast<double>(ceil_div(blocks, profile.device.compute_units));
    const auto waves = static_cast<double>(work.threads / profile.device.wave_size);

    const double memory =
        share * (transfer_us(work.read_bytes, costs.read_gbs) + transfer_us(work.written_bytes, costs.write_gbs));
    const double unit = on_busiest_unit * transfer_us(work.block_bytes, costs.unit_gbs);
    const double issue = on_busiest_unit * waves * work.instructions / costs.unit_instructions_per_us;
    const double starts = on_busiest_unit * costs.block_start_us;
    const double chain = work.round_trips * costs.latency_us + work.tail_steps * costs.step_us;
    return overlapped({memory, unit, issue, starts, chain});
}

} // namespace

u64 resident_blocks(const Workload& work, const Profile& profile) {
    const u64 by_threads = profile.unit_threads / work.threads;
    const u64 by_registers = profile.unit_registers / (work.threads * work.registers);
    const u64 by_shared = profile.unit_shared_bytes / std::max<u64>(work.shared_bytes, 1);
    return std::max<u64>(std::min({profile.unit_blocks, by_threads, by_registers, by_shared}), 1);
}

double estimate_us(const Workload& work, const Profile& profile) {
    const u64 slots = resident_blocks(work, profile) * profile.device.compute_units;
    const u64 full_waves = work.blocks / slots;
    const u64 rest = work.blocks % slots;
    const double full = full_waves == 0 ? 0 : static_cast<double>(full_waves) * wave_us(work, slots, profile);
    const double partial = rest == 0 ? 0 : wave_us(work, rest, profile);
    return profile.costs.launch_us + full + partial + work.tail_steps * profile.costs.step_us;
}

double estimate_us(const MergeWork& work, const Profile& profile) {
    if (work.finish == Finish::none) {
        return 0;
    }
    const Costs& costs = profile.costs;
    return (work.finish == Finish::single_launch ? costs.single_launch_us : costs.second_launch_us) +
           (work.round_trips - 1) * costs.merge_round_us + work.tail_steps * costs.step_us +
           transfer_us(work.block_bytes, costs.unit_gbs) + transfer_us(work.total_bytes, costs.write_gbs);
}

} // namespace splitplan
