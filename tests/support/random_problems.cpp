#include "support/random_problems.hpp"

#include "lib/ops/reduce/problem.hpp"

#include "splitplan/plan/normalisation/normalisation.hpp"
#include "splitplan/plan/planner.hpp"
#include "splitplan/plan/topk/topk.hpp"

#include <algorithm>
#include <bit>

namespace splitplan::test {

/// Even over the orders of magnitude, and often a power of two or its neighbour.
u64 RandomProblems::size_up_to(u64 most) {
    const u64 power = u64{1} << below(std::bit_width(most));
    return std::clamp<u64>(one_in(2) ? power + below(3) - 1 : power + below(power), 1, most);
}

void RandomProblems::choose_shape(reduce::Problem& problem) {
    const u64 rank = one_in(20) ? 5 + below(12) : 1 + below(4);
    u64 room = most_elements_;
    while (problem.shape.size() < rank) {
        const bool last = problem.shape.size() + 1 == rank;
        const u64 size =
            last && !one_in(4) ? room - below((room + 1) / 2) : size_up_to(rank > 4 ? std::min<u64>(room, 3) : room);
        problem.shape.push_back(size);
        room /= size;
    }
    std::ranges::shuffle(problem.shape, random_);
    std::vector<i64> axes;
    for (u64 axis = 0; axis < rank; ++axis) {
        if (one_in(2)) {
            axes.push_back(static_cast<i64>(axis));
        }
    }
    problem.axes = axes.empty() ? std::vector{static_cast<i64>(below(rank))} : axes;
}

void RandomProblems::choose_strides(reduce::Problem& problem) {
    std::vector<std::size_t> inner_first(problem.shape.size());
    std::iota(inner_first.rbegin(), inner_first.rend(), std::size_t{0});
    if (one_in(2)) {
        std::ranges::shuffle(inner_first, random_);
    }
    std::vector<u64> strides(problem.shape.size());
    u64 stride = one_in(5) ? 2 : 1;
    for (const std::size_t axis : inner_first) {
        if (!one_in(8)) {
            strides[axis] = stride;
            stride = stride * problem.shape[axis] + (one_in(3) ? below(4) : 0);
        }
    }
    problem.strides = strides;
}

void RandomProblems::choose_types(reduce::Problem& problem) {
    const auto any_type = [&] { return static_cast<DType>(below(names_of(DType{}).size())); };
    for (;;) {
        problem.op = static_cast<reduce::Op>(below(names_of(reduce::Op{}).size()));
        problem.correction = is_spread(problem.op) ? static_cast<double>(below(3)) : 0;
        problem.select_last_index = is_arg(problem.op) && one_in(2);
        problem.dtype =
            one_in(2) ? any_type() : std::array{DType::u8, DType::i8, DType::f16, DType::bf16, DType::f32}.at(below(5));
        problem.out_dtype = one_in(5) ? std::optional(any_type()) : std::nullopt;
        problem.accumulator = one_in(8) ? std::optional(any_type()) : std::nullopt;
        // Sums in a half type overflow, which no reference can follow.
        if (problem.accumulator && kind_of(*problem.accumulator) == Kind::real && size_of(*problem.accumulator) < 8 &&
            !is_inexact(problem.dtype)) {
            continue;
        }
        try {
            problem = reduce::complete(problem);
            return;
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): not a combination of types; draw again.
        }
    }
}

Constraints RandomProblems::choose_constraints(u64 length) {
    Constraints constraints;
    switch (below(8)) {
    case 0:
        constraints.policy = Policy::padded;
        constraints.splits = 2 + below(12);
        break;
    case 1:
        constraints.policy = Policy::factor;
        constraints.min_size = size_up_to(length);
        break;
    case 2:
        constraints.splits = 1 + size_up_to(20);
        break;
    case 3:
        constraints.chunk = ceil_div(length, 1 + below(30)) + below(2);
        break;
    case 4:
        constraints.align = size_up_to(100);
        constraints.max_splits = below(40);
        constraints.min_size = size_up_to(length);
        constraints.max_workspace = size_up_to(1 << 20);
        break;
    default:
        break;
    }
    constraints.finish = one_in(2) ? Finish::single_launch : Finish::second_launch;
    constraints.block_size = one_in(6) ? std::optional(64 * (1 + below(6))) : std::nullopt;
    constraints.batch_invariant = one_in(10);
    return constraints;
}

reduce::Problem RandomProblems::choose_layout() {
    reduce::Problem operation;
    choose_shape(operation);
    if (one_in(3)) {
        choose_strides(operation);
    }
    return operation;
}

Problem RandomProblems::next_normalisation() {
    const reduce::Problem layout = reduce::complete(choose_layout());
    const normalisation::Problem operation{
        .op = static_cast<normalisation::Op>(below(names_of(normalisation::Op{}).size())),
        .shape = layout.shape,
        .axes = layout.axes,
        .strides = layout.strides,
        .dtype = std::array{DType::f16, DType::bf16, DType::f32, DType::f64}.at(below(4))};
    return complete(Problem{.constraints = choose_constraints(split_length(layout)), .operation = operation});
}

Problem RandomProblems::next_topk() {
    constexpr std::array types{DType::f16, DType::bf16, DType::f32, DType::f32, DType::f64, DType::i8, DType::u8,
                               DType::i16, DType::u16,  DType::i32, DType::u32, DType::i64, DType::u64};
    reduce::Problem layout = choose_layout();
    if (one_in(2)) { // Contiguous rows, which have the most ways to be read.
        const u64 rows = size_up_to(100);
        layout = {.shape = {rows, most_elements_ / rows - below(most_elements_ / rows / 2)}, .axes = {{1}}};
    }
    const i64 axis = layout.axes.value_or(std::vector<i64>{0}).front();
    const u64 length = layout.shape[static_cast<std::size_t>(axis)];
    const topk::Problem operation{.shape = layout.shape,
                                  .axes = {{axis}},
                                  .strides = layout.strides,
                                  .dtype = types.at(below(types.size())),
                                  .k = size_up_to(std::min(length, topk::max_k)),
                                  .smallest = one_in(3)};
    Constraints constraints = choose_constraints(length);
    constraints.finish = std::nullopt;
    return complete(Problem{.constraints = constraints, .operation = operation});
}

Problem RandomProblems::next() {
    reduce::Problem operation = choose_layout();
    choose_types(operation);
    return complete(Problem{.constraints = choose_constraints(split_length(operation)), .operation = operation});
}

} // namespace splitplan::test
