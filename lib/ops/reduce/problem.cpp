#include "lib/ops/reduce/problem.hpp"
#include "lib/ops/reduce/geometry.hpp"
#include "lib/ops/reduce/types.hpp"
#include "lib/plan/strides.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace splitplan::reduce {

namespace {

constexpr u64 max_custom_bytes = 64;

std::vector<i64> canonical_axes(const Problem& problem) {
    const auto rank = static_cast<i64>(problem.shape.size());
    if (!problem.axes) {
        std::vector<i64> all(problem.shape.size());
        std::iota(all.begin(), all.end(), i64{0});
        return all;
    }
    std::vector<i64> axes = *problem.axes;
    if (axes.empty() && rank != 0) {
        refuse("axes: the list is empty; name an axis, or leave axes out to reduce them all");
    }
    for (i64& axis : axes) {
        if (axis < -rank || axis >= rank) {
            refuse("axes: {} is outside a shape of rank {}; use {} to {}", axis, rank, -rank, rank - 1);
        }
        axis += axis < 0 ? rank : 0;
    }
    std::ranges::sort(axes);
    if (const auto twice = std::ranges::adjacent_find(axes); twice != axes.end()) {
        refuse("axes: axis {} is named twice; name it once", *twice);
    }
    return axes;
}

/// An empty axis counts as one here too, so that the other axes are still held to the size limit.
std::vector<u64> contiguous_strides(const Problem& problem) {
    std::vector<u64> strides = dense_strides(problem.shape);
    const u64 elements = strides.empty() ? 1 : saturating_multiply(strides[0], std::max<u64>(problem.shape[0], 1));
    if (saturating_multiply(elements, input_bytes(problem)) > max_tensor_bytes) {
        refuse("shape: the tensor is past the limit of 2^62 bytes; use smaller sizes");
    }
    return strides;
}

void check_custom(const CustomOperator& custom) {
    if (!std::has_single_bit(custom.element_alignment) || custom.element_alignment > 16 || custom.element_bytes == 0 ||
        custom.element_bytes > max_custom_bytes || custom.element_bytes % custom.element_alignment != 0) {
        refuse("custom: give the element's sizeof (at most {}) and alignof (at most 16)", max_custom_bytes);
    }
}

void check_options(const Problem& problem) {
    if (problem.correction != 0 && !is_spread(problem.op)) {
        refuse("correction: a {} has none; leave it out", name_of(problem.op));
    }
    if (!std::isfinite(problem.correction) || problem.correction < 0) {
        refuse("correction: {} is not a finite number from 0 up; use 0, or 1 for a sample's variance",
               problem.correction);
    }
    if (problem.select_last_index && !is_arg(problem.op)) {
        refuse("select_last_index: a {} has none; leave it out", name_of(problem.op));
    }
}

} // namespace

Problem complete(Problem problem) {
    if (problem.shape.size() > max_rank) {
        refuse("shape: rank {} is past the limit of {}; merge neighbouring axes", problem.shape.size(), max_rank);
    }
    if (problem.custom) {
        check_custom(*problem.custom);
    }
    check_options(problem);
    problem.axes = canonical_axes(problem);
    problem.strides = problem.strides.value_or(contiguous_strides(problem));
    if (problem.strides->size() != problem.shape.size()) {
        refuse("strides: {} given for a shape of rank {}; give one an axis", problem.strides->size(),
               problem.shape.size());
    }
    if (saturating_multiply(span_of(problem), input_bytes(problem)) > max_tensor_bytes) {
        refuse("strides: the tensor spans more than the limit of 2^62 bytes; use smaller strides");
    }
    if (split_length(problem) == 0 && !is_arithmetic(problem.op) && !is_truth(problem.op) &&
        !is_statistic(problem.op)) {
        refuse("shape: {} of an empty axis has no value; give each reduced axis a size of 1 or more",
               name_of(problem.op));
    }
    complete_types(problem);
    if (saturating_multiply(output_count(problem), output_bytes(problem)) > max_tensor_bytes) {
        refuse("shape: the output is past the limit of 2^62 bytes; use smaller sizes");
    }
    return problem;
}

bool reduces_axis(const Problem& problem, std::size_t axis) {
    return !problem.axes || std::ranges::binary_search(*problem.axes, static_cast<i64>(axis));
}

u64 split_length(const Problem& problem) {
    u64 length = 1;
    for (std::size_t axis = 0; axis < problem.shape.size(); ++axis) {
        length *= reduces_axis(problem, axis) ? problem.shape[axis] : 1;
    }
    return length;
}

std::vector<Buffer> buffers_of(const Problem& problem) {
    Buffer input{"input",
                 Access::read,
                 problem.dtype,
                 problem.shape,
                 span_of(problem) * input_bytes(problem),
                 input_bytes(problem)};
    Buffer output{"output",
                  Access::write,
                  output_type(problem),
                  {},
                  output_count(problem) * output_bytes(problem),
                  output_bytes(problem)};
    for (std::size_t axis = 0; axis < problem.shape.size(); ++axis) {
        if (!reduces_axis(problem, axis)) {
            output.shape.push_back(problem.shape[axis]);
        }
    }
    const std::vector<u64> dense = contiguous_strides(problem);
    for (std::size_t axis = 0; axis < dense.size() && input.bytes != 0 && problem.strides; ++axis) {
        if (problem.shape[axis] != 1 && problem.strides->at(axis) != dense[axis]) {
            input.strides = *problem.strides;
        }
    }
    if (problem.custom) {
        input.alignment = output.alignment = problem.custom->element_alignment;
    }
    return {std::move(input), std::move(output)};
}

u64 bytes_moved(const Problem& problem) {
    return distinct_elements(problem) * input_bytes(problem) + output_count(problem) * output_bytes(problem);
}

} // namespace splitplan::reduce
