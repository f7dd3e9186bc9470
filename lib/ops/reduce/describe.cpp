#include "lib/ops/reduce/describe.hpp"

#include "lib/ops/reduce/geometry.hpp"
#include "lib/ops/reduce/types.hpp"

namespace splitplan::reduce {

namespace {

std::string_view merge_rule(const Problem& problem) {
    if (state_of(problem).form == State::Form::scaled) {
        return "multiply the fractions and add the exponents";
    }
    if (problem.select_last_index) {
        return seeks_largest(problem.op) ? "larger value, then higher position; NaN wins"
                                         : "smaller value, then higher position; NaN wins";
    }
    constexpr auto rules = std::to_array<std::string_view>({
        "add",
        "multiply",
        "add, then divide by length",
        "smaller; NaN wins",
        "larger; NaN wins",
        "smaller value, then lower position; NaN wins",
        "larger value, then lower position; NaN wins",
        "or",
        "and",
        "scale the sums to the larger maximum and add, then add the maximum to the logarithm",
        "add the squares, then take the root",
        "move the sums to one centre and add, then divide by length - correction",
        "move the sums to one centre and add, then divide by length - correction and take the root",
    });
    return rules.at(static_cast<std::size_t>(problem.op));
}

std::string_view highest_real(DType type) {
    switch (type) {
    case DType::f8e4m3:
        return "448";
    case DType::f8e4m3fnuz:
        return "240";
    case DType::f8e5m2fnuz:
        return "57344";
    default:
        return "inf";
    }
}

/// As text, since JSON has no infinity and few readers have 128-bit integers.
std::string padding_value(const Problem& problem) {
    const Op op = problem.op;
    if (is_spread(op)) {
        return "none";
    }
    if (is_arithmetic(op) || is_truth(op) || op == Op::norm) {
        return op == Op::prod || op == Op::all ? "1" : "0";
    }
    const bool lowest = seeks_largest(op) || op == Op::logsumexp;
    const Kind kind = kind_of(problem.dtype);
    if (kind == Kind::real) {
        return fmt::format("{}{}", lowest ? "-" : "", highest_real(problem.dtype));
    }
    const u64 bits = kind == Kind::boolean ? 1 : 8 * size_of(problem.dtype) - (kind == Kind::signed_integer ? 1 : 0);
    const __uint128_t highest = ~__uint128_t{0} >> (128 - bits);
    if (lowest) {
        return kind == Kind::signed_integer ? fmt::format("-{}", highest + 1) : "0";
    }
    return fmt::format("{}", highest);
}

} // namespace

Data describe_axes(const std::vector<Axis>& axes, std::string_view result_key) {
    Data list;
    for (const Axis& axis : axes) {
        Properties item{{"size", axis.size}, {"stride", axis.input_stride}};
        if (!result_key.empty()) {
            item.push_back({result_key, axis.result_stride});
        }
        list.emplace_back(std::move(item));
    }
    return list;
}

Properties describe_merge(const Problem& problem) {
    return {{"rule", merge_rule(problem)}, {"padding_value", padding_value(problem)}};
}

Properties describe(const Problem& problem, const Plan& plan) {
    const Geometry geometry = normalise(problem, needs_fixed_order(problem, plan.problem.constraints));
    Properties layout{{"outputs", geometry.outputs},
                      {"kept", describe_axes(geometry.kept, "output_stride")},
                      {"reduced", describe_axes(geometry.reduced, is_arg(problem.op) ? "position_stride" : "")}};
    return {
        {"accumulator", accumulator_type(problem)}, {"layout", std::move(layout)}, {"merge", describe_merge(problem)}};
}

} // namespace splitplan::reduce
