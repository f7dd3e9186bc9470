#include "lib/ops/gemm/cost.hpp"

#include "lib/ops/gemm/workloads.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace splitplan::gemm {

namespace {

Workload workload(const Setting& setting, const Schedule& schedule, const Tiling& tiling, const Profile& profile) {
    const Problem& problem = setting.problem;
    const Fitted fitted(profile);
    Workload work =
        (schedule.mainloop == Mainloop::direct ? direct_workload : staged_workload)(setting, schedule, tiling, profile);
    if (setting.by_lanes(schedule) || schedule.mainloop == Mainloop::direct) {
        const u64 resident = busy_blocks(work, profile);
        const double taken =
            resident == 1 ? 0 : real(resident * work.threads * work.registers) / real(profile.unit_registers);
        work.instructions *= 1 + fitted["full_registers_slowdown"] * taken * taken * taken;
    }
    if (schedule.block_size > usual_block_size) {
        work.instructions *= 1 + (setting.weights.is_quantised() ? fitted["large_decoding_block_slowdown"]
                                                                 : fitted["large_block_slowdown"]);
    }
    const Traffic traffic(setting, schedule, tiling);
    const double w_rereads = real(problem.n) * real(setting.usual_bands(schedule.tile_m) - setting.chosen);
    const double x_rereads = traffic.x_rows * std::log2(real(ceil_div(problem.n, schedule.tile_n)));
    const double w_reread_share = schedule.mainloop == Mainloop::direct && !tiling.on_lines
                                      ? fitted["ragged_w_reread_share"]
                                      : fitted["w_reread_share"];
    work.read_bytes += real(problem.k) * (w_reread_share * w_rereads * traffic.w_bytes +
                                          fitted["x_reread_share"] * x_rereads * traffic.x_bytes);
    work.instructions += problem.experts ? fitted["routed_tile_instructions"] : 0;
    work.tail_steps += schedule.finish == Finish::none ? fitted["result_steps"] : 0;
    work.written_bytes =
        fitted["output_slowdown"] * real(rows_of_y(problem) * problem.n * size_of(output_type(problem)));
    if (!setting.multiplies_in_place(schedule)) {
        const u64 rounds = ceil_div(tiling.states * tiling.layer_lanes, schedule.block_size);
        work.tail_steps += fitted["layer_steps"] * real(rounds * tiling.width * schedule.slices * tiling.fold) /
                           real(tiling.layer_lanes);
    } else if (schedule.finish == Finish::none) {
        const u64 run = std::gcd(problem.n, schedule.tile_n);
        work.written_bytes *= (run % widest_state == 0 ? 1 : fitted["odd_row_slowdown"]) *
                              (run % sector_outputs == 0 ? 1 : fitted["split_sector_slowdown"]);
    }
    return work;
}

/// The trip for the ids, and their sort.
double routing_us(const Setting& setting, const Schedule& schedule, const Workload& launch, const Profile& profile) {
    const Fitted fitted(profile);
    const double rounds =
        setting.routing_layout(schedule).is_sorted ? real(ceil_div(rows_of_y(setting.problem), launch.threads)) : 0;
    const double crowding = 1 + fitted["further_sort_share"] * real(busy_blocks(launch, profile) - 1);
    return fitted["id_round_trips"] * profile.costs.latency_us +
           fitted["sort_steps"] * rounds * crowding * profile.costs.step_us;
}

/// Where tiles take turns, the last ones end at different times, and a unit that decodes cannot make up for that. A
/// staged block also reads nothing while it ends one tile and starts the next.
double turn_taking_us(const Setting& setting, const Schedule& schedule, const Work& work, const Profile& profile) {
    const Fitted fitted(profile);
    const u64 resident = resident_blocks(work.main, profile);
    const double turns = real(work.main.blocks) / real(resident * profile.device.compute_units);
    if (turns <= 1) {
        return 0;
    }
    const double further = std::ceil(turns - 1);
    const double trips =
        (schedule.mainloop == Mainloop::staged ? fitted["turn_pause_round_trips"] * further / real(resident) : 0) +
        (setting.problem.experts ? fitted["routed_turn_round_trips"] * further : 0) +
        (setting.weights.is_quantised() ? 0 : fitted["second_turn_round_trips"]);
    return trips * profile.costs.latency_us +
           (setting.weights.is_quantised() ? fitted["decoding_last_turn_share"] * work.time_us / turns : 0);
}

/// A wave stays with one of its unit's schedulers, so the busiest of those sets the pace.
double uneven_waves_us(const Workload& launch, const Profile& profile) {
    const u64 waves = busy_blocks(launch, profile) * launch.threads / profile.device.wave_size;
    const double excess = real(ceil_multiple(waves, unit_schedulers)) / real(waves) - 1;
    return excess == 0 ? 0 : Fitted(profile)["uneven_wave_share"] * excess * terms_of(launch, profile).instructions_us;
}

MergeWork merge_work(const Schedule& schedule, const Tiling& tiling, const Profile& profile) {
    const Fitted fitted(profile);
    MergeWork merge;
    merge.finish = schedule.finish;
    const double segment_bytes = real(schedule.tile_m * schedule.tile_n * sizeof(float));
    const auto rounds = [&] { return real(ceil_div(tiling.most_segments, tiling.merge_lanes * partials_per_lane)); };
    const double shuffles = std::countr_zero(tiling.merge_lanes);
    switch (schedule.finish) {
    case Finish::none:
        return merge;
    case Finish::single_launch: {
        const double unit_blocks = real(tiling.blocks) / real(profile.device.compute_units);
        merge.round_trips = rounds() * real(ceil_div(tiling.states * tiling.merge_lanes, schedule.block_size)) *
                            (1 + (schedule.sharing == Sharing::across_tiles ? fitted["across_merge_slowdown"] : 0));
        merge.block_bytes = fitted["flagged_partial_share"] * 2 * segment_bytes * real(tiling.most_segments) *
                            (1 + fitted["turn_merge_share"] * unit_blocks);
        merge.tail_steps =
            shuffles + fitted["flagged_merge_steps"] + fitted["ticket_steps"] * std::max(unit_blocks - 1, 0.0);
        break;
    }
    case Finish::second_launch:
        merge.round_trips = rounds();
        merge.tail_steps = shuffles * fitted["plain_shuffle_steps"];
        merge.total_bytes = fitted["plain_partial_share"] * segment_bytes * real(count_segments(schedule, tiling)) *
                            (1 + fitted["scattered_partial_share"] * shuffles);
        break;
    }
    const u64 loads = std::min(ceil_div(tiling.most_segments, tiling.merge_lanes), partials_per_lane);
    merge.tail_steps += fitted["merge_load_steps"] * real(loads * tiling.width);
    return merge;
}

} // namespace

Work work_of(const Setting& setting, const Schedule& schedule, const Tiling& tiling, const Profile& profile) {
    Work work;
    if (tiling.blocks != 0) {
        work.add_launch(workload(setting, schedule, tiling, profile), profile);
        work.time_us += turn_taking_us(setting, schedule, work, profile) + uneven_waves_us(work.main, profile);
        work.time_us += setting.problem.experts ? routing_us(setting, schedule, work.main, profile) : 0;
        work.add_merge(merge_work(schedule, tiling, profile), profile);
    }
    return work;
}

Work work_of(const Problem& problem, const Constraints& constraints, const Profile& profile,
             const Candidate& candidate) {
    const Setting setting(problem, constraints, profile.device);
    const Tiling tiling = tile(setting, candidate.split, candidate.schedule);
    if (!tiling.refusal.empty()) {
        refuse("{}", tiling.refusal);
    }
    return work_of(setting, candidate.schedule, tiling, profile);
}

} // namespace splitplan::gemm
