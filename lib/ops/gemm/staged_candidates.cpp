// The search has two rounds. The first tries ways to cut the problem into blocks, each with the usual pipeline; the
// second tries the other pipelines on the best few of those.

#include "lib/ops/gemm/candidate_list.hpp"
#include "lib/ops/gemm/pipeline.hpp"
#include "lib/plan/sharing.hpp"

namespace splitplan::gemm {

namespace {

constexpr Pipeline usual_pipeline{usual_block_size, 40 << 10, 80 << 10};
constexpr Pipeline usual_group_pipeline{in_groups, 56 << 10, 200 << 10};
constexpr Pipeline usual_quad_pipeline{usual_block_size, 56 << 10, 100 << 10, true};
constexpr auto pipelines = std::to_array<Pipeline>({
    usual_pipeline,
    {256, 64 << 10, 64 << 10},
    {256, 20 << 10, 64 << 10},
    {256, 56 << 10, 140 << 10},
    {128, 20 << 10, 80 << 10},
    {512, 52 << 10, 100 << 10},
    usual_quad_pipeline,
    {128, 28 << 10, 80 << 10, true},
    usual_group_pipeline,
    {in_groups, 36 << 10, 200 << 10},
    {in_groups, 56 << 10, 200 << 10, false, true},
    {in_groups, 26 << 10, 120 << 10},
});
constexpr std::ptrdiff_t refined_cuts = 3;

/// Another pipeline seldom makes up for more than this.
constexpr double refined_slowdown = 1.1;

constexpr u64 largest_tile_m = 64;
constexpr u64 least_tile_m = 8;
constexpr u64 least_tile_n = 8;
constexpr u64 largest_tile_n = 128;

/// `wgmma` takes as long for one row of x as for 64, or else decodes more slowly. So it is a usual choice only from
/// this many.
constexpr u64 usual_group_tile_m = 17;

/// A second block for each compute unit pays only if one would have a chunk this long.
constexpr u64 long_chunk_bytes = 2048;

/// Rows of w are enough to share among the compute units if each gets this many for each row of x.
constexpr u64 plenty_columns = 2;

class StagedSearch {
public:
    explicit StagedSearch(CandidateList& list)
        : list_(list), setting_(list.setting), first_(std::ssize(list.listed)),
          may_group_(has_wgmma(setting_.device, setting_.problem.dtype) &&
                     setting_.piece_of(setting_.problem.k, {.matrix = MatrixUnit::wgmma}) != 0 &&
                     !setting_.constraints.batch_invariant && !setting_.constraints.block_size),
          may_use_quads_(setting_.problem.dtype == DType::f32 && has_async_copies(setting_.device) &&
                         !setting_.constraints.batch_invariant) {}

    void run() {
        // Smaller tiles read x and w more often, which pays only if they make the blocks that are lacking.
        u64 last_tile_m = 0;
        for (u64 most_m = may_group_ ? max_group_tile_m : largest_tile_m; most_m != 0; most_m /= 2) {
            const u64 tile_m = list_.tile_m_within(most_m);
            const u64 tiles_m = std::max<u64>(setting_.usual_bands(tile_m), 1);
            if (std::exchange(last_tile_m, tile_m) != tile_m) {
                add_tiles(tile_m, tiles_m);
            }
            const bool enough = setting_.problem.experts ? most_m <= least_band
                                                         : list_.n * tiles_m >= plenty_columns * tile_m * list_.units;
            if (!found_none() && most_m <= largest_tile_m && (most_m <= least_tile_m || enough)) {
                break;
            }
        }
        refine();
    }

private:
    [[nodiscard]] bool found_none() const { return std::ssize(list_.listed) == first_; }

    [[nodiscard]] bool usually_groups(u64 tile_m) const { return may_group_ && tile_m >= usual_group_tile_m; }

    [[nodiscard]] u64 widest_tile(u64 tile_m) const {
        return usually_groups(tile_m) || setting_.weights.is_quantised() ? 2 * largest_tile_n : largest_tile_n;
    }

    [[nodiscard]] bool suits_quads(u64 tile_m) const { return may_use_quads_ && tile_m > most_lane_rows; }

    [[nodiscard]] bool suits(const Pipeline& pipeline, u64 tile_m) const {
        if (pipeline.threads == in_groups) {
            return setting_.weights.is_quantised() ? usually_groups(tile_m) : may_group_ && !pipeline.many_groups;
        }
        return tile_m <= largest_tile_m && (!pipeline.quads || suits_quads(tile_m));
    }

    /// A thread that writes several outputs of a large tile can do so in one store, if the tile holds whole fours. A
    /// wide one takes whole sectors of y.
    [[nodiscard]] u64 even_tile_n(u64 tile_m, u64 tiles_n) const {
        const u64 tile_n = ceil_div(list_.n, tiles_n);
        const u64 unit = usually_groups(tile_m) && tile_n > 6 * sector_outputs ? sector_outputs : widest_state;
        return tile_m * tile_n > usual_block_size ? std::min(ceil_multiple(tile_n, unit), list_.n) : tile_n;
    }

    void add_tiles(u64 tile_m, u64 tiles_m) {
        const u64 n = list_.n;
        Schedule schedule{.tile_m = tile_m};
        tried_.clear();
        // Whole tiles, as many for each compute unit.
        for (const u64 halves : {1U, 2U, 4U, 8U}) {
            schedule.tile_n = even_tile_n(tile_m, std::max<u64>(list_.units * halves / 2 / tiles_m, 1));
            if (schedule.tile_n <= widest_tile(tile_m) &&
                (halves <= 2 ? schedule.tile_n >= least_tile_n || list_.listed.empty()
                             : 4 * schedule.tile_n >= 3 * tile_m)) {
                add_cut(list_.split_k(1), schedule);
            }
        }
        if (usually_groups(tile_m) && list_.may_choose_split()) {
            add_even_splits(tiles_m, schedule);
        }
        for (u64 most_n = least_tile_n; most_n <= largest_tile_n && most_n < 2 * std::max(n, least_tile_n);
             most_n *= 2) {
            schedule.tile_n = n >= 8 * most_n ? most_n : even_tile_n(tile_m, ceil_div(n, most_n));
            if (4 * most_n >= std::min(tile_m, n) && (most_n <= 32 * tile_m || found_none())) {
                add_splits(tiles_m * ceil_div(n, most_n), schedule);
            }
        }
    }

    /// Partials of tall tiles are dear, so these take few splits, and a width that leaves no compute unit idle.
    void add_even_splits(u64 tiles_m, Schedule schedule) {
        for (const u64 splits : {2U, 4U}) {
            schedule.tile_n = even_tile_n(schedule.tile_m, std::max<u64>(list_.units / splits / tiles_m, 1));
            if (schedule.tile_n <= largest_tile_n && 2 * schedule.tile_n > schedule.tile_m) {
                add_cut(list_.split_k(splits), schedule);
            }
        }
    }

    void add_splits(u64 tiles, Schedule schedule) {
        const u64 units = list_.units;
        if (!list_.may_choose_split() || tiles > units / 2 || found_none()) {
            add_cut(list_.split_k(1), schedule);
        }
        if (!list_.may_choose_split()) {
            return;
        }
        for (const u64 halves : {1U, 2U, 4U}) {
            if (halves == 4 && setting_.weights.bytes(setting_.problem.k) / ceil_div(units, tiles) < long_chunk_bytes) {
                continue;
            }
            if (const u64 splits = units * halves / 2 / tiles; splits > 1 || tiles <= units / 2) {
                add_cut(list_.split_k(splits), schedule);
            }
        }
        if (setting_.may_share() && tiles > units / 4 && tiles < 2 * units && units % tiles != 0) {
            schedule.sharing = Sharing::across_tiles;
            const u64 pitch = shared_pitch(setting_);
            if (const Split split = split_across_items(setting_.problem.k, tiles * pitch, units, setting_.k_tile);
                pitch % split.chunk != 0) { // Or else each tile is split by itself after all.
                add_cut(split, schedule);
            }
        }
    }

    void add_cut(const Split& split, Schedule schedule) {
        const std::array<u64, 3> cut{schedule.tile_n, split.chunk, static_cast<u64>(schedule.sharing)};
        if (std::ranges::find(tried_, cut) == tried_.end()) {
            tried_.push_back(cut);
            schedule.finish = list_.usual_finish(split, schedule);
            if (usually_groups(schedule.tile_m)) {
                list_.add(split, fitted(usual_group_pipeline, split, schedule));
            }
            if (!usually_groups(schedule.tile_m) ||
                (setting_.weights.is_quantised() && schedule.tile_m <= largest_tile_m)) {
                list_.add(split, fitted(usual_pipeline, split, schedule));
            }
            if (suits_quads(schedule.tile_m)) {
                list_.add(split, fitted(usual_quad_pipeline, split, schedule));
            }
        }
    }

    [[nodiscard]] Schedule fitted(const Pipeline& pipeline, const Split& split, Schedule schedule) const {
        const u64 blocks = schedule.sharing == Sharing::per_tile
                               ? saturating_multiply(list_.tiles_of(schedule), split.splits)
                               : list_.units;
        fit_pipeline(setting_, pipeline, split.end(0), ceil_div(blocks, list_.units), schedule);
        return schedule;
    }

    /// Copying and shifting many rows that start within cache lines is more than a small block can hide.
    [[nodiscard]] bool has_too_few_threads(const Schedule& schedule) const {
        return setting_.problem.k % setting_.k_tile != 0 && schedule.matrix != MatrixUnit::wgmma &&
               schedule.block_size < usual_block_size && 2 * (schedule.tile_m + schedule.tile_n) > schedule.block_size;
    }

    [[nodiscard]] bool is_listed(const Split& split, Schedule schedule) const {
        return std::any_of(list_.listed.begin() + first_, list_.listed.end(), [&](const Candidate& listed) {
            schedule.blocks = listed.schedule.blocks; // They follow from the rest.
            return listed.schedule == schedule && listed.split == split;
        });
    }

    void refine() {
        std::vector<Candidate>& listed = list_.listed;
        const std::ptrdiff_t end = std::min(first_ + refined_cuts, std::ssize(listed));
        std::ranges::partial_sort(listed.begin() + first_, listed.begin() + end, listed.end(), {}, &Candidate::time_us);
        for (std::ptrdiff_t at = first_; at < end; ++at) {
            Candidate cut = *(listed.begin() + at);
            cut.schedule.blocks = 0;
            if (cut.time_us > refined_slowdown * std::ranges::min(listed, {}, &Candidate::time_us).time_us) {
                return;
            }
            for (const Pipeline& pipeline : pipelines) {
                if (!suits(pipeline, cut.schedule.tile_m)) {
                    continue;
                }
                const Schedule schedule = fitted(pipeline, cut.split, cut.schedule);
                if (!has_too_few_threads(schedule) && !is_listed(cut.split, schedule)) {
                    list_.add(cut.split, schedule);
                }
            }
            if (cut.schedule.finish == Finish::single_launch && !setting_.constraints.finish) {
                Schedule schedule = cut.schedule;
                schedule.finish = Finish::second_launch;
                list_.add(cut.split, schedule);
            }
        }
    }

    CandidateList& list_;
    const Setting& setting_;
    std::ptrdiff_t first_; ///< Of this search's candidates in the list.
    bool may_group_;
    bool may_use_quads_;
    std::vector<std::array<u64, 3>> tried_; ///< For the tile_m in hand.
};

} // namespace

void add_staged_candidates(CandidateList& list) { StagedSearch(list).run(); }

} // namespace splitplan::gemm
