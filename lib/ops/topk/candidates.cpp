#include "lib/ops/topk/cost.hpp"
#include "lib/plan/candidate_list.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace splitplan::topk {

namespace {

class SelectionSearch : public CandidateListOf<Schedule> {
public:
    SelectionSearch(const Setting& setting, const Constraints& splitting, const Profile& profile)
        : CandidateListOf(setting.axis.size, splitting), setting_(setting), profile_(profile),
          length_(setting.axis.size), wave_(setting.device.wave_size) {}

    void add_all() {
        const Split fewest = split_near(1, 1);
        if (fewest.splits == 1) {
            add_whole_rows(fewest);
        }
        const bool worth_splitting = may_choose_split() && setting_.rows != 0 && length_ >= 4 * setting_.room;
        if (fewest.splits > 1 || worth_splitting) {
            add_groups(Pattern::rows, setting_.full_width);
            if (setting_.rows > 1 && setting_.full_width == 1) {
                add_groups(Pattern::columns, 1);
            }
        }
    }

private:
    /// Scores and lists it, if it can run.
    bool add(const Split& split, const Schedule& schedule) {
        const Tiling tiling = tile(setting_, split, schedule);
        if (!admits(tiling)) {
            return false;
        }
        Candidate candidate{split, schedule};
        candidate.time_us = work_of(setting_, profile_, candidate, tiling).time_us;
        listed.push_back(candidate);
        return true;
    }

    /// The powers of two from `least` to `most` that the device takes, or the size that was asked for.
    [[nodiscard]] std::vector<u64> block_sizes(u64 least, u64 most) const {
        if (setting_.constraints.block_size) {
            return {*setting_.constraints.block_size};
        }
        const u64 largest = std::min<u64>(std::bit_floor(setting_.device.max_block_size), 1024);
        std::vector<u64> sizes;
        for (u64 size = std::clamp(std::bit_ceil(least), wave_, largest); size <= std::clamp(most, wave_, largest);
             size *= 2) {
            sizes.push_back(size);
        }
        return sizes;
    }

    /// They suit a row that is just past a power of two.
    [[nodiscard]] std::vector<u64> with_halfway_sizes(std::vector<u64> sizes) const {
        for (std::size_t at = sizes.size(); at-- > 1;) {
            if (sizes[at] >= 4 * wave_) {
                sizes.push_back(sizes[at] / 4 * 3);
            }
        }
        return sizes;
    }

    void add_whole_rows(const Split& split) {
        for (const u64 block_size : block_sizes(wave_, 8 * wave_)) {
            add(split, {Method::network, Pattern::rows, block_size});
            add(split, {Method::network, Pattern::columns, block_size});
            add(split, {Method::tournament, Pattern::rows, block_size});
        }
        if (setting_.full_width == 1 && setting_.rows > 1) {
            for (const u64 block_size : block_sizes(2 * wave_, std::min<u64>(length_ / 16, 16) * wave_)) {
                add(split, {Method::network, Pattern::columns, block_size, block_size / wave_});
            }
        }
        add_radix({split}, {});
    }

    /// A block reads a key for each group and then k whole groups, which is least where the two are about equal.
    /// Where those groups are large, it reads the keys of their subgroups in between.
    void add_groups(Pattern pattern, u64 width) {
        const u64 middle = balanced_group(width);
        Schedule schedule{.pattern = pattern, .finish = Finish::second_launch};
        for (schedule.group = std::max(middle / 2, width); schedule.group <= 4 * middle; schedule.group *= 2) {
            if (schedule.group <= middle || length_ / schedule.group >= 2 * setting_.room) {
                add_radix(splits_for(pattern, schedule.group, width), schedule);
            }
        }
        constexpr u64 least_for_subgroups = 4096; // Vectors that a block would read without them.
        if (pattern == Pattern::columns ||
            (middle / width < wave_ && setting_.room * middle / width < least_for_subgroups)) {
            return;
        }
        const u64 parts = std::bit_floor(static_cast<u64>(std::cbrt(real(length_ / width / setting_.room))));
        for (u64 lanes = std::clamp<u64>(parts, 2, wave_); lanes <= std::min(2 * parts, wave_); lanes *= 2) {
            schedule.subgroup = lanes * width;
            const u64 least = balanced_group(schedule.subgroup);
            for (schedule.group = least; schedule.group <= 2 * least; schedule.group *= 2) {
                add_radix(splits_for(pattern, schedule.group, width), schedule);
            }
        }
    }

    /// For groups whose parts have `part` elements.
    [[nodiscard]] u64 balanced_group(u64 part) const {
        constexpr u64 largest = u64{1} << 18;
        const auto balanced = static_cast<u64>(std::sqrt(real(length_) * real(part) / real(setting_.room)));
        return std::clamp(std::bit_floor(balanced), part, largest);
    }

    /// Chunks that give a thread of the first launch a few loads, or fewer where that leaves compute units idle.
    [[nodiscard]] std::vector<Split> splits_for(Pattern pattern, u64 group, u64 width) const {
        const u64 threads = setting_.scanning_threads();
        const u64 row_threads =
            pattern == Pattern::rows ? threads : std::max<u64>(threads / std::bit_ceil(setting_.rows), 1);
        const u64 least =
            pattern == Pattern::rows ? std::max(threads * width, threads / wave_ * group) : row_threads * group;
        const u64 filling =
            saturating_multiply(length_, setting_.rows) / (threads / row_threads) / profile_.device.compute_units;
        const u64 most = std::max(std::bit_ceil(std::min(8 * row_threads * std::max<u64>(width, 4), filling)), least);
        std::vector<Split> splits;
        for (u64 chunk = most; chunk >= std::max(least, most / 4); chunk /= 2) {
            const Split split = split_near(std::max<u64>(ceil_div(length_, chunk), 2), group);
            if (split.splits > 1 && std::ranges::count(splits, split) == 0) {
                splits.push_back(split);
            }
        }
        return splits;
    }

    void add_radix(const std::vector<Split>& splits, Schedule schedule) {
        const u64 width = schedule.pattern == Pattern::rows ? setting_.full_width : 1;
        const u64 groups = schedule.group == 0 ? 0 : length_ / schedule.group;
        const u64 elements = schedule.group == 0
                                 ? length_
                                 : setting_.room * (schedule.subgroup == 0 ? schedule.group : schedule.subgroup);
        for (const bool by_vectors : {false, true}) {
            constexpr u64 most_thread_items = 32;
            if (by_vectors && (width == 1 || 2 * elements < 3 * setting_.room * width)) {
                continue;
            }
            schedule.by_vectors = by_vectors;
            const u64 items =
                std::max(groups, by_vectors ? std::max(elements / width, setting_.room * width) : elements);
            for (const u64 block_size :
                 with_halfway_sizes(block_sizes(items / most_thread_items / 2 + 1, std::bit_ceil(items) / 2))) {
                schedule.block_size = block_size;
                for (const Split& split : splits) {
                    add_slices(split, schedule);
                }
            }
        }
    }

    /// Slices use compute units that would be idle, and their lists are shorter. A bitonic sort's leave some of it
    /// spare.
    void add_slices(const Split& split, Schedule schedule) {
        constexpr u64 least_slice = 128;
        const u64 k = setting_.k;
        bool whole_fits = add(split, schedule);
        if (2 * k > wave_) {
            whole_fits = add(split, with_sort(schedule, Sort::bitonic, 1)) || whole_fits;
        }
        for (u64 slices = 2; slices * least_slice <= k; slices *= 2) {
            if (setting_.rows * slices <= profile_.device.compute_units / 2 || (!whole_fits && slices <= 4)) {
                add(split, with_sort(schedule, Sort::merge, slices));
                add(split, with_sort(schedule, Sort::bitonic, ceil_div(k, std::bit_ceil(k / slices) * 7 / 8)));
            }
        }
    }

    static Schedule with_sort(Schedule schedule, Sort sort, u64 slices) {
        schedule.sort = sort;
        schedule.slices = slices;
        return schedule;
    }

    const Setting& setting_;
    const Profile& profile_;
    u64 length_;
    u64 wave_;
};

} // namespace

std::vector<Candidate> candidates(const Problem& problem, const Constraints& constraints, const Profile& profile) {
    const Setting setting(problem, constraints, profile.device);
    const Constraints splitting = with_factor_defaults(problem, constraints);
    SelectionSearch search(setting, splitting, profile);
    search.add_all();
    return std::move(search).take();
}

} // namespace splitplan::topk
