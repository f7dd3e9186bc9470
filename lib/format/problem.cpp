#include "splitplan/json/problem.hpp"

#include "lib/format/common_fields.hpp"
#include "lib/format/problem_fields.hpp"
#include "lib/planner/custom_operation.hpp"
#include "lib/planner/operations.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

/// Without `op`, the keys of any operation but the default would be refused as mere misspellings.
void require_op_for_its_keys(const Fields& fields, const OperationType& usual) {
    for (const OperationType* const type : operation_types()) {
        for (const Field& field : type->fields) {
            if (fields.has(field.name) && std::ranges::count(usual.fields, field.name, &Field::name) == 0) {
                refuse("op: missing, and {} is no key of a {}; give op, such as {}", in_quotes(field.name),
                       usual.names.front(), type->names.front());
            }
        }
    }
}

Operation read_operation(const Json& json, std::span<const ArrayType> inputs) {
    const Fields fields("problem", json);
    const Names ops = op_field().choices;
    const std::optional<std::string> named = fields.text("op");
    if (named && canonical_name(*named) == custom_op) {
        if (!fields.has("buffers")) {
            refuse_custom();
        }
        return custom_operation_type().read(custom_op, fields);
    }
    const std::string_view op = ops[named ? find_name("op", *named, ops) : 0];
    const OperationType& type = *find_operation_type(op);
    if (!named) {
        require_op_for_its_keys(fields, type);
    }
    std::vector<std::string_view> keys{op_field().name};
    for (const auto part : {type.fields, label_fields().fields(), constraint_fields().fields()}) {
        std::ranges::transform(part, std::back_inserter(keys), &Field::name);
    }
    fields.allow_only(keys);
    if (inputs.empty() || type.infer == nullptr) {
        return type.read(op, fields);
    }
    Inference inference{inputs, fields};
    type.infer(inference);
    Json inferred = json;
    add_properties(inferred, inference.implied);
    return type.read(op, Fields("problem", inferred));
}

} // namespace

Problem problem_from_json(const Json& json, std::span<const ArrayType> inputs) {
    Problem problem{.operation = read_operation(json, inputs)};
    const Fields fields("problem", json);
    label_fields().read(fields, problem);
    constraint_fields().read(fields, problem.constraints);
    return complete(std::move(problem));
}

Problem problem_from_json(const Json& json) { return problem_from_json(json, {}); }

Json problem_to_json(const Problem& problem) {
    Json json = object_with_room(32);
    json.emplace("name", problem.name);
    add_properties(json, problem.operation.type().write(problem.operation));
    json.emplace("device", problem.device);
    add_properties(json, label_fields().write(problem)); // The two above keep their places.
    add_properties(json, constraint_fields().write(problem.constraints));
    return json;
}

} // namespace splitplan
