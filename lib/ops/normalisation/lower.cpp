#include "lib/ops/normalisation/tiling.hpp"
#include "lib/ops/reduce/kernel_axes.hpp"
#include "lib/plan/lowering.hpp"

#include <bit>

namespace splitplan::normalisation {

namespace {

std::string kernel_rule(const Problem& problem) {
    constexpr auto rules = std::to_array<std::string_view>({"Softmax", "LogSoftmax", "RmsNorm", "LayerNorm"});
    const std::string eps = factors_of(problem.op) == 0
                                ? ""
                                : fmt::format(", {}, {:#x}", split_length(problem), std::bit_cast<u64>(problem.eps));
    return fmt::format("{}Rule<{}{}>", rules.at(static_cast<std::size_t>(problem.op)), kernel_type_of(problem.dtype),
                       eps);
}

struct RowLowering {
    const Problem& problem;
    const Setting& setting;
    const Split& split;
    const Schedule& schedule;
    const Tiling& tiling;

    [[nodiscard]] Launch main_launch() const {
        if (schedule.pattern == Pattern::short_rows) {
            Launch launch = launch_named("NormaliseShortRows", "short_rows");
            launch.kernel.define_index("pitch", tiling.pitch);
            launch.kernel.define_index("span", setting.geometry.span);
            launch.kernel.define("staged_vectors", schedule.unroll);
            return launch;
        }
        if (schedule.finish == Finish::single_launch) {
            Launch launch = launch_named("NormaliseSplitRows");
            launch.kernel.define("notes_offset", tiling.notes_offset);
            launch.kernel.set("partials_offset", config::Integer{"u64", tiling.partials_offset});
            return launch;
        }
        return launch_named(schedule.finish == Finish::none ? "NormaliseRows" : "MeasureChunks");
    }
    [[nodiscard]] Launch merge_launch() const { return launch_named("NormaliseChunks"); }

    [[nodiscard]] Workspace workspace() const {
        const std::string rows = fmt::format("[{} rows]", tiling.tiles * tiling.tile_outputs);
        const std::string splits = fmt::format("[{} splits]", split.splits);
        const std::string layout =
            fmt::format("{} of {}", schedule.pattern == Pattern::rows ? rows + splits : splits + rows,
                        reduce::describe(setting.statistic, setting.state, tiling.index_bytes));
        Workspace workspace = tiling.workspace(schedule.finish, layout);
        if (schedule.finish == Finish::single_launch) {
            WorkspaceRegion& partials = workspace.regions.back();
            partials.name = "stamped_partials";
            partials.layout =
                fmt::format("[{} readers]{}, each 32 bits in a u64 whose high half is 1 and 2 in alternate calls",
                            split.splits, layout);
            partials.stamped = workspace.regions.front().stamped = true;
        }
        return workspace;
    }

    void define_layout(Kernel& kernel) const {
        const reduce::Geometry& geometry = setting.geometry;
        const u64 length = split.length / tiling.joined;
        const std::vector<reduce::Axis> line{{tiling.outputs, 1, 1}};
        const std::vector<reduce::Axis> lines{{length, tiling.outputs, tiling.outputs}};
        kernel.define_type("Kept", reduce::kernel_axes(tiling.joined == 1 ? geometry.kept : line));
        kernel.define_type("Reduced", reduce::kernel_axes(tiling.joined == 1 ? geometry.reduced : lines));
        kernel.define_index("outputs", tiling.outputs);
        kernel.define_index("length", length);
        kernel.define_index("joined", tiling.joined);
        kernel.define_index("remainder", split.length % tiling.joined * geometry.outputs);
    }

    [[nodiscard]] Launch launch_named(std::string name, std::string_view file = "normalise") const {
        Launch launch = launch_of({.header = fmt::format("normalisation/{}.hpp", file), .name = std::move(name)},
                                  setting.device, tiling.blocks, schedule.block_size);
        launch.shared_bytes = tiling.shared_bytes;
        Kernel& kernel = launch.kernel;
        kernel.define_type("Index", tiling.index_bytes == 4 ? "u32" : "u64");
        kernel.define_type("Rule", kernel_rule(problem));
        define_layout(kernel);
        kernel.define_index("splits", split.splits);
        kernel.define_index("chunk", tiling.chunk);
        kernel.define_index("tile_outputs", tiling.tile_outputs);
        kernel.define_index("tiles", tiling.tiles);
        kernel.define_index("batches", tiling.batches);
        kernel.define_index("grid_x", launch.grid[0]);
        kernel.define_index("grid_y", launch.grid[1]);
        kernel.define("lanes", schedule.lanes);
        kernel.define("side", tiling.side);
        kernel.define("width", schedule.width);
        kernel.define("unroll", tiling.unroll);
        kernel.define("turns", tiling.turns);
        kernel.define_index("parked", schedule.parked);
        kernel.define("parking_offset", tiling.parking_offset);
        kernel.define("merge_lanes", tiling.merge_lanes);
        kernel.define_flag("across", schedule.pattern == Pattern::columns);
        kernel.define_flag("aligned", tiling.aligned);
        kernel.define_flag("skewed", tiling.skewed);
        return launch;
    }
};

} // namespace

Lowered lower(const Problem& problem, const Constraints& constraints, const Device& device, const Split& split,
              const Schedule& schedule) {
    const Setting setting(problem, constraints, device);
    const Tiling tiling = tile(setting, split, schedule);
    return lower_split(RowLowering{problem, setting, split, schedule, tiling}, tiling, schedule.finish, constraints,
                       device);
}

} // namespace splitplan::normalisation
