#include "lib/ops/defined_type.hpp"
#include "lib/ops/normalisation/batch.hpp"
#include "lib/ops/normalisation/cost.hpp"
#include "lib/ops/reduce/describe.hpp"
#include "lib/ops/reduce/tensor_fields.hpp"
#include "lib/ops/schedule_fields.hpp"

namespace splitplan::normalisation {

namespace {

FieldList<Problem> problem_fields() {
    static constexpr auto norms = std::to_array<std::string_view>({"rms_norm", "layer_norm"});
    return {
        reduce::dim_field<Problem>(),
        reduce::shape_field<Problem>(),
        reduce::axes_field<Problem>(),
        reduce::strides_field<Problem>(),
        FieldOf("dtype", &Problem::dtype, "the type of every buffer (default: f32)"),
        FieldOf("eps", &Problem::eps, "what a norm adds under the root (default: 1e-5)").only_for(norms),
    };
}

FieldList<Schedule> schedule_fields() {
    return {
        FieldOf("pattern", &Schedule::pattern, "how threads are laid over the rows").required(),
        block_size_field<Schedule>(),
        FieldOf("lanes", &Schedule::lanes, "threads that share a row").required(),
        FieldOf("width", &Schedule::width, "elements a vector").required(),
        FieldOf("unroll", &Schedule::unroll, "vectors that a thread holds at once").required(),
        finish_field<Schedule>(),
        FieldOf("parked", &Schedule::parked, "batches of unroll vectors that wait in shared memory (default: 0)")
            .printed_unless_default(),
    };
}

std::vector<splitplan::Problem> examples() {
    return {{.name = "split-softmax", .constraints = {.splits = 4}, .operation = Problem{.shape = {10007}}},
            {.name = "rms-norm", .operation = Problem{.op = Op::rms_norm, .shape = {8, 1024}, .axes = {{1}}}}};
}

Properties describe(const Problem& problem, const Plan& plan) {
    const Setting setting(problem, plan.problem.constraints, plan.device);
    return {{"accumulator", setting.state.carrier},
            {"layout", Properties{{"outputs", setting.geometry.outputs},
                                  {"kept", reduce::describe_axes(setting.geometry.kept, "output_stride")},
                                  {"reduced", reduce::describe_axes(setting.geometry.reduced, "output_stride")}}},
            {"merge", reduce::describe_merge(setting.statistic)}};
}

Tiles tiles_of(const Problem& problem) {
    const reduce::Problem statistic = statistic_of(problem);
    return {.form = "ROWS x ELEMENTS",
            .outputs = {reduce::output_count(statistic)},
            .shared_bytes = factors_of(problem.op) * size_of(problem.dtype),
            .bytes_each = 2 * size_of(problem.dtype),
            .partial_bytes = reduce::state_of(statistic).value_bytes};
}

std::vector<u64> tile_of(const Problem& problem, const Plan& plan) {
    const auto& schedule = plan.schedule.as<Schedule>();
    const Tiling tiling = tile(Setting(problem, plan.problem.constraints, plan.device), plan.split, schedule);
    return {tiling.tile_outputs, schedule.lanes * tiling.depth * tiling.unroll};
}

} // namespace

const OperationType& operation_type(std::type_identity<Problem> /*tag*/) {
    static const DefinedType<Problem> type({
        .title = "softmax and norms",
        .names = &Problem::op,
        .fields = problem_fields,
        .schedule_fields = schedule_fields,
        .examples = examples,
        .describe = describe,
        .axis = SplitAxis<Problem>{.length = split_length, .tiles = tiles_of, .tile = tile_of},
        .batch = BatchAxis<Problem>{.size = batch_size, .resized = with_batch_size, .lower = lower_for_batch},
        .infer = reduce::infer_tensor,
    });
    return type;
}

} // namespace splitplan::normalisation
