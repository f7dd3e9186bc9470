#include "lib/ops/defined_type.hpp"
#include "lib/ops/gemm/cost.hpp"
#include "lib/ops/gemm/infer.hpp"
#include "lib/ops/gemm/tiling.hpp"
#include "lib/ops/gemm/weight_layout.hpp"
#include "lib/ops/schedule_fields.hpp"

namespace splitplan::gemm {

namespace {

FieldList<Problem> problem_fields() {
    return {
        FieldOf("m", &Problem::m, "the rows of x and of y, or with experts the tokens").required(),
        FieldOf("n", &Problem::n, "the rows of w, which are the columns of y").required(),
        FieldOf("k", &Problem::k, "the length of each row of x and w").required(),
        FieldOf("dtype", &Problem::dtype, "f16 (default), bf16 or f32"),
        FieldOf("out_dtype", &Problem::out_dtype, "y's type: dtype (default) or f32").printed_unless_default(),
        FieldOf("weight_format", &Problem::weight_format, "how w is quantised (default: none)")
            .printed_unless_default(),
        FieldOf("group_size", &Problem::group_size, "the int4 weights that share a scale: 32, 64 or 128 (default)")
            .printed_unless_default(),
        FieldOf("weight_scale", &Problem::weight_scale, "the factor on all of an nvfp4 tensor (default: 1)")
            .printed_unless_default(),
        FieldOf("experts", &Problem::experts, "the matrices in w, among which expert_ids chooses")
            .printed_unless_default(),
        FieldOf("top_k", &Problem::top_k, "the experts that each token chooses").printed_unless_default(),
        FieldOf("x_per_expert", &Problem::x_per_expert, "x has a row for each of a token's choices")
            .printed_unless_default(),
    };
}

FieldList<Schedule> schedule_fields() {
    return {
        FieldOf("sharing", &Schedule::sharing, "where chunks are counted from").required(),
        matrix_field<Schedule>(),
        FieldOf("tile_m", &Schedule::tile_m, "a block's rows of y").required(),
        FieldOf("tile_n", &Schedule::tile_n, "a block's columns of y").required(),
        block_size_field<Schedule>(),
        FieldOf("slices", &Schedule::slices, "thread groups of a block that split K between them").required(),
        FieldOf("step", &Schedule::step, "elements of K that a block takes at once").required(),
        FieldOf("unroll", &Schedule::unroll, "steps in flight").required(),
        finish_field<Schedule>(),
        FieldOf("feed", &Schedule::mainloop, "the mainloop (default: staged)").printed_unless_default(),
        FieldOf("blocks", &Schedule::blocks, "with experts: the most blocks, which take the tiles in turn")
            .printed_unless_default(),
        FieldOf("quads", &Schedule::quads,
                "with no matrix unit: four neighbouring lanes share rows of x and w in pairs")
            .printed_unless_default(),
        FieldOf("passes", &Schedule::passes, "in which a direct mainloop takes its rows of w (default: 1)")
            .printed_unless_default(),
    };
}

std::vector<splitplan::Problem> examples() {
    return {{.name = "gemm", .operation = Problem{.m = 16, .n = 64, .k = 512, .dtype = DType::bf16}}};
}

/// The fraction of the compute units' time that holds work, if each takes whole blocks in turn.
double wave_efficiency(const Tiling& tiling, u64 units) {
    const u64 whole = saturating_multiply(ceil_multiple(tiling.work_ranges, units), tiling.line.chunk);
    return whole == 0 ? 1 : rounded(real(tiling.tiles * tiling.line.pitch) / real(whole));
}

Properties describe_axis(u64 length, u64 tile) {
    const u64 count = ceil_div(length, tile);
    return {{"tile", tile}, {"count", count}, {"padded", count * tile}, {"padding", count * tile - length}};
}

Properties describe(const Problem& /*problem*/, const Plan& /*plan*/) {
    return {{"accumulator", DType::f32}, {"merge", Properties{{"rule", "a + b"}, {"padding_value", "0"}}}};
}

void describe_tiles(const Problem& problem, const Plan& plan, Properties& all) {
    const auto& schedule = plan.schedule.as<Schedule>();
    const Setting setting(problem, plan.problem.constraints, plan.device);
    const Tiling tiling = tile(setting, plan.split, schedule);
    all.push_back({"tiles", Properties{{"count", tiling.tiles},
                                       {"m", describe_axis(problem.m, schedule.tile_m)},
                                       {"n", describe_axis(problem.n, schedule.tile_n)},
                                       {"k", describe_axis(problem.k, setting.k_tile)}}});
    all.push_back({"shares", Properties{{"count", tiling.blocks},
                                        {"chunk", tiling.line.chunk},
                                        {"pitch", tiling.line.pitch},
                                        {"most_pieces", tiling.most_segments}}});
    all.push_back({"wave_efficiency", wave_efficiency(tiling, plan.device.compute_units)});
}

Tiles tiles_of(const Problem& problem) {
    return {.form = "M x N x K",
            .batches = chosen_experts(problem),
            .outputs = {ceil_div(rows_of_y(problem), std::max<u64>(chosen_experts(problem), 1)), problem.n},
            .bytes_each = size_of(problem.dtype),
            .partial_bytes = sizeof(float),
            .last_side_share =
                real(vector_bytes) / real(WeightLayout(problem).weights_in(vector_bytes) * size_of(problem.dtype))};
}

std::vector<u64> tile_of(const Problem& /*problem*/, const Plan& plan) {
    const auto& schedule = plan.schedule.as<Schedule>();
    return {schedule.tile_m, schedule.tile_n, schedule.step * schedule.unroll};
}

} // namespace

const OperationType& operation_type(std::type_identity<Problem> /*tag*/) {
    static const DefinedType<Problem> type({
        .names = "gemm",
        .fields = problem_fields,
        .schedule_fields = schedule_fields,
        .examples = examples,
        .describe = describe,
        .axis = SplitAxis<Problem>{.length = split_length, .tiles = tiles_of, .tile = tile_of},
        .batch = BatchAxis<Problem>{.size = batch_of, .resized = with_batch, .lower = lower_for_batch},
        .describe_schedule = describe_tiles,
        .infer = infer,
    });
    return type;
}

} // namespace splitplan::gemm
