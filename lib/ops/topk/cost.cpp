#include "lib/ops/topk/cost.hpp"

#include "kernels/topk/config.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace splitplan::topk {

namespace {

constexpr double sector_bytes = 32;
constexpr double line_bytes = 128;

/// Describes a candidate's launches, on values in no order.
class SelectionDescriber {
public:
    SelectionDescriber(const Setting& setting, const Profile& profile, const Candidate& candidate, const Tiling& tiling)
        : setting_(setting), profile_(profile), fitted_(profile), split_(candidate.split),
          schedule_(candidate.schedule), tiling_(tiling), length_(real(split_.length)), k_(real(setting.k)),
          element_bytes_(real(setting.element_bytes)), key_words_(real(ceil_div(setting.element_bytes, 4))),
          input_bytes_(real(setting.rows) * length_ * element_bytes_) {}

    [[nodiscard]] Workload network() const {
        const bool staged = schedule_.pattern == Pattern::rows;
        const u64 run = std::bit_ceil(setting_.k);
        const double stages = std::log2(real(run));
        const double sorting = (stages * stages - stages + 4) / 4 - 1 / real(run);
        const double merging = (stages + 1.3) / 2 * std::max(1 - real(run) / length_, 0.0);
        const double words = setting_.entry_bytes == 4 ? 0.67 : key_words_ + 1;
        Workload work = selecting(staged ? setting_.axis : setting_.kept.back());
        work.registers = 24 + (std::max<u64>(run, 16) + run) * (setting_.entry_bytes / 4);
        const double lanes = real(schedule_.lanes);
        const double each = key_words_ * fitted_["per_network_element"] + (staged ? fitted_["per_staged_element"] : 0) +
                            (sorting + merging) * words * fitted_["per_compared_word"];
        const double sharing = real(run) * (2 + stages / 2) * words * fitted_["per_compared_word"];
        work.instructions += (k_ * fitted_["per_result"] + length_ * each + (lanes - 1) * sharing) / lanes;
        work.tail_steps = std::log2(lanes) * (fitted_["keeping_steps"] + sharing * fitted_["lone_sorter_steps"]);
        const double batches = std::ceil(length_ / lanes / (staged ? 32 : std::max(real(run), 16.0)));
        work.round_trips = batches + (staged ? 0 : fitted_["cached_trip_share"]);
        work.tail_instructions = staged ? work.instructions : work.instructions / batches;
        if (!staged) {
            work.block_bytes += tile_rows() * k_ * fitted_["scattered_load_bytes"] / 2;
        }
        return work;
    }

    [[nodiscard]] Workload tournament() const {
        const u64 wave = setting_.device.wave_size;
        const u64 segment = ceil_div(split_.length, wave);
        const double words = real(kernels::tournament_key_bytes(setting_.element_bytes, setting_.integer)) / 4;
        const bool has_wave_max = setting_.device.architecture.starts_with("sm_"); // Or else it takes shuffles.
        const double rounds = k_ * words * (segment == 1 ? 0.5 : 1) * (has_wave_max ? 1 : 4);
        Workload work = selecting(setting_.axis);
        work.registers = 24 + std::min<u64>(segment, 32);
        work.instructions += real(segment) * words * fitted_["per_tournament_element"] + rounds * fitted_["per_round"] +
                             real(ceil_div(setting_.k, wave)) * fitted_["per_result"];
        work.tail_instructions = work.instructions;
        work.tail_steps = rounds * fitted_["round_steps"];
        return work;
    }

    [[nodiscard]] Workload radix() const {
        Workload work = selecting(setting_.axis);
        work.round_trips = 0;
        work.registers = 32;
        const u64 width = tiling_.width;
        u64 elements = split_.length;
        u64 before = 0;
        if (schedule_.group != 0) {
            u64 part = schedule_.group;
            add_step(work, {tiling_.most_groups, fitted_["per_group_item"]}, before);
            if (schedule_.subgroup != 0) {
                add_step(work, {setting_.room * part / schedule_.subgroup, fitted_["per_group_item"]}, before);
                part = schedule_.subgroup;
            }
            elements = std::min(setting_.room, ceil_div(split_.length, part)) * part;
            const double bytes =
                real(elements) * std::min(real(setting_.axis.input_stride) * element_bytes_, sector_bytes);
            work.read_bytes =
                real(setting_.rows) * bytes * std::max(1 - real(profile_.cache_bytes) / 2 / input_bytes_, 0.0);
            work.block_bytes += fitted_["gather_slowdown"] * (real(tiling_.most_groups) * element_bytes_ +
                                                              real(elements) * load_bytes(setting_.axis)) -
                                length_ * load_bytes(setting_.axis);
        } else if (!is_held(schedule_.by_vectors ? elements / width : elements)) {
            work.block_bytes *= 3;
            work.read_bytes *= 1 + fitted_["reread_memory_share"];
        }
        if (schedule_.by_vectors) {
            const double unpacking = setting_.element_bytes == 1 || setting_.element_bytes == 8 ? 1.5 : 1;
            add_step(work, {ceil_div(elements, width) + 1, unpacking * fitted_["per_vector_item"], 1, 4}, before);
            elements = setting_.room * width;
            work.round_trips -= fitted_["cached_trip_share"]; // Its elements are in the nearest cache.
        }
        const u64 each = kernels::element_slot_width(elements, narrow(width), narrow(schedule_.block_size));
        const double per_element = key_words_ * fitted_["per_element_item"] + fitted_["per_element_load"] / real(each);
        add_step(work, {elements, per_element, each}, before);
        add_sorting(work);
        work.registers = std::min(work.registers, profile_.unit_registers / schedule_.block_size);
        work.tail_instructions = fitted_["tail_share"] * work.instructions;
        return work;
    }

    [[nodiscard]] Workload scanning() const {
        const Scan& scan = tiling_.scan;
        const bool along = schedule_.pattern == Pattern::rows;
        const auto shuffles_for = [&](u64 size) {
            const u64 lanes = size / tiling_.width;
            return lanes != 0 && lanes < setting_.device.wave_size ? std::log2(real(lanes)) : 0;
        };
        const double shuffles = shuffles_for(schedule_.group) + shuffles_for(schedule_.subgroup);
        const double each = along ? fitted_["per_scanned_load"] + shuffles * fitted_["per_scanned_shuffle"]
                                  : fitted_["per_scanned_element"];
        const double batches = real(ceil_div(scan.loads, scan.unroll));
        const double elements = real(std::min(scan.side, setting_.rows)) * real(split_.end(0));
        const double maxima_bytes = along ? element_bytes_ : fitted_["scattered_store_bytes"];
        const double element_cost =
            along ? load_bytes(setting_.axis)
                  : load_bytes(setting_.kept.back()) + fitted_["scattered_load_bytes"] / real(scan.side);
        return {.blocks = scan.blocks,
                .threads = setting_.scanning_threads(),
                .registers = 24 + scan.unroll * (tiling_.width == 1 ? 1 : 4),
                .read_bytes = memory_bytes(along ? setting_.axis : setting_.kept.back()),
                .written_bytes = real(setting_.rows) * real(tiling_.row_maxima) * maxima_bytes,
                .block_bytes = elements * (element_cost + maxima_bytes / real(schedule_.group)),
                .round_trips = batches,
                .instructions = fitted_["per_thread"] + batches * real(scan.unroll) * each,
                .tail_instructions = real(scan.unroll) * each / 2};
    }

    [[nodiscard]] double second_launch_us() const {
        return fitted_["second_launch_share"] * profile_.costs.second_launch_us;
    }

private:
    [[nodiscard]] double tile_rows() const { return real(std::min(tiling_.tile_rows, setting_.rows)); }

    /// What a compute unit spends on an element, if neighbouring lanes are neighbours along `lanes`.
    [[nodiscard]] double load_bytes(const reduce::Axis& lanes) const {
        const double apart = real(lanes.input_stride) * element_bytes_;
        return std::max(element_bytes_, std::min(apart / line_bytes, 1.0) * fitted_["scattered_load_bytes"]);
    }

    /// Rows that share sectors are not always read at one time.
    [[nodiscard]] double memory_bytes(const reduce::Axis& lanes) const {
        const bool scattered = real(lanes.input_stride) * element_bytes_ >= sector_bytes;
        return input_bytes_ * (scattered ? 2 : 1);
    }

    /// What every method does, if it reads whole rows.
    [[nodiscard]] Workload selecting(const reduce::Axis& lanes) const {
        const double result_bytes = element_bytes_ + 8;
        const double results = k_ / real(schedule_.slices);
        const double store_bytes = lanes.result_stride > 1 ? 2 * fitted_["scattered_store_bytes"] : result_bytes;
        return {.blocks = tiling_.blocks,
                .threads = schedule_.block_size,
                .shared_bytes = tiling_.shared_bytes,
                .read_bytes = memory_bytes(lanes),
                .written_bytes = real(setting_.rows) * k_ * store_bytes,
                .block_bytes = tile_rows() * (length_ * load_bytes(lanes) + results * store_bytes),
                .round_trips = 1,
                .instructions = fitted_["per_thread"]};
    }

    [[nodiscard]] bool is_held(u64 items) const {
        return ceil_div(items + 1, schedule_.block_size) <=
               kernels::most_held_items(setting_.element_bytes, schedule_.block_size);
    }

    [[nodiscard]] double waves_steps() const {
        return real(schedule_.block_size / setting_.device.wave_size) * fitted_["wave_steps"];
    }

    void add_searches(Workload& work, double searches, double slots) const {
        work.instructions += searches * key_words_ * (fitted_["per_search"] + slots * fitted_["per_searched_item"]);
        work.tail_steps += searches * (fitted_["search_steps"] + 3 * waves_steps());
    }

    struct Step {
        u64 items = 0;
        double instructions = 0; ///< For each item.
        u64 slot_width = 1;
        u64 loaded_words = 1; ///< For each item.
    };

    /// `before` is the items of the step before, if there is one, and becomes those of this one.
    void add_step(Workload& work, const Step& step, u64& before) const {
        const u64 own = ceil_multiple(ceil_div(step.items, schedule_.block_size), step.slot_width);
        const bool held = is_held(step.items);
        const bool is_first = before == 0;
        const double crowding =
            std::min(fitted_["crowded_search_share"] * k_ / real(is_first ? step.items : before), 1.0);
        const double searches = step.items <= setting_.room ? 0 : (is_first ? 1 + crowding : 1.5 * crowding * crowding);
        const double reads = held ? 1 : 1 + 2 * searches * fitted_["reread_share"];
        const u64 at_once = held ? own : kernels::streamed_slots(narrow(step.slot_width)) * step.slot_width;
        const u64 in_flight = step.loaded_words == 1 ? at_once : std::min<u64>(at_once, 10);
        const double batches = real(ceil_div(own, in_flight));
        const bool from_memory = is_first && schedule_.group == 0;
        work.round_trips +=
            batches * ((from_memory ? 1 : fitted_["cached_trip_share"]) + (reads - 1) * fitted_["cached_trip_share"]);
        work.instructions += fitted_["per_step"] + reads * real(own) * step.instructions;
        work.tail_steps += fitted_["keeping_steps"] + waves_steps();
        add_searches(work, searches, real(own));
        work.registers =
            std::max(work.registers, ceil_multiple(44 + at_once * (setting_.element_bytes <= 4 ? 3 : 5), 8));
        before = step.items;
    }

    void add_sorting(Workload& work) const {
        const double sorted = real(tiling_.sorted);
        const double threads = real(schedule_.block_size);
        const double wave = real(setting_.device.wave_size);
        work.tail_steps += real(schedule_.slices - 1) * fitted_["slice_steps"];
        if (tiling_.sorted < setting_.room) {
            add_searches(work, schedule_.slices > 1 ? 3 : 2, real(ceil_div(setting_.room, schedule_.block_size)));
        }
        work.instructions += std::ceil(k_ / real(schedule_.slices) / threads) * fitted_["per_result"];
        if (schedule_.sort == Sort::bitonic) {
            const double stages = std::log2(sorted) * (std::log2(sorted) + 1) / 2;
            const double words = setting_.entry_bytes == 4 ? 0.8 : key_words_ + 1;
            const double sorters = kernels::bitonic_threads(narrow(tiling_.sorted), narrow(schedule_.block_size),
                                                            narrow(setting_.device.wave_size));
            const double each =
                stages * (fitted_["per_bitonic_stage"] + sorted / sorters * words * fitted_["per_bitonic_word"]);
            work.instructions += each * sorters / threads;
            work.tail_steps +=
                stages * fitted_["bitonic_stage_steps"] + each * (1 - sorters / threads) * fitted_["lone_sorter_steps"];
            return;
        }
        const double rounds = std::ceil(std::log2(std::max(sorted / 24, 1.0)) / 2);
        const double comparisons = std::min(sorted, 16.0) + 3 * rounds * (4 + rounds);
        // Waves with no entry do nothing, but one with any takes its time.
        const double turns = std::max(sorted / threads, std::min(4 * wave / threads, 1.0));
        work.instructions +=
            turns * comparisons * fitted_["per_merge_comparison"] * std::sqrt(real(setting_.entry_bytes) / 8);
        work.tail_steps += std::ceil(turns) * (1 + rounds) * fitted_["merge_round_steps"];
    }

    const Setting& setting_;
    const Profile& profile_;
    Fitted fitted_;
    const Split& split_;
    const Schedule& schedule_;
    const Tiling& tiling_;
    double length_;
    double k_;
    double element_bytes_;
    double key_words_;
    double input_bytes_;
};

} // namespace

Work work_of(const Setting& setting, const Profile& profile, const Candidate& candidate, const Tiling& tiling) {
    Work work;
    if (tiling.blocks == 0) {
        return work;
    }
    const SelectionDescriber describer(setting, profile, candidate, tiling);
    switch (candidate.schedule.method) {
    case Method::network:
        work.add_launch(describer.network(), profile);
        break;
    case Method::tournament:
        work.add_launch(describer.tournament(), profile);
        break;
    case Method::radix:
        work.add_launch(describer.radix(), profile);
        break;
    }
    if (candidate.split.splits > 1) {
        work.add_launch(describer.scanning(), profile);
        // The cost of a merging launch stands for the second one's start and its first trip.
        work.merge = {.finish = Finish::second_launch, .round_trips = 1};
        work.time_us += describer.second_launch_us() - profile.costs.launch_us - profile.costs.latency_us;
    }
    return work;
}

Work work_of(const Problem& problem, const Constraints& constraints, const Profile& profile,
             const Candidate& candidate) {
    const Setting setting(problem, constraints, profile.device);
    return work_of(setting, profile, candidate, tile(setting, candidate.split, candidate.schedule));
}

} // namespace splitplan::topk
