#include "lib/ops/defined_type.hpp"
#include "lib/ops/reduce/describe.hpp"
#include "lib/ops/reduce/tensor_fields.hpp"
#include "lib/ops/schedule_fields.hpp"
#include "lib/ops/topk/cost.hpp"

namespace splitplan::topk {

namespace {

FieldList<Problem> problem_fields() {
    return {
        reduce::dim_field<Problem>(),
        reduce::shape_field<Problem>(),
        FieldOf("axes", &Problem::axes, "the one axis to select along (default: the last)"),
        reduce::strides_field<Problem>(),
        FieldOf("dtype", &Problem::dtype, "the type of the input and the values (default: f32)"),
        FieldOf("k", &Problem::k, "how many to keep of each row, up to 2048").required(),
        FieldOf("smallest", &Problem::smallest, "keep the smallest values, not the largest"),
    };
}

FieldList<Schedule> schedule_fields() {
    return {
        FieldOf("method", &Schedule::method, "whether a thread, a wave or a block selects from a row").required(),
        FieldOf("pattern", &Schedule::pattern, "whether threads read along a row or across rows").required(),
        block_size_field<Schedule>(),
        FieldOf("lanes", &Schedule::lanes, "threads of a network that share a row").required(),
        FieldOf("group", &Schedule::group, "elements of a split row that have one maximum").required(),
        FieldOf("subgroup", &Schedule::subgroup, "the same for a finer level of maxima, or 0").required(),
        FieldOf("by_vectors", &Schedule::by_vectors, "whether vectors are selected before elements").required(),
        FieldOf("slices", &Schedule::slices, "blocks that share a row's results").required(),
        FieldOf("sort", &Schedule::sort, "how a block sorts its results").required(),
        finish_field<Schedule>(),
    };
}

std::vector<splitplan::Problem> examples() {
    return {{.name = "split-topk", .constraints = {.splits = 4}, .operation = Problem{.shape = {10007}, .k = 20}},
            {.name = "router", .operation = Problem{.shape = {16, 256}, .k = 8}}};
}

Properties describe(const Problem& problem, const Plan& plan) {
    const Setting setting(problem, plan.problem.constraints, plan.device);
    const std::string rule = fmt::format("keep the {} {} values, then the lower positions; NaN is largest", problem.k,
                                         problem.smallest ? "smallest" : "largest");
    return {{"layout", Properties{{"outputs", setting.rows},
                                  {"kept", reduce::describe_axes(setting.kept, "output_stride")},
                                  {"reduced", reduce::describe_axes({setting.axis}, "output_stride")}}},
            {"merge", Properties{{"rule", rule}, {"padding_value", "none"}}}};
}

/// A split's result, for any kernel that keeps the best of each, is k values and their positions.
Tiles tiles_of(const Problem& problem) {
    return {.form = "ROWS x ELEMENTS",
            .outputs = {reduce::output_count(input_of(problem))},
            .bytes_each = size_of(problem.dtype),
            .partial_bytes = problem.k * (size_of(problem.dtype) + size_of(DType::u32))};
}

std::vector<u64> tile_of(const Problem& problem, const Plan& plan) {
    const auto& schedule = plan.schedule.as<Schedule>();
    const Setting setting(problem, plan.problem.constraints, plan.device);
    const Tiling tiling = tile(setting, plan.split, schedule);
    if (plan.split.splits == 1) {
        return {tiling.tile_rows, plan.split.length};
    }
    return {tiling.scan.side, setting.scanning_threads() / tiling.scan.side * tiling.scan.unroll * tiling.width};
}

} // namespace

const OperationType& operation_type(std::type_identity<Problem> /*tag*/) {
    static const DefinedType<Problem> type({
        .names = "topk",
        .fields = problem_fields,
        .schedule_fields = schedule_fields,
        .examples = examples,
        .describe = describe,
        .axis =
            SplitAxis<Problem>{
                .length = split_length, .tiles = tiles_of, .tile = tile_of, .factor_defaults = with_factor_defaults},
        .batch = BatchAxis<Problem>{.size = batch_of, .resized = with_batch, .lower = lower_for_batch},
        .infer = reduce::infer_tensor,
    });
    return type;
}

} // namespace splitplan::topk
