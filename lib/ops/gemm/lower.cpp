#include "lib/ops/gemm/workloads.hpp"
#include "lib/plan/lowering.hpp"

#include <bit>

namespace splitplan::gemm {

namespace {

// Of any NVIDIA unit; elsewhere a bound on blocks is ignored.
constexpr u64 lane_registers = 512; ///< Of a scheduler.
constexpr u64 least_unit_waves = 48;
constexpr u64 least_unit_blocks = 16;

class Lowering {
public:
    Lowering(const Setting& setting, const Schedule& schedule, const Tiling& tiling)
        : setting_(setting), schedule_(schedule), tiling_(tiling) {}

    [[nodiscard]] Launch main_launch() const {
        Launch launch = start_launch({.header = "gemm/multiply.hpp", .name = "MultiplyTiles"}, tiling_.blocks,
                                     schedule_.block_size);
        Kernel& kernel = launch.kernel;
        kernel.define_enum("matrix", "MatrixUnit", name_of(schedule_.matrix));
        kernel.define_flag("across_tiles", schedule_.sharing == Sharing::across_tiles);
        kernel.define_flag("direct", schedule_.mainloop == Mainloop::direct);
        kernel.define_flag("aligned", tiling_.is_aligned());
        kernel.define("piece", tiling_.is_aligned() ? tiling_.piece : vector_bytes);
        kernel.define_flag("on_demand", tiling_.on_demand);
        kernel.define_index("blocks", tiling_.blocks);
        kernel.define_index("most_work_ranges", tiling_.work_ranges);
        kernel.define_flag("on_lines", tiling_.on_lines);
        kernel.define("resident_blocks", resident_blocks());
        kernel.define_flag("quads", schedule_.quads);
        kernel.define("passes", schedule_.passes);
        kernel.define_flag("staggered", tiling_.staggered);
        kernel.define("thread_group_m", tiling_.thread_group_m);
        kernel.define("thread_group_n", tiling_.thread_group_n);
        kernel.define("parts_m", tiling_.parts_m);
        kernel.define("slices", schedule_.slices);
        kernel.define("fold", tiling_.fold);
        kernel.define("layer_lanes", tiling_.layer_lanes);
        kernel.define("step", schedule_.step);
        kernel.define("stages", tiling_.stages);
        kernel.define("unroll", tiling_.unroll);
        kernel.define("routing_offset", tiling_.routing_offset);
        return launch;
    }

    [[nodiscard]] Launch merge_launch() const {
        Launch launch =
            start_launch({.header = "gemm/results.hpp", .name = "MergeTiles"}, tiling_.merge_blocks, merge_block_size);
        launch.kernel.define("routing_offset", tiling_.merge_routing_offset);
        launch.shared_bytes = tiling_.merge_routing_offset +
                              (tiling_.merge_routing_offset == 0 ? 0 : tiling_.shared_bytes - tiling_.routing_offset);
        return launch;
    }

    [[nodiscard]] Workspace workspace() const {
        return tiling_.workspace(schedule_.finish, fmt::format("[{} tiles][{} segments][{}][{}] of f32", tiling_.tiles,
                                                               tiling_.most_segments, schedule_.tile_m,
                                                               ceil_multiple(schedule_.tile_n, tiling_.width)));
    }

private:
    /// The assembler gives a decoder all the registers that it may have, far more than it needs.
    [[nodiscard]] u64 resident_blocks() const {
        if (!setting_.weights.is_quantised() || !tiling_.is_aligned()) {
            return comes_in_pairs() ? 2 : 1;
        }
        const Device& device = setting_.device;
        const u64 registers = (schedule_.mainloop == Mainloop::direct ? direct_registers
                                                                      : staged_registers)(setting_, schedule_, tiling_);
        const u64 waves = std::min(lane_registers / ceil_multiple(registers, 8) * unit_schedulers, least_unit_waves);
        return std::max<u64>(
            std::min({waves * device.wave_size / schedule_.block_size, ceil_div(tiling_.blocks, device.compute_units),
                      device.max_shared_bytes / tiling_.shared_bytes, least_unit_blocks}),
            1);
    }

    /// Two such blocks just fit a unit's registers. One that took a few more would run alone, with half the bytes in
    /// flight that its plan counts on.
    [[nodiscard]] bool comes_in_pairs() const {
        return schedule_.mainloop == Mainloop::staged && schedule_.block_size == usual_block_size &&
               schedule_.sharing == Sharing::per_tile && !setting_.weights.is_quantised() &&
               (schedule_.matrix == MatrixUnit::wgmma ? 4 : 2) * tiling_.sums <= max_sums_per_lane &&
               tiling_.blocks > setting_.device.compute_units &&
               2 * tiling_.shared_bytes <= setting_.device.max_shared_bytes;
    }

    /// Leaves room for a work range or a ring of steps past the end.
    [[nodiscard]] bool fits_narrow_index() const {
        const Problem& problem = setting_.problem;
        return std::max<u64>({problem.m, problem.n, tiling_.tiles * tiling_.line.pitch, tiling_.workspace_bytes}) <
               u64{1} << 30;
    }

    void define_weights(Kernel& kernel) const {
        const Problem& problem = setting_.problem;
        const WeightLayout& weights = setting_.weights;
        kernel.define_enum("format", "WeightFormat", name_of(problem.weight_format));
        kernel.define_type("Stored", kernel_type_of(weights.type));
        kernel.define_type("Scale", kernel_type_of(weights.scale_type.value_or(DType::f32)));
        kernel.define("packed", weights.packed);
        kernel.define("group_size", weights.group_size);
        kernel.define("group_rows", weights.group_rows);
        kernel.define("weight_scale", std::bit_cast<std::uint32_t>(static_cast<float>(problem.weight_scale)));
        kernel.define("experts", problem.experts.value_or(0));
        kernel.define("top_k", problem.top_k.value_or(1));
        kernel.define_flag("x_per_expert", problem.x_per_expert);
    }

    [[nodiscard]] Launch start_launch(Kernel kernel, u64 blocks, u64 threads) const {
        const Problem& problem = setting_.problem;
        kernel.define_type("Element", kernel_type_of(problem.dtype));
        kernel.define_type("Output", kernel_type_of(output_type(problem)));
        kernel.define_type("Index", fits_narrow_index() ? "u32" : "u64");
        kernel.define_type("Reduction", fmt::format("PartialSums<{}>", tiling_.width));
        kernel.define_index("m", problem.m);
        kernel.define_flag("variable_batch", setting_.constraints.variable_batch);
        kernel.define_index("n", problem.n);
        kernel.define_index("k", problem.k);
        define_weights(kernel);
        kernel.set("line",
                   config::Struct{"TileLine<Index>", {{tiling_.line.pitch, 0, tiling_.line.chunk}, {problem.k}}});
        kernel.define_index("most_segments", tiling_.most_segments);
        kernel.define("tile_m", schedule_.tile_m);
        kernel.define("tile_n", schedule_.tile_n);
        kernel.define("width", tiling_.width);
        tiling_.define_finish(schedule_.finish, kernel);
        return launch_of(std::move(kernel), setting_.device, blocks, threads);
    }

    const Setting& setting_;
    const Schedule& schedule_;
    const Tiling& tiling_;
};

} // namespace

Lowered lower(const Problem& problem, const Constraints& constraints, const Device& device, const Split& split,
              const Schedule& schedule) {
    if (schedule.tile_m > std::max<u64>(problem.m, 1)) {
        refuse("schedule: its tile_m is above m");
    }
    const Setting setting(problem, constraints, device);
    const Tiling tiling = tile(setting, split, schedule);
    Lowered lowered = lower_split(Lowering(setting, schedule, tiling), tiling, schedule.finish, constraints, device);
    if (tiling.on_demand) {
        lowered.workspace.regions.push_back({"tickets", 0, tiling.workspace_bytes, true, "one u32"});
    }
    return lowered;
}

// Tiles are numbered along m first, so the grid stays whole; a block whose rows do not exist ends at once.
Lowered lower_for_batch(const Problem& problem, const Constraints& constraints, const Device& device,
                        const Split& split, const Schedule& schedule, u64 m) {
    Lowered lowered = lower(problem, constraints, device, split, schedule);
    for (Launch& launch : lowered.launches) {
        launch.append(m);
    }
    return lowered;
}

} // namespace splitplan::gemm
