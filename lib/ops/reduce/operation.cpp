#include "lib/ops/defined_type.hpp"
#include "lib/ops/reduce/batch.hpp"
#include "lib/ops/reduce/candidates.hpp"
#include "lib/ops/reduce/cost.hpp"
#include "lib/ops/reduce/describe.hpp"
#include "lib/ops/reduce/tensor_fields.hpp"
#include "lib/ops/reduce/tiling.hpp"
#include "lib/ops/schedule_fields.hpp"

namespace splitplan::reduce {

namespace {

Datum write_dtype(const Problem& problem) {
    if (problem.custom) {
        refuse("custom: a plan with an operator of your own has no JSON form; keep the C++ value");
    }
    return problem.dtype;
}

FieldList<Problem> problem_fields() {
    static constexpr auto spreads = std::to_array<std::string_view>({"var", "std"});
    static constexpr auto positions = std::to_array<std::string_view>({"argmin", "argmax"});
    return {
        dim_field<Problem>(),
        shape_field<Problem>(),
        axes_field<Problem>(),
        strides_field<Problem>(),
        FieldOf("dtype", &Problem::dtype, "the input's type (default: f32)").written_by(write_dtype),
        FieldOf("out_dtype", &Problem::out_dtype, "the output's type (default: as in NumPy)"),
        FieldOf("accumulator", &Problem::accumulator,
                "the type to accumulate in (default: f32 for narrower floats, 64 bits for integers)"),
        FieldOf("correction", &Problem::correction, "var and std divide by the length less this (default: 0)")
            .only_for(spreads)
            .printed_unless_default(),
        FieldOf("select_last_index", &Problem::select_last_index, "argmin and argmax give the last of equal values")
            .only_for(positions)
            .printed_unless_default(),
    };
}

FieldList<Schedule> schedule_fields() {
    return {
        FieldOf("pattern", &Schedule::pattern, "how threads are laid over the tensor").required(),
        block_size_field<Schedule>(),
        FieldOf("lanes", &Schedule::lanes, "threads that share an output, or lie side by side in a row").required(),
        FieldOf("unroll", &Schedule::unroll, "loads that a thread has in flight").required(),
        finish_field<Schedule>(),
    };
}

std::vector<splitplan::Problem> examples() {
    return {{.name = "split-sum", .constraints = {.splits = 8}, .operation = Problem{.shape = {100003}}},
            {.name = "argmax", .operation = Problem{.op = Op::argmax, .shape = {8, 1000}, .axes = {{1}}}}};
}

u64 partial_bytes_of(const Problem& problem) {
    if (is_statistic(problem.op)) {
        return state_of(problem).value_bytes;
    }
    return is_arg(problem.op) ? 2 * sizeof(i64) : size_of(accumulator_type(problem));
}

Tiles tiles_of(const Problem& problem) {
    return {.form = "OUTPUTS x ELEMENTS",
            .outputs = {output_count(problem)},
            .bytes_each = input_bytes(problem),
            .partial_bytes = partial_bytes_of(problem)};
}

std::vector<u64> tile_of(const Problem& problem, const Plan& plan) {
    const auto& schedule = plan.schedule.as<Schedule>();
    const Tiling tiling = tile(Setting(problem, plan.problem.constraints, plan.device), plan.split, schedule);
    const u64 pass = is_columns(schedule.pattern) ? tiling.rows_per_pass * tiling.run : tiling.lanes * tiling.width;
    return {tiling.tile_outputs, pass * schedule.unroll};
}

} // namespace

const OperationType& operation_type(std::type_identity<Problem> /*tag*/) {
    static const DefinedType<Problem> type({
        .title = "reductions",
        .names = &Problem::op,
        .fields = problem_fields,
        .schedule_fields = schedule_fields,
        .examples = examples,
        .describe = describe,
        .axis = SplitAxis<Problem>{.length = split_length, .tiles = tiles_of, .tile = tile_of},
        .batch = BatchAxis<Problem>{.size = batch_size, .resized = with_batch_size, .lower = lower_for_batch},
        .infer = infer_tensor,
        .fastest = fastest_of,
    });
    return type;
}

} // namespace splitplan::reduce
