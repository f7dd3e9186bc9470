#include "lib/ops/normalisation/setting.hpp"

#include "lib/ops/reduce/batch.hpp"
#include "splitplan/plan/launch.hpp"

#include <algorithm>
#include <numeric>

namespace splitplan::normalisation {

namespace {

std::vector<reduce::Axis> axes_of(const reduce::Problem& statistic, bool reduced) {
    std::vector<reduce::Axis> axes;
    u64 output_stride = 1;
    for (std::size_t axis = statistic.shape.size(); axis-- > 0;) {
        if (reduce::reduces_axis(statistic, axis) == reduced && statistic.shape[axis] != 1) {
            axes.insert(axes.begin(), {statistic.shape[axis], reduce::stride_of(statistic, axis), output_stride});
        }
        output_stride *= statistic.shape[axis];
    }
    return reduce::merge_neighbours(axes, true);
}

bool is_contiguous(const reduce::Axis& axis) { return axis.input_stride == 1 && axis.result_stride == 1; }

} // namespace

Setting::Setting(const Problem& problem, const Constraints& asked, const Device& target)
    : constraints(asked), device(target), op(problem.op), statistic(statistic_of(problem)),
      state(reduce::state_of(statistic)),
      geometry{axes_of(statistic, false), axes_of(statistic, true), reduce::output_count(statistic),
               reduce::split_length(statistic), reduce::span_of(statistic)},
      element_bytes(size_of(problem.dtype)), full_width(vector_bytes / element_bytes) {}

bool Setting::has_contiguous_rows() const {
    return geometry.reduced.size() == 1 && is_contiguous(geometry.reduced.back());
}

bool Setting::has_slabs() const {
    const auto is_dense = [](const reduce::Axis& axis) { return axis.input_stride == axis.result_stride; };
    const reduce::Axis& slab = geometry.kept.front();
    return slab.size > 1 && slab.size * slab.input_stride == geometry.span &&
           std::ranges::all_of(geometry.kept, is_dense) && std::ranges::all_of(geometry.reduced, is_dense);
}

u64 Setting::positions_to_join(u64 width) const {
    const reduce::Axis& line = geometry.reduced.back();
    const bool is_matrix = geometry.kept.size() == 1 && geometry.reduced.size() == 1 &&
                           is_contiguous(geometry.kept.back()) && line.input_stride == geometry.outputs;
    const bool joins = is_matrix && factors_of(op) == 0 && geometry.outputs % width != 0 && line.size >= 2 * width;
    return joins ? 2 * width / std::gcd(width, geometry.outputs) : 1;
}

u64 Setting::aligned_width(Pattern pattern) const {
    const reduce::Axis& inner = (pattern == Pattern::columns ? geometry.kept : geometry.reduced).back();
    const bool varies =
        pattern == Pattern::columns && geometry.kept.size() == 1 && reduce::batch_varies(statistic, constraints);
    u64 width = is_contiguous(inner) && !varies ? std::gcd(full_width, inner.size) : 1;
    for (const auto* const axes : {&geometry.kept, &geometry.reduced}) {
        for (const reduce::Axis& axis : *axes) {
            width = &axis == &inner ? width : std::gcd(width, std::gcd(axis.input_stride, axis.result_stride));
        }
    }
    return width;
}

} // namespace splitplan::normalisation
