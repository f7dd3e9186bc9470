#include "lib/cost/model.hpp"

#include "lib/cost/shared_coefficients.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace splitplan {

namespace {

using shared::Fitted;

double transfer_us(double bytes, double gbs) { return bytes / (gbs * 1000); }

/// Limits overlap, but not perfectly: two that are equal cost more than either alone. So they combine as a 3-norm.
double sum_of_cubes(const Terms& terms) {
    double sum = 0;
    for (const double time :
         {terms.memory_us, terms.unit_bytes_us, terms.instructions_us, terms.block_starts_us, terms.latency_us}) {
        sum += time * time * time;
    }
    return sum;
}

/// One instruction of each wave of a block.
double issue_us(const Workload& work, const Profile& profile) {
    return real(ceil_div(work.threads, profile.device.wave_size)) / profile.costs.unit_instructions_per_us;
}

/// Nothing overlaps the first trip to memory or the last block's tail; in between, the slowest limit rules.
Terms limits_of(const Workload& work, u64 unit_blocks, double turns, const Profile& profile) {
    const Costs& costs = profile.costs;
    const Fitted fitted(profile);
    const auto steps_us = [&](double instructions) {
        return (work.tail_steps + fitted["lone_instruction_steps"] * instructions) * costs.step_us;
    };
    const double tail_us = steps_us(work.tail_instructions);
    const double changeover = fitted["first_trip_share"] + fitted["drain_round_trips"] * real(work.threads) / 1024;
    const double trips = turns * (work.round_trips - 1) + (turns - 1) * changeover;
    return {.launch_us = costs.launch_us,
            .ends_us = std::min(work.round_trips, 1.0) * costs.latency_us + tail_us,
            .memory_us =
                transfer_us(work.read_bytes, costs.read_gbs) + transfer_us(work.written_bytes, costs.write_gbs),
            .unit_bytes_us = real(unit_blocks) * transfer_us(work.block_bytes, costs.unit_gbs),
            .instructions_us = real(unit_blocks) * work.instructions * issue_us(work, profile),
            .block_starts_us = real(unit_blocks) * costs.block_start_us,
            .latency_us =
                std::max(std::max(trips, 0.0) * costs.latency_us + turns * steps_us(work.instructions) - tail_us, 0.0)};
}

double exposed_us(const Workload& work, const Terms& terms, const Profile& profile) {
    const Fitted fitted(profile);
    return fitted["exposed_share"] * work.tail_instructions * issue_us(work, profile) +
           fitted["serial_instruction_share"] * terms.instructions_us;
}

} // namespace

u64 resident_blocks(const Workload& work, const Profile& profile) {
    const u64 by_threads = profile.unit_threads / work.threads;
    if (work.blocks_per_cu != 0) {
        return std::clamp<u64>(by_threads, 1, work.blocks_per_cu);
    }
    const u64 by_registers = profile.unit_registers / (work.threads * work.registers);
    const u64 by_shared =
        profile.unit_shared_bytes / std::max<u64>(work.shared_bytes + profile.block_reserved_bytes, 1);
    return std::max<u64>(std::min({profile.unit_blocks, by_threads, by_registers, by_shared}), 1);
}

u64 busiest_unit_blocks(const Workload& work, const Profile& profile) {
    return ceil_div(work.blocks, profile.device.compute_units);
}

u64 busy_blocks(const Workload& work, const Profile& profile) {
    return std::min(resident_blocks(work, profile), busiest_unit_blocks(work, profile));
}

Terms terms_of(const Workload& work, const Profile& profile) {
    if (work.blocks == 0) {
        return {profile.costs.launch_us};
    }
    const Fitted fitted(profile);
    const u64 unit_blocks = busiest_unit_blocks(work, profile);
    const u64 resident = busy_blocks(work, profile);
    const double whole_turns = real(ceil_div(unit_blocks, resident));
    const double turns = std::max(real(work.blocks) / real(resident * profile.device.compute_units), 1.0);
    Terms terms = limits_of(work, unit_blocks, turns + fitted["whole_turn_share"] * (whole_turns - turns), profile);
    terms.middle_us = std::cbrt(sum_of_cubes(terms));

    const double fullness = real(resident * work.threads) / real(profile.unit_threads);
    terms.uneven_us =
        exposed_us(work, terms, profile) +
        (whole_turns == 1 ? fitted["straggler_share"] : fitted["last_turn_share"]) * terms.middle_us / turns +
        fitted["full_unit_share"] * fullness * terms.memory_us / whole_turns;
    return terms;
}

double estimate_us(const Workload& work, const Profile& profile) { return terms_of(work, profile).total_us(); }

double least_us(const Workload& work, const Profile& profile) {
    const Fitted fitted(profile);
    const u64 unit_blocks = busiest_unit_blocks(work, profile);
    const double turns = real(work.blocks) * real(work.threads) /
                         real(std::max(profile.unit_threads, work.threads) * profile.device.compute_units);
    const Terms terms = limits_of(work, unit_blocks, std::max(turns, 1.0), profile);
    // One step of Halley's method, which stays below the cube root.
    const double slowest = std::max(
        {terms.memory_us, terms.unit_bytes_us, terms.instructions_us, terms.block_starts_us, terms.latency_us});
    const double cube = slowest * slowest * slowest;
    const double sum = sum_of_cubes(terms);
    const double middle_us = slowest * (cube + 2 * sum) / (2 * cube + sum);
    return terms.launch_us + terms.ends_us + middle_us + exposed_us(work, terms, profile) +
           std::min(fitted["straggler_share"], fitted["last_turn_share"] / real(unit_blocks)) * terms.memory_us;
}

double estimate_us(const MergeWork& work, const Profile& profile) {
    const Costs& costs = profile.costs;
    double fixed_us = 0;
    switch (work.finish) {
    case Finish::none:
        return 0;
    case Finish::single_launch:
        fixed_us = costs.single_launch_us;
        break;
    case Finish::second_launch:
        fixed_us = costs.second_launch_us;
        break;
    }
    const Fitted fitted(profile);
    return fixed_us + (work.round_trips - 1) * costs.merge_round_us +
           fitted["merge_step_slowdown"] * work.tail_steps * costs.step_us +
           fitted["gather_slowdown"] * transfer_us(work.block_bytes, costs.unit_gbs) +
           fitted["scatter_slowdown"] * transfer_us(work.total_bytes, costs.write_gbs);
}

} // namespace splitplan
