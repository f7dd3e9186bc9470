// The search has two rounds. The first tries ways to cut the problem into blocks, each with the usual pipeline; the
// second tries the other pipelines on the best few of those.

#include "splitplan/plan/gemm/cost.hpp"
#include "splitplan/plan/gemm/pipeline.hpp"

namespace splitplan::gemm {

namespace {

constexpr Pipeline usual_pipeline{usual_block_size, 40 << 10, 80 << 10};
constexpr auto other_pipelines = std::to_array<Pipeline>({
    {256, 64 << 10, 64 << 10},
    {256, 20 << 10, 64 << 10},
    {256, 56 << 10, 140 << 10},
    {128, 20 << 10, 80 << 10},
    {512, 52 << 10, 100 << 10},
});
constexpr std::size_t refined_cuts = 4;

constexpr u64 largest_tile_m = 64;
constexpr u64 least_tile_m = 4;
constexpr u64 largest_tile_n = 128;

/// Rows of w are enough to share among the compute units if each gets this many for each row of x.
constexpr u64 plenty_columns = 2;

/// A batch-invariant plan has this chunk whatever m and n, unless the constraints give another.
constexpr u64 invariant_chunk = 4096;

class CandidateList {
public:
    CandidateList(const Problem& problem, const Constraints& constraints, const Profile& profile)
        : setting_(problem, constraints, profile.device), profile_(profile), rule_(problem.k, constraints),
          units_(profile.device.compute_units), m_(std::max<u64>(problem.m, 1)), n_(std::max<u64>(problem.n, 1)),
          dictated_(dictated_split()) {}

    std::vector<Candidate> list() && {
        listed_.reserve(64);
        // Smaller tiles read x and w more often, which pays only if they make the blocks that are lacking.
        for (u64 most_m = largest_tile_m; most_m != 0; most_m /= 2) {
            const u64 tiles_m = ceil_div(m_, most_m);
            const u64 tile_m = ceil_div(m_, tiles_m);
            if (most_m == largest_tile_m || tiles_m != ceil_div(m_, 2 * most_m)) {
                add_tiles(tile_m, tiles_m);
            }
            if (!listed_.empty() && (most_m <= least_tile_m || n_ * tiles_m >= plenty_columns * tile_m * units_)) {
                break;
            }
        }
        if (listed_.empty()) {
            refuse("{}", last_refusal_);
        }
        refine();
        return std::move(listed_);
    }

private:
    [[nodiscard]] std::optional<Split> dictated_split() const {
        const Constraints& constraints = setting_.constraints;
        if (rule_.fixes_count()) {
            return rule_.near(1, setting_.granule);
        }
        if (!constraints.batch_invariant) {
            return std::nullopt;
        }
        const u64 chunk = constraints.max_workspace ? setting_.problem.k : invariant_chunk; // Partials grow with m.
        return rule_.near(ceil_div(setting_.problem.k, std::max<u64>(chunk, 1)), setting_.granule);
    }

    /// A thread that writes several outputs of a large tile can do so in one store, if the tile holds whole fours.
    [[nodiscard]] u64 even_tile_n(u64 tile_m, u64 tiles_n) const {
        const u64 tile_n = ceil_div(n_, tiles_n);
        return tile_m * tile_n > usual_pipeline.threads ? std::min(ceil_multiple(tile_n, widest_state), n_) : tile_n;
    }

    void add_tiles(u64 tile_m, u64 tiles_m) {
        Schedule schedule{.matrix = matrix_unit_of(profile_.device, setting_.problem.dtype), .tile_m = tile_m};
        tried_.clear();
        // Whole tiles, as many for each compute unit.
        for (const u64 halves : {1U, 2U, 4U, 8U}) {
            schedule.tile_n = even_tile_n(tile_m, std::max<u64>(units_ * halves / 2 / tiles_m, 1));
            if (schedule.tile_n <= largest_tile_n && (halves <= 2 || schedule.tile_n >= tile_m)) {
                add_cut(dictated_.value_or(rule_.near(1, setting_.granule)), schedule);
            }
        }
        for (u64 most_n = 8; most_n <= largest_tile_n && most_n < 2 * std::max<u64>(n_, 8); most_n *= 2) {
            schedule.tile_n = n_ >= 8 * most_n ? most_n : even_tile_n(tile_m, ceil_div(n_, most_n));
            if (4 * most_n >= std::min(tile_m, n_) && (most_n <= 32 * tile_m || listed_.empty())) {
                add_splits(tiles_m * ceil_div(n_, most_n), schedule);
            }
        }
    }

    void add_splits(u64 tiles, Schedule schedule) {
        if (dictated_ || tiles > units_ / 2 || listed_.empty()) {
            add_cut(dictated_.value_or(rule_.near(1, setting_.granule)), schedule);
        }
        if (dictated_) {
            return;
        }
        for (const u64 halves : {1U, 2U, 4U}) {
            if (const u64 splits = units_ * halves / 2 / tiles; splits > 1 || tiles <= units_ / 2) {
                add_cut(rule_.near(splits, setting_.granule), schedule);
            }
        }
        const u64 length = setting_.problem.k;
        if (setting_.may_share() && tiles > units_ / 4 && tiles < 2 * units_ && units_ % tiles != 0) {
            const u64 chunk = ceil_multiple(ceil_div(tiles * shared_pitch(setting_), units_), setting_.granule);
            schedule.sharing = Sharing::across_tiles;
            add_cut({length, std::max<u64>(ceil_div(length, chunk), 1), chunk, length}, schedule);
        }
    }

    void add_cut(const Split& split, Schedule schedule) {
        const std::array<u64, 3> cut{schedule.tile_n, split.chunk, static_cast<u64>(schedule.sharing)};
        if (std::ranges::find(tried_, cut) != tried_.end()) {
            return;
        }
        tried_.push_back(cut);
        const Constraints& constraints = setting_.constraints;
        const bool whole =
            schedule.sharing == Sharing::per_tile ? split.splits == 1 : split.chunk % shared_pitch(setting_) == 0;
        // One block merges a whole tile, so a large tile needs the second launch.
        const bool small = schedule.tile_m * schedule.tile_n <= 2 * usual_pipeline.threads && split.splits <= 32;
        const Finish usual = profile_.single_launch_finish && small && !constraints.batch_invariant
                                 ? Finish::single_launch
                                 : Finish::second_launch;
        schedule.finish = whole ? Finish::none : constraints.finish.value_or(usual);
        add(split, fitted(usual_pipeline, split, schedule));
    }

    [[nodiscard]] Schedule fitted(const Pipeline& pipeline, const Split& split, Schedule schedule) const {
        const u64 tiles = ceil_div(m_, schedule.tile_m) * ceil_div(n_, schedule.tile_n);
        const u64 blocks = schedule.sharing == Sharing::per_tile ? saturating_multiply(tiles, split.splits) : units_;
        fit_pipeline(setting_, pipeline, split.end(0), ceil_div(blocks, units_), schedule);
        return schedule;
    }

    /// Copying and shifting many rows that start within cache lines is more than a small block can hide.
    [[nodiscard]] bool has_too_few_threads(const Schedule& schedule) const {
        return setting_.problem.k % setting_.granule != 0 && schedule.block_size < usual_block_size &&
               2 * (schedule.tile_m + schedule.tile_n) > schedule.block_size;
    }

    void refine() {
        const std::size_t count = std::min(refined_cuts, listed_.size());
        std::ranges::partial_sort(listed_, listed_.begin() + static_cast<std::ptrdiff_t>(count), {},
                                  &Candidate::time_us);
        for (std::size_t at = 0; at < count; ++at) {
            const Candidate cut = listed_[at];
            const auto first = static_cast<std::ptrdiff_t>(listed_.size());
            for (const Pipeline& pipeline : other_pipelines) {
                const Schedule schedule = fitted(pipeline, cut.split, cut.schedule);
                if (schedule != cut.schedule && !has_too_few_threads(schedule) &&
                    std::ranges::find(listed_.begin() + first, listed_.end(), schedule, &Candidate::schedule) ==
                        listed_.end()) {
                    add(cut.split, schedule);
                }
            }
            if (cut.schedule.finish == Finish::single_launch && !setting_.constraints.finish) {
                Schedule schedule = cut.schedule;
                schedule.finish = Finish::second_launch;
                add(cut.split, schedule);
            }
        }
    }

    void add(const Split& split, const Schedule& schedule) {
        const Tiling tiling = tile(setting_, split, schedule);
        if (tiling.refusal.empty()) {
            listed_.push_back({split, schedule, time_us(setting_, schedule, tiling, profile_)});
        } else {
            last_refusal_ = tiling.refusal;
        }
    }

    Setting setting_;
    const Profile& profile_;
    SplitRule rule_;
    u64 units_;
    u64 m_, n_; ///< At least 1.
    std::optional<Split> dictated_;
    std::vector<std::array<u64, 3>> tried_; ///< For the tile_m in hand.
    std::vector<Candidate> listed_;
    std::string_view last_refusal_;
};

} // namespace

std::vector<Candidate> candidates(const Problem& problem, const Constraints& constraints, const Profile& profile) {
    return CandidateList(problem, constraints, profile).list();
}

} // namespace splitplan::gemm
