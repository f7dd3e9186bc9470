#include "lib/ops/normalisation/problem.hpp"

#include "lib/ops/reduce/geometry.hpp"

#include <cmath>

namespace splitplan::normalisation {

reduce::Problem statistic_of(const Problem& problem, bool of_output) {
    constexpr std::array statistics{reduce::Op::logsumexp, reduce::Op::logsumexp, reduce::Op::norm, reduce::Op::var};
    return reduce::complete({.op = statistics.at(static_cast<std::size_t>(problem.op)),
                             .shape = problem.shape,
                             .axes = problem.axes,
                             .strides = of_output ? std::nullopt : problem.strides,
                             .dtype = problem.dtype});
}

Problem complete(Problem problem) {
    if (kind_of(problem.dtype) != Kind::real || is_float8(problem.dtype)) {
        refuse("dtype: {} does not take {}; use f16, bf16, f32 or f64", name_of(problem.op), name_of(problem.dtype));
    }
    if (!std::isfinite(problem.eps) || problem.eps < 0) {
        refuse("eps: {} is not a finite number from 0 up; use one such as 1e-5", problem.eps);
    }
    if (factors_of(problem.op) == 0 && problem.eps != Problem{}.eps) {
        refuse("eps: a {} has none; leave it out", name_of(problem.op));
    }
    const reduce::Problem statistic = statistic_of(problem);
    problem.axes = statistic.axes;
    problem.strides = statistic.strides;
    return problem;
}

u64 split_length(const Problem& problem) { return reduce::split_length(statistic_of(problem)); }

std::vector<Buffer> buffers_of(const Problem& problem) {
    const reduce::Problem statistic = statistic_of(problem);
    std::vector<u64> row;
    for (std::size_t axis = 0; axis < problem.shape.size(); ++axis) {
        if (reduce::reduces_axis(statistic, axis)) {
            row.push_back(problem.shape[axis]);
        }
    }
    std::vector<Buffer> buffers{reduce::buffers_of(statistic).front()};
    for (u64 factor = 0; factor < factors_of(problem.op); ++factor) {
        buffers.push_back(dense_buffer(factor == 0 ? "weight" : "bias", Access::read, problem.dtype, row));
    }
    buffers.push_back(dense_buffer("output", Access::write, problem.dtype, problem.shape));
    return buffers;
}

u64 bytes_moved(const Problem& problem) {
    const reduce::Problem statistic = statistic_of(problem);
    const u64 length = reduce::split_length(statistic);
    const u64 elements = reduce::output_count(statistic) * length;
    const u64 factors = elements == 0 ? 0 : factors_of(problem.op) * length;
    return saturating_multiply(reduce::distinct_elements(statistic) + factors + elements, size_of(problem.dtype));
}

} // namespace splitplan::normalisation
