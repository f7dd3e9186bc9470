#include "lib/ops/reduce/kernel_axes.hpp"
#include "lib/ops/topk/tiling.hpp"
#include "lib/plan/lowering.hpp"

#include <bit>

namespace splitplan::topk {

namespace {

struct SelectionLowering {
    const Problem& problem;
    const Setting& setting;
    const Split& split;
    const Schedule& schedule;
    const Tiling& tiling;

    [[nodiscard]] Launch main_launch() const { return split.splits == 1 ? merge_launch() : scanning_launch(); }

    /// The launch that selects.
    [[nodiscard]] Launch merge_launch() const {
        constexpr auto kernels = std::to_array<std::pair<std::string_view, std::string_view>>({
            {"topk/select_by_network.hpp", "SelectByNetwork"},
            {"topk/select_by_tournament.hpp", "SelectByTournament"},
            {"topk/select_by_radix.hpp", "SelectByRadix"},
        });
        const auto [header, name] = kernels.at(static_cast<std::size_t>(schedule.method));
        Launch launch = launch_named(header, name, tiling.blocks, schedule.block_size);
        launch.shared_bytes = tiling.shared_bytes;
        Kernel& kernel = launch.kernel;
        kernel.define("k", setting.k);
        if (schedule.method == Method::network) {
            kernel.define("run", std::bit_ceil(setting.k));
            kernel.define("lanes", schedule.lanes);
            kernel.define_flag("staged", schedule.pattern == Pattern::rows);
            kernel.define_flag("dense", setting.axis.input_stride == 1 && setting.kept.size() == 1 &&
                                            setting.kept.front().input_stride == split.length);
        } else if (schedule.method == Method::radix) {
            define_groups(kernel);
            kernel.define_flag("by_vectors", schedule.by_vectors);
            kernel.define("slices", schedule.slices);
            kernel.define_flag("bitonic", schedule.sort == Sort::bitonic);
        }
        return launch;
    }

    [[nodiscard]] Workspace workspace() const {
        const std::string subgroups =
            schedule.subgroup == 0 ? "" : fmt::format(", then {} subgroups", tiling.row_maxima - tiling.most_groups);
        return tiling.workspace(schedule.finish,
                                fmt::format("[{} rows][{} groups{}] of u{}, the key of the best element of each",
                                            setting.rows, tiling.most_groups, subgroups, 8 * setting.element_bytes));
    }

    [[nodiscard]] Launch scanning_launch() const {
        const bool along = schedule.pattern == Pattern::rows;
        Launch launch = launch_named("topk/group_maxima.hpp", along ? "GroupMaximaAlong" : "GroupMaximaAcross",
                                     tiling.scan.blocks, setting.scanning_threads());
        Kernel& kernel = launch.kernel;
        define_groups(kernel);
        kernel.define_index("splits", split.splits);
        kernel.define_index("chunk", split.end(0));
        kernel.define_index("tiles", tiling.scan.tiles);
        kernel.define("side", tiling.scan.side);
        kernel.define("unroll", tiling.scan.unroll);
        return launch;
    }

    void define_groups(Kernel& kernel) const {
        kernel.define("width", tiling.width);
        kernel.define("group", schedule.group);
        kernel.define("subgroup", schedule.subgroup);
        kernel.define_index("most_groups", tiling.most_groups);
        kernel.define_index("row_maxima", tiling.row_maxima);
    }

    [[nodiscard]] Launch launch_named(std::string_view header, std::string_view name, u64 blocks, u64 threads) const {
        Launch launch =
            launch_of({.header = std::string(header), .name = std::string(name)}, setting.device, blocks, threads);
        Kernel& kernel = launch.kernel;
        kernel.define_type("Index", tiling.index_bytes == 4 ? "u32" : "u64");
        kernel.define_type("Ranking", fmt::format("TopKRanking<{}, {}, {}>", kernel_type_of(problem.dtype),
                                                  problem.smallest, split.length));
        kernel.define_type("Kept", reduce::kernel_axes(setting.kept));
        kernel.define_index("outputs", setting.rows);
        kernel.define_flag("variable_rows", setting.constraints.variable_batch);
        kernel.define_index("length", split.length);
        kernel.define_index("stride", split.length == 1 ? 0 : setting.axis.input_stride);
        kernel.define_index("result_stride", setting.axis.result_stride);
        kernel.define_index("grid_x", launch.grid[0]);
        kernel.define_index("grid_y", launch.grid[1]);
        return launch;
    }
};

} // namespace

Lowered lower(const Problem& problem, const Constraints& constraints, const Device& device, const Split& split,
              const Schedule& schedule) {
    const Setting setting(problem, constraints, device);
    const Tiling tiling = tile(setting, split, schedule);
    Lowered lowered = lower_split(SelectionLowering{problem, setting, split, schedule, tiling}, tiling, schedule.finish,
                                  constraints, device);
    if (lowered.launches.size() == 2) {
        lowered.launches.front().shared_bytes = 0; // The tiling's are those of the launch that selects.
    }
    return lowered;
}

Lowered lower_for_batch(const Problem& problem, const Constraints& constraints, const Device& device,
                        const Split& split, const Schedule& schedule, u64 batch) {
    Lowered lowered = lower(problem, constraints, device, split, schedule);
    if (lowered.launches.empty()) {
        return lowered;
    }
    const Setting setting(problem, constraints, device);
    const Tiling tiling = tile(setting, split, schedule);
    const u64 rows = setting.rows / batch_of(problem) * batch;
    shrink_grid(lowered.launches.back().grid, ceil_div(rows, tiling.tile_rows) * schedule.slices);
    if (split.splits > 1) {
        shrink_grid(lowered.launches.front().grid, ceil_div(rows, tiling.scan.side) * split.splits);
    }
    for (Launch& launch : lowered.launches) {
        launch.append(rows);
    }
    return lowered;
}

} // namespace splitplan::topk
