#include "kernels/attention/softmax.hpp"
#include "lib/ops/attention/arguments.hpp"
#include "lib/ops/attention/flash_attention.hpp"
#include "lib/ops/attention/tiling.hpp"
#include "lib/plan/lowering.hpp"

#include <bit>

namespace splitplan::attention {

namespace {

Kernel main_kernel(const Schedule& schedule) {
    if (schedule.matrix == MatrixUnit::wgmma) {
        return {.header = "attention/group_attention.hpp", .name = "AttendByGroups"};
    }
    if (schedule.staging == Staging::per_block) {
        return {.header = "attention/block_attention.hpp", .name = "AttendByBlocks"};
    }
    return {.header = "attention/wave_attention.hpp", .name = "AttendByWaves"};
}

config::Struct config_of(const kernels::RowSpacing& spacing) {
    return {"RowSpacing", {{spacing.stride}, {spacing.gap}, {spacing.run}, {spacing.aligned ? 1U : 0U}}};
}

config::Struct config_of(const kernels::AttentionMemory& memory) {
    return {"AttentionMemory",
            {{memory.stage}, {memory.stages}, {memory.ahead}, {memory.queries_at}, {memory.exchange_at}}};
}

class Lowering {
public:
    Lowering(const Setting& setting, const Schedule& schedule, const Tiling& tiling)
        : problem_(setting.problem), setting_(setting), schedule_(schedule), tiling_(tiling) {}

    [[nodiscard]] Launch main_launch() const {
        Launch launch = start_launch(main_kernel(schedule_), tiling_.blocks, schedule_.block_size);
        Kernel& kernel = launch.kernel;
        const BlockShape& shape = tiling_.shape;
        kernel.define_type("Cache", kernel_type_of(problem_.cache_dtype()));
        kernel.define("head_dim", problem_.head_dim);
        kernel.define("group", problem_.group());
        kernel.define("page_size", problem_.page_size.value_or(1));
        kernel.define_flag("capped", problem_.softcap.has_value());
        kernel.set("q_spacing", config_of(query_addressing(problem_).spacing));
        kernel.set("k_spacing", config_of(cache_addressing(problem_, key_buffer(problem_)).spacing));
        kernel.set("v_spacing", config_of(cache_addressing(problem_, value_buffer(problem_)).spacing));
        kernel.define_enum("matrix", "MatrixUnit", name_of(schedule_.matrix));
        kernel.set("memory", config_of(shape.memory));
        kernel.define("block_rows", shape.block_rows);
        kernel.define("passes", shape.passes);
        kernel.define("query_rows", shape.query_rows);
        kernel.define("row_tiles", shape.row_tiles);
        kernel.define("column_parts", shape.column_parts);
        kernel.define("held_depths", shape.held_depths);
        kernel.define("unroll", schedule_.unroll);
        kernel.define_flag("across_sequences", schedule_.sharing == Sharing::across_sequences && problem_.batch > 1);
        kernel.define_flag("in_laps", tiling_.in_laps());
        return launch;
    }

    [[nodiscard]] Launch merge_launch() const {
        Launch launch = start_launch({.header = "attention/merge.hpp", .name = "MergeSegments"},
                                     tiling_.jobs_at_once * tiling_.job_blocks, tiling_.merge_block_size);
        launch.shared_bytes =
            tiling_.merge_block_size / setting_.device.wave_size * kernels::run_quads * sizeof(kernels::SoftmaxState);
        launch.kernel.define_flag("merges_by_cut", tiling_.merges_by_cut);
        launch.kernel.define("merge_lanes", tiling_.merge_lanes);
        launch.kernel.define("merge_unroll", tiling_.merge_unroll);
        return launch;
    }

    [[nodiscard]] Workspace workspace() const {
        const std::string_view scale = operand_dtype(problem_) == DType::f16 ? ", times 2^15" : "";
        const u64 rows = problem_.tokens() * problem_.heads;
        constexpr u64 run_floats = u64{4} * kernels::run_quads;
        return {{{"sums", 0, tiling_.row_stats_offset, false,
                  fmt::format("[{} runs of the outputs][{} slots][{}] of f32{}",
                              ceil_div(rows * problem_.value_dim(), run_floats), tiling_.slots, run_floats, scale)},
                 {"peaks_and_totals", tiling_.row_stats_offset, tiling_.workspace_bytes - tiling_.row_stats_offset,
                  false, fmt::format("[{} rows][{} slots][2] of f32", rows, tiling_.slots)}}};
    }

private:
    [[nodiscard]] Launch start_launch(Kernel named, u64 blocks, u64 threads) const {
        Launch launch = launch_of(std::move(named), setting_.device, blocks, threads);
        Kernel& kernel = launch.kernel;
        kernel.define_type("Element", kernel_type_of(problem_.dtype));
        kernel.define_type("Operand", kernel_type_of(operand_dtype(problem_)));
        kernel.define("heads", problem_.heads);
        kernel.define("tokens", problem_.tokens());
        kernel.define("value_dim", problem_.value_dim());
        kernel.define_flag("latent", problem_.latent);
        kernel.define_flag("with_sinks", problem_.sinks);
        const u64 search_lanes = std::min(std::bit_ceil(problem_.batch), setting_.device.wave_size);
        kernel.define("search_lanes", tiling_.line.pitch == 0 ? search_lanes : 0);
        kernel.define_flag("paged", problem_.paged());
        kernel.define_flag("with_lse", problem_.lse);
        pass_arguments(launch, setting_, schedule_, tiling_);
        return launch;
    }

    const Problem& problem_;
    const Setting& setting_;
    const Schedule& schedule_;
    const Tiling& tiling_;
};

} // namespace

Lowered lower(const Problem& problem, const Constraints& constraints, const Device& device, const Split& split,
              const Schedule& schedule) {
    if (constraints.policy == Policy::flash_attention && split != flash_attention_split(problem, constraints, device)) {
        refuse("split: {} chunks of {} are not what policy 'flash-attention' makes; plan again", split.splits,
               split.chunk);
    }
    const Setting setting(problem, constraints, device);
    const Tiling tiling = tile(setting, split, schedule);
    if (tiling.refusal.empty() && schedule.finish != tiling.finish()) {
        refuse("finish: this split needs {}, not {}; plan again", name_of(tiling.finish()), name_of(schedule.finish));
    }
    return lower_split(Lowering(setting, schedule, tiling), tiling, schedule.finish, constraints, device);
}

Lowered lower_for_batch(const Problem& problem, const Constraints& constraints, const Device& device,
                        const Split& split, const Schedule& schedule, u64 batch) {
    Lowered lowered = lower(problem, constraints, device, split, schedule);
    const Problem part = with_batch_size(problem, batch);
    const Setting setting(part, constraints, device);
    const Tiling tiling = tile_part(setting, split, schedule, tile({problem, constraints, device}, split, schedule));
    for (Launch& launch : lowered.launches) {
        const bool is_main = &launch == lowered.launches.data();
        shrink_grid(launch.grid, is_main ? tiling.blocks : tiling.jobs_at_once * tiling.job_blocks);
        launch.arguments.clear();
        pass_arguments(launch, setting, schedule, tiling);
    }
    return lowered;
}

} // namespace splitplan::attention
