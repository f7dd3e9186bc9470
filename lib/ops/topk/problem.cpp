#include "lib/ops/topk/problem.hpp"

#include "lib/ops/reduce/geometry.hpp"

namespace splitplan::topk {

namespace {

std::size_t axis_of(const Problem& problem) {
    return static_cast<std::size_t>(problem.axes ? problem.axes->front() : 0);
}

void check_element_type(DType type) {
    const bool is_float = kind_of(type) == Kind::real && !is_float8(type);
    if (!is_float && (!is_integer(type) || size_of(type) > 8)) {
        refuse("dtype: topk does not take {}; use f16, bf16, f32, f64 or an integer of up to 64 bits", name_of(type));
    }
}

} // namespace

reduce::Problem input_of(const Problem& problem) {
    return reduce::complete({.op = reduce::Op::max,
                             .shape = problem.shape,
                             .axes = problem.axes,
                             .strides = problem.strides,
                             .dtype = problem.dtype});
}

reduce::Problem values_of(const Problem& problem) {
    Problem values = problem;
    values.shape[axis_of(problem)] = problem.k;
    values.strides = std::nullopt;
    return input_of(values);
}

Problem complete(Problem problem) {
    check_element_type(problem.dtype);
    if (problem.shape.empty()) {
        refuse("shape: topk needs an axis; give a shape such as 8x4096");
    }
    problem.axes = problem.axes.value_or(std::vector<i64>{-1});
    if (problem.axes->size() != 1) {
        refuse("axes: topk takes one axis, not {}; name one, or leave axes out for the last", problem.axes->size());
    }
    if (problem.k == 0 || problem.k > max_k) {
        refuse("k: {} is not from 1 to the limit of {}", problem.k, max_k);
    }
    // A sum takes an empty axis, which is for `k` to refuse.
    const reduce::Problem layout = reduce::complete({.shape = problem.shape,
                                                     .axes = problem.axes,
                                                     .strides = problem.strides,
                                                     .dtype = problem.dtype,
                                                     .out_dtype = problem.dtype});
    problem.axes = layout.axes;
    problem.strides = layout.strides;
    if (problem.k > split_length(problem)) {
        refuse("k: {} is more than the {} elements along axis {}; lower k, or name another axis", problem.k,
               split_length(problem), axis_of(problem));
    }
    if (saturating_multiply(reduce::output_count(layout), problem.k * size_of(DType::i64)) > max_tensor_bytes) {
        refuse("shape: the indices are past the limit of 2^62 bytes; use smaller sizes");
    }
    return problem;
}

u64 split_length(const Problem& problem) { return problem.shape[axis_of(problem)]; }

std::vector<Buffer> buffers_of(const Problem& problem) {
    const std::vector<u64> shape = values_of(problem).shape;
    return {reduce::buffers_of(input_of(problem)).front(), dense_buffer("values", Access::write, problem.dtype, shape),
            dense_buffer("indices", Access::write, DType::i64, shape)};
}

u64 bytes_moved(const Problem& problem) {
    const reduce::Problem input = input_of(problem);
    return reduce::distinct_elements(input) * size_of(problem.dtype) +
           reduce::output_count(input) * problem.k * (size_of(problem.dtype) + size_of(DType::i64));
}

u64 batch_of(const Problem& problem) {
    if (axis_of(problem) == 0) {
        refuse("variable_batch: topk selects along axis 0, so its size cannot vary; put the rows first");
    }
    return problem.shape.front();
}

Problem with_batch(Problem problem, u64 batch) {
    problem.shape.front() = batch;
    return problem;
}

Constraints with_factor_defaults(const Problem& problem, Constraints constraints) {
    constexpr u64 least_split_length = 8192;
    if (constraints.policy == Policy::factor) {
        const bool splits = split_length(problem) >= least_split_length;
        constraints.min_size = constraints.min_size.value_or(splits ? std::max(least_split_length / 2, 4 * problem.k)
                                                                    : least_split_length);
        constraints.max_splits = constraints.max_splits.value_or(0);
    }
    return constraints;
}

} // namespace splitplan::topk
