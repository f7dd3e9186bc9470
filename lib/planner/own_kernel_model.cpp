#include "lib/planner/own_kernel_model.hpp"
#include "lib/planner/operations.hpp"

#include "kernels/core/partials.hpp"
#include "lib/ops/operation_type.hpp"
#include "lib/plan/partials.hpp"
#include "splitplan/plan/planning.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace splitplan {

namespace {

/// Every count up to this is tried, and then those that give each compute unit a whole number of blocks.
constexpr u64 dense_splits = 32;
constexpr u64 most_turns = 4;

/// The model was not fitted to the user's kernel, so a smaller gain than this does not pay for more splits.
constexpr double least_gain = 0.03;

// What is assumed of a kernel that splitplan cannot see: it loads 16 bytes at a time, does one operation on each 4 of
// them for each output that needs them, and merges as splitplan does.
constexpr double instructions_per_load = 8;
constexpr double operations_per_load = 4;
constexpr u64 most_merge_lanes = 256;

/// Where so many outputs need each element, a kernel uses the matrix unit, whose arithmetic the loads hide.
constexpr u64 matrix_unit_reuse = 8;

/// The last-level cache's bandwidth over that of memory.
constexpr double cache_speedup = 2;

Tiles tiles_for(const Problem& problem) { return problem.operation.type().tiles(problem.operation).value_or(Tiles{}); }

u64 product_of(std::span<const u64> sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), u64{1}, saturating_multiply);
}

/// The axis of outputs along which they need the same elements of the largest input, if they do along any.
std::optional<std::size_t> sharing_axis(const Tiles& tiles) {
    if (tiles.outputs.size() == 2) {
        return tiles.outputs[0] <= tiles.outputs[1] ? 0 : 1;
    }
    return tiles.bytes_each == 0 && !tiles.outputs.empty() ? std::optional<std::size_t>(0) : std::nullopt;
}

} // namespace

std::vector<u64> tile_of_grid(const Problem& problem, const Dim3& grid) {
    const Tiles tiles = tiles_for(problem);
    std::vector<u64> tile = tiles.outputs;
    const auto cut = [](u64& size, u64 parts) { size = std::max<u64>(ceil_div(size, std::max<u64>(parts, 1)), 1); };
    const u64 parts = volume(grid) / std::max<u64>(tiles.batches, 1);
    if (tile.size() == 2) {
        const std::size_t shorter = sharing_axis(tiles).value_or(0);
        const u64 longest = std::clamp<u64>(tile[1 - shorter], 1, std::ranges::max(grid));
        cut(tile[1 - shorter], longest);
        cut(tile[shorter], parts / longest);
    } else if (!tile.empty()) {
        cut(tile.front(), parts);
    }
    return tile;
}

OwnKernelModel::OwnKernelModel(const Problem& problem, KernelFigures figures)
    : problem_(problem), figures_(std::move(figures)), tiles_(tiles_for(problem)),
      outputs_(saturating_multiply(tiles_.batches, product_of(tiles_.outputs))), bytes_(real(bytes_moved(problem))) {
    for (std::size_t axis = 0; axis < tiles_.outputs.size(); ++axis) {
        figures_.tile[axis] = std::clamp<u64>(tiles_.outputs[axis], 1, figures_.tile[axis]);
    }
    if (const auto axis = sharing_axis(tiles_)) {
        reuse_ = figures_.tile[*axis];
        readers_ = std::max<u64>(ceil_div(tiles_.outputs[*axis], reuse_), 1);
    }
}

u64 OwnKernelModel::workspace_bytes(const Split& split) const {
    return split.splits == 1 ? 0
                             : saturating_multiply(saturating_multiply(outputs_, split.splits), tiles_.partial_bytes);
}

// What a block reads at one position of the axis. It takes several batches in turn if the grid has too few blocks.
double OwnKernelModel::position_bytes() const {
    const double last = figures_.tile.empty() ? 0 : real(figures_.tile.back());
    const double sides =
        std::accumulate(figures_.tile.begin(), figures_.tile.end(), last * (tiles_.last_side_share - 1));
    const u64 batches = std::max<u64>(ceil_div(tiles_.batches, std::max<u64>(figures_.tiles, 1)), 1);
    return real(batches) * (real(tiles_.shared_bytes) + sides * real(tiles_.bytes_each));
}

// In bytes of memory that take as long. Every reader goes to the cache. A product's readers lie far apart in the grid,
// so those that do not run at once go to memory again, unless the cache holds everything.
double OwnKernelModel::read_bytes(const Profile& profile, const Split& split) const {
    const double turns = real(blocks_with_work(split)) / real(figures_.blocks_per_cu * profile.device.compute_units);
    const bool evicts = tiles_.outputs.size() == 2 && bytes_ > real(profile.cache_bytes);
    return bytes_ * std::max(evicts ? std::clamp(turns, 1.0, real(readers_)) : 1, real(readers_) / cache_speedup);
}

// The lanes that share a step each hold a part of a sum, and add them up with a shuffle and an addition for each
// halving.
double OwnKernelModel::fold_instructions(const Device& device) const {
    const u64 lanes = std::clamp<u64>(figures_.step * tiles_.bytes_each / vector_bytes, 1, device.wave_size);
    const u64 sums = ceil_div(saturating_multiply(product_of(figures_.tile), lanes), figures_.threads);
    return 2 * real(sums) * real(std::bit_width(lanes - 1));
}

// A block whose chunk lies past its sequence's end leaves at once.
u64 OwnKernelModel::blocks_with_work(const Split& split) const {
    if (tiles_.lengths.empty() || split.chunk == 0) {
        return saturating_multiply(figures_.tiles, split.splits);
    }
    u64 chunks = 0;
    for (const u64 length : tiles_.lengths) {
        chunks += std::max<u64>(ceil_div(length, split.chunk), 1);
    }
    return figures_.tiles / tiles_.lengths.size() * chunks;
}

MergeWork OwnKernelModel::merge_work(const Split& split) const {
    const Finish finish = finish_for(split.splits > 1 && figures_.tiles != 0, problem_.constraints);
    if (finish == Finish::none) {
        return {};
    }
    const u64 lanes = std::min(std::bit_ceil(ceil_div(split.splits, 2)), most_merge_lanes);
    const double bytes = real(workspace_bytes(split));
    return {.finish = finish,
            .round_trips = real(ceil_div(split.splits, lanes * kernels::partials_in_flight(tiles_.partial_bytes))),
            .block_bytes = finish == Finish::single_launch ? bytes / real(figures_.tiles) : 0,
            .total_bytes = bytes,
            .tail_steps = real(std::countr_zero(lanes))};
}

Workload OwnKernelModel::main_work(const Profile& profile, const Split& split) const {
    const u64 positions = split.end(0);
    const double steps = real(std::max<u64>(ceil_div(positions, figures_.step), 1));
    const double step_bytes = real(std::min(figures_.step, positions)) * position_bytes();
    const double loads = steps * std::max(step_bytes / real(vector_bytes * figures_.threads), 1.0);
    const bool on_lanes = reuse_ < matrix_unit_reuse;
    const double fold = on_lanes ? fold_instructions(profile.device) : 0;
    return {.blocks = blocks_with_work(split),
            .threads = ceil_multiple(figures_.threads, profile.device.wave_size),
            .read_bytes = read_bytes(profile, split),
            .block_bytes = real(positions) * position_bytes(),
            .round_trips = steps,
            .instructions =
                loads * (instructions_per_load + (on_lanes ? operations_per_load * real(reuse_) : 0)) + fold,
            .tail_instructions = fold,
            .tail_steps = real(std::bit_width(figures_.threads - 1)),
            .blocks_per_cu = figures_.blocks_per_cu};
}

// A user's merge either waits for the main launch to end, where splitplan's may start early, or needs its outputs or
// counters cleared first.
Work OwnKernelModel::work(const Profile& profile, const Split& split) const {
    Work work;
    work.add_launch(main_work(profile, split), profile);
    work.add_merge(merge_work(split), profile);
    const u64 launches = figures_.other_launches.value_or(work.merge.finish == Finish::none ? 0 : 1);
    const bool one_is_priced = work.merge.finish == Finish::second_launch && !profile.device.early_launch;
    work.time_us += real(launches - (one_is_priced ? 1 : 0)) * profile.costs.launch_us;
    return work;
}

std::vector<Candidate> OwnKernelModel::ranked_splits(const Profile& profile) const {
    const SplitRule rule = split_rule_of(problem_);
    std::vector<u64> counts(dense_splits);
    std::iota(counts.begin(), counts.end(), 1);
    for (u64 each = 1; each <= most_turns * figures_.blocks_per_cu && figures_.tiles != 0; ++each) {
        counts.push_back(each * profile.device.compute_units / figures_.tiles);
    }
    std::ranges::sort(counts);

    std::vector<Candidate> listed;
    for (const u64 count : counts) {
        const Split split = rule.near(count, figures_.step);
        // The first is kept in any case, so that lowering it names what is wrong.
        if (listed.empty() ||
            (split != listed.back().split && fits_workspace(workspace_bytes(split), problem_.constraints))) {
            listed.push_back({split, {}, work(profile, split).time_us});
        }
    }
    std::ranges::stable_sort(listed, {}, &Candidate::time_us);
    return listed;
}

Problem in_whole_steps(Problem problem, u64 step) {
    Constraints& constraints = problem.constraints;
    const u64 asked = constraints.align.value_or(1);
    const u64 align = checked_multiply(asked, step / std::gcd(asked, step), "align");
    constraints.align = align;
    if (constraints.policy == Policy::automatic && constraints.splits > u64{1} && !constraints.chunk) {
        const u64 steps = std::max<u64>(ceil_div(length_to_split(problem).value_or(0), align), 1);
        if (ceil_div(steps, ceil_div(steps, constraints.splits.value_or(1))) != constraints.splits) {
            constraints.policy = Policy::padded;
        }
    }
    return problem;
}

Candidate choose_split(std::span<const Candidate> ranked) {
    std::vector listed(ranked.begin(), ranked.end());
    std::erase_if(listed, [limit = listed.front().time_us * (1 + least_gain)](const Candidate& each) {
        return each.time_us > limit;
    });
    return std::ranges::min(listed, {}, [](const Candidate& each) { return each.split.splits; });
}

} // namespace splitplan
