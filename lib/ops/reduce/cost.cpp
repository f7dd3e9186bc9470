#include "lib/ops/reduce/cost.hpp"

#include "kernels/reduce/column_folder.hpp"
#include "kernels/reduce/config.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace splitplan::reduce {

namespace {

constexpr double sector_bytes = 32;
constexpr u64 base_registers = 16;

double steps_over(u64 lanes) { return std::countr_zero(lanes); }

bool tracks_positions(const Setting& setting) { return setting.state.form == State::Form::position_and_value; }

/// Operations to unpack an element and merge it.
double element_operations(Fitted fitted, const Setting& setting) {
    const State& state = setting.state;
    const u64 bytes = setting.element_bytes;
    const double unpacking =
        (bytes == 1 ? fitted["byte_unpack_operations"] : 0) + (bytes == 2 ? fitted["half_unpack_operations"] : 0);
    if (state.form == State::Form::statistic) {
        return unpacking + fitted["statistic_share"] * state.operations;
    }
    const bool ranks = tracks_positions(setting) || state.form == State::Form::packed_position;
    return real(ceil_div(state.value_bytes, 4)) + unpacking + (ranks ? fitted["ranking_operations"] : 0) +
           state.scalings * fitted["scaling_operations"] + (state.decodes ? fitted["fnuz_decode_operations"] : 0);
}

double folding_per_column_load(Fitted fitted, const Setting& setting, const Tiling& tiling, bool paired) {
    return real(tiling.width) * (element_operations(fitted, setting) *
                                     (paired ? fitted["per_paired_element"] : fitted["per_column_element"]) +
                                 (tracks_positions(setting) ? fitted["per_tracked_position"] : 0));
}

double folding_per_row_load(Fitted fitted, const Setting& setting, const Tiling& tiling) {
    return real(tiling.width) * element_operations(fitted, setting) * fitted["per_row_element"] +
           (tracks_positions(setting) ? 2 * fitted["per_tracked_position"] : 0) +
           (setting.geometry.reduced.size() > 1 ? fitted["per_run_load"] : 0);
}

/// A tile that is narrower than a row reads it in pieces.
void charge_column_pieces(Fitted fitted, const Setting& setting, const Tiling& tiling, bool aligned, Workload& work) {
    if (tiling.tile_outputs < tiling.line_outputs) {
        const double piece = real(tiling.tile_outputs * tiling.run * setting.element_bytes);
        work.read_bytes *= 1 + (aligned ? fitted["column_piece_overhead"] : fitted["unaligned_piece_overhead"]) / piece;
        work.block_bytes *= 1 + fitted["unit_piece_overhead"] / piece;
    }
}

/// Builds the `Workload` of one candidate.
class Describer {
public:
    Describer(Fitted fitted, const Setting& setting, const Split& split, const Schedule& schedule, const Tiling& tiling)
        : fitted_(fitted), setting_(setting), split_(split), schedule_(schedule), tiling_(tiling),
          loads_(std::max<u64>(loads_per_thread(setting, split, schedule, tiling), 1)),
          rounds_(ceil_div(loads_, schedule.unroll)), state_words_(ceil_div(tiling.state_bytes, 4)),
          tracks_positions_(tracks_positions(setting)),
          thread_group_merge_(steps_over(std::min(tiling.lanes, setting.device.wave_size)) *
                              real(1 + 2 * state_words_) * fitted["per_shuffle"]),
          is_statistic_(setting.state.form == State::Form::statistic),
          statistic_merge_(is_statistic_ ? fitted["per_statistic_merge"] * real(state_words_) : 0),
          each_result_(fitted["per_result"] + (is_statistic_ ? fitted["per_statistic_result"] : 0)) {}

    Workload describe(double read_bytes, double written_bytes) && {
        work_.blocks = tiling_.blocks;
        work_.threads = schedule_.block_size;
        work_.shared_bytes = tiling_.shared_bytes;
        work_.read_bytes = read_bytes;
        work_.written_bytes = written_bytes;
        work_.block_bytes = real(std::min(tiling_.tile_outputs, setting_.geometry.outputs)) * real(split_.end(0)) *
                            real(setting_.element_bytes);
        work_.round_trips = real(rounds_);
        work_.tail_steps = steps_over(tiling_.lanes);
        work_.registers = base_registers + schedule_.unroll * ceil_div(load_bytes(), 4);
        if (is_columns(schedule_.pattern)) {
            describe_columns();
        } else if (schedule_.pattern == Pattern::short_rows) {
            describe_short_rows();
        } else {
            describe_rows();
        }
        work_.registers = ceil_multiple(work_.registers, 8);
        work_.tail_steps += split_.splits > 1 ? fitted_["publish_steps"] * results_per_thread_group() : 0;
        work_.read_bytes *= 1 + (rounds_ > 1 || split_.splits > 1 ? fitted_["disorder_overhead"] : 0);
        const double batch = real(schedule_.unroll) * each_load_;
        work_.instructions = real(rounds_) * batch + epilogue_;
        work_.tail_instructions = fitted_["last_batch_share"] * batch + epilogue_;
        return work_;
    }

private:
    [[nodiscard]] u64 load_bytes() const {
        return (schedule_.pattern == Pattern::short_rows ? setting_.vector_width : tiling_.width) *
               setting_.element_bytes;
    }

    [[nodiscard]] double results_per_thread_group() const {
        return real(ceil_div(tiling_.tile_outputs * tiling_.lanes, schedule_.block_size));
    }

    void describe_columns() {
        const double width = real(tiling_.width);
        const double slot = fitted_["per_gathered_slot"] + 2 * real(state_words_) + statistic_merge_;
        const bool paired = setting_.state.pairs_bytes && loads_ + schedule_.unroll <= kernels::max_paired_turns;
        each_load_ += folding_per_column_load(fitted_, setting_, tiling_, paired);
        epilogue_ =
            width * real(state_words_) +
            results_per_thread_group() * (each_result_ + thread_group_merge_ +
                                          real(ceil_div(tiling_.rows_per_pass * tiling_.run, tiling_.lanes)) * slot);
        work_.registers += 8 + tiling_.width * state_words_ / (paired ? 2 : 1);
        work_.tail_steps += fitted_["column_barrier_steps"];
        if (!tiling_.aligned && !tiling_.skewed && tiling_.width > 1) {
            each_load_ += fitted_["per_shifted_load"];
            work_.registers += setting_.element_bytes < 4 ? 2 * schedule_.unroll : 0;
            work_.block_bytes *= 1 + fitted_["shifted_load_overhead"];
        }
        if (tiling_.tile_outputs < tiling_.line_outputs) {
            work_.read_bytes *=
                1 + fitted_["column_flight_overhead"] * real(schedule_.block_size * schedule_.unroll) / 8192;
        }
        charge_column_pieces(fitted_, setting_, tiling_, tiling_.aligned, work_);
    }

    /// The most words of one bank of shared memory that 32 neighbouring threads read at once, by the element.
    [[nodiscard]] u64 bank_conflicts() const {
        constexpr u64 banks = 32;
        const u64 row_bytes = setting_.geometry.kept.back().input_stride * setting_.element_bytes;
        std::array<u64, banks> words{};
        for (u64 thread = 0, previous = ~u64{0}; thread < banks && tiling_.width == 1; ++thread) {
            const u64 word = (thread / tiling_.lanes * row_bytes + thread % tiling_.lanes * setting_.element_bytes) / 4;
            words.at(word % banks) += std::exchange(previous, word) == word ? 0 : 1;
        }
        return std::ranges::max(words);
    }

    void describe_short_rows() {
        const double width = real(tiling_.width);
        const double position = tracks_positions_ ? fitted_["per_tracked_position"] : 0;
        const double reads = real(ceil_div(split_.length, tiling_.lanes * tiling_.width));
        epilogue_ = results_per_thread_group() *
                    (each_result_ + thread_group_merge_ + (tracks_positions_ ? 2 * width : 0) +
                     reads * (fitted_["per_staged_read"] * std::max(real(bank_conflicts()) - 1, 1.0) + position +
                              width * fitted_["per_row_element"] * element_operations(fitted_, setting_)));
        work_.registers += 4;
        work_.tail_steps += fitted_["staging_steps"];
        work_.read_bytes *= 1 + fitted_["staged_load_overhead"] * real(schedule_.unroll);
    }

    void describe_rows() {
        const double width = real(tiling_.width);
        const bool in_runs = setting_.geometry.reduced.size() > 1;
        each_load_ += folding_per_row_load(fitted_, setting_, tiling_) +
                      (in_runs && split_.splits > 1 ? fitted_["per_split_run_load"] : 0);
        epilogue_ =
            each_result_ + thread_group_merge_ + (tracks_positions_ ? width * fitted_["per_tracked_position"] : 0);
        work_.registers += (tracks_positions_ ? 8 : 0) + (in_runs ? 8 : 0);
        if (schedule_.pattern == Pattern::rows && in_runs) {
            work_.read_bytes *= std::max(sector_bytes / real(tiling_.run * setting_.element_bytes), 1.0);
        }
        if (loads_ > 1) {
            const double piece = real(tiling_.lanes * load_bytes());
            work_.block_bytes *= 1 + fitted_["unit_piece_overhead"] / piece;
            work_.read_bytes *= 1 + fitted_["row_piece_overhead"] / piece;
        }
        if (schedule_.pattern == Pattern::rows && (!tiling_.aligned || tiling_.run % tiling_.width != 0)) {
            describe_edges(in_runs);
        }
    }

    /// The heads and tails of unaligned rows. Those that the kernel cannot load early cost a trip to a cache.
    void describe_edges(bool in_runs) {
        constexpr u64 edges_in_flight = 4;
        const u64 runs = in_runs ? ceil_div(split_.end(0), tiling_.run) : 1;
        const u64 turns = ceil_div(saturating_multiply(runs, 2 * (tiling_.width - 1)), tiling_.lanes);
        const double late_rounds = real(ceil_div(turns, edges_in_flight)) - (in_runs || turns == 0 ? 0 : 1);
        epilogue_ += in_runs ? late_rounds * fitted_["per_run_edge_round"]
                             : real(turns + 1) * (fitted_["per_edge_turn"] + statistic_merge_);
        work_.round_trips += late_rounds / 2;
        work_.registers += edges_in_flight;
    }

    Fitted fitted_;
    const Setting& setting_;
    const Split& split_;
    const Schedule& schedule_;
    const Tiling& tiling_;
    u64 loads_;
    u64 rounds_;
    u64 state_words_;
    bool tracks_positions_;
    double thread_group_merge_;
    bool is_statistic_;
    double statistic_merge_;
    double each_result_;
    double each_load_ = fitted_["per_load"];
    double epilogue_ = 0;
    Workload work_;
};

} // namespace

u64 loads_per_thread(const Setting& setting, const Split& split, const Schedule& schedule, const Tiling& tiling) {
    const u64 chunk = split.end(0);
    if (is_columns(schedule.pattern)) {
        return ceil_div(chunk / tiling.run, tiling.rows_per_pass);
    }
    if (schedule.pattern == Pattern::short_rows) {
        return ceil_div(tiling.pitch, setting.vector_width * schedule.block_size);
    }
    if (schedule.pattern == Pattern::strided_rows || chunk == 0) {
        return ceil_div(chunk, tiling.width * tiling.lanes);
    }
    const bool straddles = tiling.run < split.length && chunk % tiling.run != 0 && tiling.run % chunk != 0;
    const u64 runs = ceil_div(chunk, tiling.run) + (straddles ? 1 : 0);
    return ceil_div(runs * std::max<u64>(std::min(tiling.run, chunk) / tiling.width, 1), tiling.lanes);
}

Scorer::Scorer(const Problem& problem, const Setting& setting, const Profile& profile)
    : setting_(setting), profile_(profile), fitted_(profile),
      input_bytes_(real(distinct_elements(problem) * setting.element_bytes)),
      output_bytes_(fitted_["write_slowdown"] * real(setting.geometry.outputs * output_bytes(problem))) {}

Workload Scorer::describe(const Split& split, const Schedule& schedule, const Tiling& tiling) const {
    return Describer(fitted_, setting_, split, schedule, tiling).describe(input_bytes_, output_bytes_);
}

double Scorer::partial_share(bool flagged) const {
    return flagged ? fitted_["flagged_partial_share"] : fitted_["plain_partial_share"];
}

MergeWork Scorer::describe_merge(const Split& split, const Schedule& schedule, const Tiling& tiling) const {
    u64 thread_groups = 0;
    u64 outputs = 0; // That one block merges.
    switch (schedule.finish) {
    case Finish::none:
        return {};
    case Finish::single_launch:
        thread_groups = schedule.block_size / tiling.merge_lanes;
        outputs = tiling.tile_outputs;
        break;
    case Finish::second_launch:
        thread_groups = outputs = tiling.merge_block_size / tiling.merge_lanes;
        break;
    }
    outputs = std::min(outputs, setting_.geometry.outputs);
    const u64 in_flight = kernels::partials_in_flight(tiling.state_bytes);
    return {.finish = schedule.finish,
            .round_trips =
                real(ceil_div(outputs, thread_groups) * ceil_div(split.splits, in_flight * tiling.merge_lanes)),
            .block_bytes = real(outputs) * real(split.splits * tiling.partial_bytes),
            .total_bytes = partial_share(schedule.finish == Finish::single_launch) * real(tiling.workspace_bytes),
            .tail_steps = steps_over(std::min(tiling.merge_lanes, std::bit_ceil(split.splits))) +
                          fitted_["merge_load_steps"] * real(ceil_div(split.splits, tiling.merge_lanes)) +
                          (tiling.merge_lanes > setting_.device.wave_size ? fitted_["merge_barrier_steps"] : 0)};
}

double Scorer::least_us(const Split& split, const Schedule& schedule, const Tiling& sibling) const {
    const bool columns = is_columns(schedule.pattern);
    const double block_elements = real(std::min(sibling.tile_outputs, setting_.geometry.outputs)) * real(split.end(0));
    // Of the tiling, only the alignment, the rows of a pass and the columns' lanes depend on the split.
    const u64 loads = std::max<u64>(loads_per_thread(setting_, split, schedule, sibling), 1);
    const double each_load =
        fitted_["per_load"] +
        (columns ? std::min(folding_per_column_load(fitted_, setting_, sibling, setting_.state.pairs_bytes),
                            folding_per_column_load(fitted_, setting_, sibling, false))
                 : folding_per_row_load(fitted_, setting_, sibling));
    Workload work{.blocks = saturating_multiply(sibling.tiles, split.splits),
                  .threads = schedule.block_size,
                  .read_bytes = input_bytes_ * (1 + fitted_["disorder_overhead"]),
                  .written_bytes = output_bytes_,
                  .block_bytes = block_elements * real(setting_.element_bytes),
                  .round_trips = real(ceil_div(loads, largest_listed_unroll)),
                  .instructions = real(loads) * each_load,
                  .tail_instructions = fitted_["last_batch_share"] * each_load,
                  .tail_steps = columns ? fitted_["column_barrier_steps"] : steps_over(sibling.lanes)};
    work.tail_steps += fitted_["publish_steps"];
    if (columns) {
        Workload unaligned = work;
        charge_column_pieces(fitted_, setting_, sibling, true, work);
        charge_column_pieces(fitted_, setting_, sibling, false, unaligned);
        work.read_bytes = std::min(work.read_bytes, unaligned.read_bytes);
    }
    const double partial_bytes = real(setting_.geometry.outputs) * real(split.splits) *
                                 real(setting_.state.value_bytes + setting_.state.exponent_bytes);
    const auto merge_us = [&](Finish finish, double bytes) {
        return estimate_us(MergeWork{finish, 1, 0, bytes, fitted_["merge_load_steps"]}, profile_);
    };
    const bool may_flag = profile_.single_launch_finish || setting_.constraints.finish;
    return splitplan::least_us(work, profile_) +
           std::min(merge_us(Finish::second_launch, partial_share(false) * partial_bytes),
                    may_flag ? merge_us(Finish::single_launch, partial_share(true) * 2 * partial_bytes) : HUGE_VAL);
}

Work work_of(const Problem& problem, const Constraints& constraints, const Profile& profile,
             const Candidate& candidate) {
    const Setting setting(problem, constraints, profile.device);
    const Tiling tiling = tile(setting, candidate.split, candidate.schedule);
    if (!tiling.refusal.empty()) {
        refuse("{}", tiling.refusal);
    }
    if (tiling.blocks == 0) {
        return {};
    }
    const Scorer scorer(problem, setting, profile);
    Work work;
    work.add_launch(scorer.describe(candidate.split, candidate.schedule, tiling), profile);
    work.add_merge(scorer.describe_merge(candidate.split, candidate.schedule, tiling), profile);
    return work;
}

} // namespace splitplan::reduce
