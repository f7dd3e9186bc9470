#include "lib/ops/normalisation/cost.hpp"

#include "kernels/normalisation/config.hpp"
#include "lib/ops/normalisation/traffic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace splitplan::normalisation {

namespace {

/// The instructions that an operator spends on a widened element in each pass, on one step of a merge by shuffles, and
/// on a merge of two states.
struct Operations {
    double measure, map, shuffle, merge;
};

Operations operations_of(const Setting& setting) {
    const double wide = setting.element_bytes == 8 ? 2 : 1;
    const double exponential = setting.element_bytes == 8 ? 44 : 3;
    switch (setting.op) {
    case Op::softmax:
        return {2 * wide + exponential, wide + exponential, 4 * wide, 6 * wide + exponential};
    case Op::log_softmax:
        return {2 * wide + exponential, 2 * wide, 4 * wide, 6 * wide + exponential};
    case Op::rms_norm:
        return {wide, 2 * wide, real(setting.state.value_bytes) / 2, real(setting.state.value_bytes) / 4};
    case Op::layer_norm:
        break;
    }
    return {5 * wide, 3 * wide, 10 * wide, 22 * wide};
}

u64 edge_turns(const Split& split, const Schedule& schedule, const Tiling& tiling) {
    const u64 edges = std::min<u64>(kernels::most_skewed_edges(schedule.width), split.end(0));
    return tiling.is_ragged() ? ceil_div(edges, schedule.lanes) : 0;
}

/// Describes the two passes over a chunk, which one launch makes or two.
class PassDescriber {
public:
    PassDescriber(const Setting& setting, const Profile& profile, const Candidate& candidate, const Tiling& tiling)
        : setting_(setting), fitted_(profile), split_(candidate.split), schedule_(candidate.schedule), tiling_(tiling),
          traffic_(setting, profile, candidate, tiling), operations_(operations_of(setting)),
          access_(access_instructions()) {}

    [[nodiscard]] Workload measuring() const {
        Workload work = started();
        traffic_.add_first_reads(work);
        add_batches(work, operations_.measure + unpacking(), 1);
        add_sharing(work, schedule_.lanes);
        return work;
    }

    [[nodiscard]] Workload measuring_and_writing() const {
        Workload work = measuring();
        traffic_.add_rereads(work);
        add_writing(work, tiling_.batches == 1);
        if (schedule_.pattern == Pattern::short_rows) {
            work.instructions += real(schedule_.unroll) * fitted_["per_staged_vector"];
            work.tail_instructions = work.instructions;
            work.tail_steps += fitted_["staging_steps"];
        }
        if (split_.splits > 1) {
            add_collecting(work);
            work.tail_steps += fitted_["exchange_steps"] * std::log2(real(split_.splits));
        }
        return work;
    }

    [[nodiscard]] Workload writing() const {
        Workload work = started();
        add_collecting(work);
        traffic_.add_later_reads(work);
        add_writing(work, false);
        return work;
    }

private:
    [[nodiscard]] double unpacking() const { return setting_.element_bytes < 4 ? 1 : 0; }

    /// To load or store one vector.
    [[nodiscard]] double access_instructions() const {
        const double locating = real(setting_.geometry.reduced.size() - 1) * fitted_["per_located_axis"];
        if (schedule_.pattern == Pattern::short_rows) {
            return locating + fitted_["per_staged_access"] +
                   real(bank_conflicts(setting_, schedule_)) * fitted_["per_bank_conflict"];
        }
        return (locating + fitted_["per_access"]) * (tiling_.aligned || tiling_.skewed ? 1 : real(schedule_.width));
    }

    [[nodiscard]] Workload started() const {
        const double edges = real(edge_turns(split_, schedule_, tiling_));
        const double instructions =
            fitted_["per_thread"] +
            real(tiling_.turns) * (real(tiling_.rows) * fitted_["per_row"] + edges * fitted_["per_edge_turn"]);
        return {.blocks = tiling_.blocks,
                .threads = schedule_.block_size,
                .registers = registers_of(setting_, schedule_, tiling_),
                .shared_bytes = tiling_.shared_bytes,
                .block_bytes =
                    edges * real(std::min(tiling_.tile_outputs, tiling_.outputs)) * fitted_["unit_piece_overhead"],
                .instructions = instructions,
                .tail_instructions = instructions};
    }

    void add_merging(Workload& work, double operations) const {
        const double instructions = real(tiling_.turns * tiling_.rows) * operations * fitted_["per_merge_operation"];
        work.instructions += instructions;
        work.tail_instructions += instructions;
    }

    /// Giving each lane the states of `lanes`.
    void add_sharing(Workload& work, u64 lanes) const {
        const u64 in_wave = std::min(tiling_.lanes_in_wave(schedule_, setting_.device), lanes);
        const u64 parts = lanes / in_wave;
        const u64 readers = std::min(in_wave, parts);
        const double shuffles = std::countr_zero(in_wave * readers);
        const double merges = real(parts / readers - 1) + (in_wave > 1 ? 1 : 0) + (readers > 1 ? 1 : 0);
        add_merging(work, shuffles * operations_.shuffle + merges * operations_.merge);
        work.tail_steps += real(tiling_.turns) * ((shuffles + merges) * fitted_["shuffle_steps"] +
                                                  (parts > 1 ? fitted_["barrier_steps"] : 0));
    }

    /// Reading the states of all chunks.
    void add_collecting(Workload& work) const {
        const double turns = real(ceil_div(split_.splits * tiling_.joined, tiling_.merge_lanes));
        add_merging(work, turns * (operations_.merge + real(tiling_.partial_bytes) / 2));
        add_sharing(work, tiling_.merge_lanes);
        traffic_.add_chunk_states(work);
    }

    /// `held` elements have been unpacked.
    void add_writing(Workload& work, bool held) const {
        const double factors = real(factors_of(setting_.op));
        const double factor_accesses = tiling_.is_ragged() ? 4 : 1;
        traffic_.add_writes(work);
        add_batches(work, operations_.map + unpacking() * (0.5 + factors) + (held ? 0 : unpacking()),
                    (held ? 1 : 2) + factors * factor_accesses);
    }

    void add_batches(Workload& work, double each_element, double accesses) const {
        const double batch = real(tiling_.turns * tiling_.unroll) *
                             (real(schedule_.width) * each_element * fitted_["per_operation"] + accesses * access_);
        work.instructions += real(tiling_.batches) * batch;
        work.tail_steps += fitted_["later_batch_steps"] * std::log2(real(tiling_.batches));
        work.tail_instructions += fitted_["last_batch_share"] * batch;
    }

    const Setting& setting_;
    Fitted fitted_;
    const Split& split_;
    const Schedule& schedule_;
    const Tiling& tiling_;
    Traffic traffic_;
    Operations operations_;
    double access_;
};

} // namespace

u64 registers_of(const Setting& setting, const Schedule& schedule, const Tiling& tiling) {
    constexpr u64 base_registers = 20;
    const u64 factors = factors_of(setting.op);
    const u64 words = ceil_div(setting.element_bytes, 4);
    const u64 factor_words = ceil_div(tiling.depth * setting.element_bytes, 4) + (tiling.is_ragged() ? 1 : 0);
    const u64 edges = tiling.is_ragged() ? ceil_div(kernels::most_skewed_edges(schedule.width), schedule.lanes) : 0;
    // In a loop, the compiler keeps addresses and a second form of the elements beside them.
    const bool loops =
        schedule.finish == Finish::single_launch || (schedule.finish == Finish::none && tiling.batches > 1);
    // Down columns, each load needs an address too.
    const u64 addresses = schedule.pattern == Pattern::columns ? 1 + factors + std::min<u64>(factors, 1) : 0;
    const u64 each_vector = schedule.width * words + factors * factor_words + addresses;
    const u64 for_loop = loops ? std::min(each_vector * 3 / 4, 3 * (1 + factors)) : 0;
    const u64 held = tiling.unroll * (each_vector + for_loop) + edges * (1 + factors) * words;
    const u64 turns = schedule.pattern == Pattern::short_rows ? 1 : tiling.turns;
    return ceil_multiple(base_registers + (schedule.finish == Finish::single_launch ? 8 : 0) + turns * held +
                             tiling.rows * (setting.state.value_bytes / 4 + words),
                         8);
}

Work work_of(const Setting& setting, const Profile& profile, const Candidate& candidate, const Tiling& tiling) {
    Work work;
    if (tiling.blocks == 0) {
        return work;
    }
    const PassDescriber passes(setting, profile, candidate, tiling);
    const Finish finish = candidate.schedule.finish;
    work.add_merge({.finish = finish, .round_trips = 1}, profile);
    switch (finish) {
    case Finish::none:
    case Finish::single_launch:
        work.add_launch(passes.measuring_and_writing(), profile);
        break;
    case Finish::second_launch:
        work.add_launch(passes.measuring(), profile);
        work.add_launch(passes.writing(), profile);
        // The cost of a merging launch stands for the second one's start and its first trip.
        work.time_us += (Fitted(profile)["second_launch_share"] - 1) * profile.costs.second_launch_us -
                        profile.costs.launch_us - profile.costs.latency_us;
        break;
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
    return work_of(setting, profile, candidate, tiling);
}

} // namespace splitplan::normalisation
