#include "lib/planner/stated_kernel.hpp"

#include "lib/ops/operation_type.hpp"
#include "lib/plan/partials.hpp"
#include "lib/planner/candidate_work.hpp"
#include "lib/planner/own_kernel_model.hpp"
#include "splitplan/plan/planning.hpp"

#include <algorithm>

namespace splitplan {

namespace {

constexpr u64 max_tile_size = u64{1} << 30;

/// As it is written, it repeats the problem's figures too.
struct StatedSchedule {
    Finish finish = Finish::none;

    bool operator==(const StatedSchedule&) const = default;
};

StatedSchedule schedule_for(const Problem& problem, const Split& split) {
    return {finish_for(split.splits > 1, problem.constraints)};
}

Tiles tiles_of(const Problem& problem) {
    std::optional<Tiles> tiles = problem.operation.type().tiles(problem.operation);
    if (!tiles) {
        refuse("{0}: this operation splits no axis; leave {0} out",
               problem.constraints.tile.empty() ? "blocks_per_cu" : "tile");
    }
    return std::move(*tiles);
}

void check_figures(const Constraints& constraints, const Tiles& tiles) {
    const std::vector<u64>& tile = constraints.tile;
    if (tile.size() > tiles.outputs.size() + 1) {
        refuse("tile: {} sizes are too many; give {}, or the last alone", tile.size(), tiles.form);
    }
    if (std::ranges::any_of(tile, [](u64 size) { return size == 0 || size > max_tile_size; })) {
        refuse("tile: a size is out of range; give 1 to 2^30 for each of {}", tiles.form);
    }
    if (constraints.blocks_per_cu == u64{0}) {
        refuse("blocks_per_cu: 0 is not allowed; give 1 or more, or leave it out");
    }
    if (constraints.batch_invariant) {
        refuse("batch_invariant: the order of arithmetic is up to your kernel; leave it out, and give chunk");
    }
    if (constraints.policy == Policy::flash_attention) {
        refuse("policy: 'flash-attention' has a tile and an occupancy of its own; leave out tile and blocks_per_cu");
    }
}

/// Figures that were left out are those of splitplan's kernel, as far as a compute unit has room for them.
Problem with_all_figures(Problem problem, const Profile& profile) {
    Constraints& constraints = problem.constraints;
    const Tiles tiles = tiles_of(problem);
    check_figures(constraints, tiles);
    const u64 wave = profile.device.wave_size;
    const u64 least_threads = ceil_multiple(constraints.block_size.value_or(wave), wave);
    const u64 room = std::min(profile.unit_blocks, std::max<u64>(profile.unit_threads / least_threads, 1));
    if (constraints.blocks_per_cu > room) {
        refuse("blocks_per_cu: a compute unit of {} holds at most {} blocks of {} threads; give that or fewer",
               profile.device.name, room, least_threads);
    }
    std::vector<u64>& tile = constraints.tile;
    if (tile.size() > tiles.outputs.size() && constraints.blocks_per_cu && constraints.block_size) {
        return problem;
    }

    const Plan ours = make_plan({.operation = problem.operation}, profile);
    const Workload work = work_of(ours.problem, profile, {ours.split, ours.schedule}).main;
    std::vector<u64> whole = ours.problem.operation.type().tile(ours);
    std::ranges::copy(tile, tile.size() == 1 ? whole.end() - 1 : whole.begin());
    std::ranges::replace(whole, u64{0}, u64{1});
    tile = std::move(whole);
    const u64 threads_room = profile.unit_threads / constraints.blocks_per_cu.value_or(1) / wave * wave;
    constraints.block_size = constraints.block_size.value_or(std::max(std::min(work.threads, threads_room), wave));
    constraints.blocks_per_cu =
        constraints.blocks_per_cu.value_or(work.blocks == 0 ? 1 : std::min(resident_blocks(work, profile), room));
    return problem;
}

KernelFigures stated_figures(const Problem& problem) {
    const Constraints& stated = problem.constraints;
    const Tiles tiles = tiles_of(problem);
    check_figures(stated, tiles);
    if (stated.tile.size() <= tiles.outputs.size() || !stated.blocks_per_cu || !stated.block_size) {
        refuse("tile: a plan for your own kernel states all of tile, blocks_per_cu and block_size; plan again");
    }
    KernelFigures figures{tiles.batches,
                          {stated.tile.begin(), stated.tile.end() - 1},
                          stated.tile.back(),
                          *stated.block_size,
                          *stated.blocks_per_cu};
    for (std::size_t axis = 0; axis < tiles.outputs.size(); ++axis) {
        figures.tiles = saturating_multiply(figures.tiles, ceil_div(tiles.outputs[axis], stated.tile[axis]));
    }
    return figures;
}

template <class Value>
void require_repeated(std::string_view key, const Value& written, const std::optional<Value>& needed) {
    if (written != needed) {
        refuse("schedule.{}: it does not follow from the plan's problem and split; plan again with constraints "
               "instead of editing",
               key);
    }
}

class StatedKernel final : public KernelFamily {
public:
    [[nodiscard]] bool has_source() const override { return false; }

    [[nodiscard]] Problem settled(Problem problem, const Profile& profile) const override {
        problem = with_all_figures(std::move(problem), profile);
        // The model's own splits are whole steps anyway, so only one that needs padding changes the problem.
        const Constraints& constraints = problem.constraints;
        if (constraints.policy != Policy::automatic || !constraints.splits || constraints.chunk) {
            return problem;
        }
        const Problem stepped = in_whole_steps(problem, step(problem));
        return stepped.constraints.policy == Policy::padded ? stepped : problem;
    }

    [[nodiscard]] std::vector<Candidate> listed(const Problem& problem, const Profile& profile) const override {
        std::vector<Candidate> ranked = OwnKernelModel(problem, stated_figures(problem)).ranked_splits(profile);
        for (Candidate& each : ranked) {
            each.schedule = schedule_for(problem, each.split);
        }
        return ranked;
    }

    [[nodiscard]] Candidate chosen(const Problem& problem, const Profile& profile) const override {
        return choose_split(listed(problem, profile));
    }

    [[nodiscard]] Work work(const Problem& problem, const Profile& profile, const Candidate& candidate) const override {
        return OwnKernelModel(problem, stated_figures(problem)).work(profile, candidate.split);
    }

    [[nodiscard]] Lowered lowered(const Plan& plan) const override {
        const KernelFigures figures = stated_figures(plan.problem);
        const OwnKernelModel model(plan.problem, figures);
        require_repeated<Schedule>("finish", plan.schedule, schedule_for(plan.problem, plan.split));
        const u64 bytes = model.workspace_bytes(plan.split);
        if (!fits_workspace(bytes, plan.problem.constraints)) {
            refuse_workspace(bytes);
        }
        if (figures.tiles == 0) {
            return {};
        }
        const u64 blocks = saturating_multiply(figures.tiles, plan.split.splits);
        Lowered lowered{
            .launches = {{.kernel = {.name = "your_kernel"},
                          .grid = fit_grid(plan.device, blocks, figures.threads).value_or(Dim3{blocks, 1, 1}),
                          .block = {figures.threads, 1, 1}}}};
        if (bytes != 0) {
            lowered.workspace.regions.push_back({"partials", 0, bytes, false,
                                                 fmt::format("[{} outputs][{} splits] of {} bytes", model.outputs(),
                                                             plan.split.splits, tiles_of(plan.problem).partial_bytes)});
        }
        return lowered;
    }

    [[nodiscard]] u64 step(const Problem& problem) const override {
        const std::vector<u64>& tile = problem.constraints.tile;
        return tile.empty() ? 1 : std::max<u64>(tile.back(), 1);
    }

    [[nodiscard]] Schedule read_schedule(const Problem& problem, const Keys& keys) const override {
        const Constraints& stated = problem.constraints;
        keys.allow_only(name_list<"tile", "blocks_per_cu", "block_size", "finish">);
        require_repeated("tile", keys.need("tile", &Keys::sizes), std::optional(stated.tile));
        require_repeated("blocks_per_cu", keys.need("blocks_per_cu", &Keys::size), stated.blocks_per_cu);
        require_repeated("block_size", keys.need("block_size", &Keys::size), stated.block_size);
        return StatedSchedule{keys.need("finish", &Keys::choice<Finish>)};
    }

    [[nodiscard]] Properties write_schedule(const Problem& problem, const Schedule& schedule) const override {
        const Constraints& stated = problem.constraints;
        return {{"tile", stated.tile},
                {"blocks_per_cu", stated.blocks_per_cu},
                {"block_size", stated.block_size},
                {"finish", schedule.as<StatedSchedule>().finish}};
    }
};

} // namespace

const KernelFamily& stated_kernel() {
    static const StatedKernel kernel;
    return kernel;
}

} // namespace splitplan
