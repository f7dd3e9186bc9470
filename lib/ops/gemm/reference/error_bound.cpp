#include "lib/ops/gemm/reference/error_bound.hpp"

#include "lib/ops/gemm/tiling.hpp"
#include "lib/reference/any_order.hpp"

namespace splitplan::gemm {

namespace {

/// Covers the trees over a thread group's lanes and the merging lanes.
constexpr double fixed_roundings = 32;

/// A generated product's root mean square over its mean magnitude.
double generated_form_factor(const Problem& problem) { return problem.weight_format == WeightFormat::none ? 1.5 : 2; }

/// A sum of quantised weights' products is made up to so many times larger after the matrix unit, beside its scale.
constexpr double largest_late_factor = 512;

MatrixUnit unit_of(const Problem& problem, const Plan& plan) {
    return has_unknown_order(plan) ? matrix_unit_of(plan.device, problem.dtype) : plan.schedule.as<Schedule>().matrix;
}

/// Each layer of a block adds up its part of each step of a segment. Then come the layers, and then the segments.
double rounding_depth(const Problem& problem, const Plan& plan) {
    if (has_unknown_order(plan)) {
        return matrix_roundings(MatrixUnit::mma) / 16 * static_cast<double>(problem.k) + fixed_roundings;
    }
    const auto& schedule = plan.schedule.as<Schedule>();
    const Tiling tiling = tile(Setting(problem, plan.problem.constraints, plan.device), plan.split, schedule);
    const u64 layers = schedule.slices * tiling.fold;
    const u64 segment = std::min<u64>(tiling.line.chunk, problem.k);
    const u64 chain = std::min(ceil_div(ceil_multiple(segment, schedule.step), layers), ceil_multiple(segment, 64));
    const double per_product =
        schedule.matrix == MatrixUnit::portable ? 1.0 / kernels::fma_lanes : matrix_roundings(schedule.matrix) / 16;
    const u64 merges = layers / tiling.layer_lanes + tiling.most_segments / tiling.merge_lanes;
    return per_product * static_cast<double>(chain) + static_cast<double>(merges) + fixed_roundings;
}

double relative_error(const Problem& problem, const Plan& plan, Origin origin) {
    const double depth = rounding_depth(problem, plan);
    const double norm = generated_form_factor(problem) / std::sqrt(static_cast<double>(std::max<u64>(problem.k, 1)));
    return origin == Origin::generated ? random_summing_error(depth, 1, norm) : summing_error(depth, 1);
}

/// A matrix unit may flush a product or a sum that is below f32's normal range.
double underflow_of(const Problem& problem, MatrixUnit unit) {
    const double step = unit == MatrixUnit::portable ? 2 * f32_roundoff : 2;
    const double factor = problem.weight_format == WeightFormat::none ? 1 : largest_late_factor;
    return static_cast<double>(problem.k) * step * least_normal(DType::f32) * factor;
}

} // namespace

void RowRange::add(std::span<const double> values, DType type) {
    const double normal = least_normal(type);
    for (const double value : values) {
        const double size = std::abs(value);
        if (size > largest && std::isfinite(size)) {
            largest = size;
        }
        if (size < normal && size != 0) {
            ++subnormals;
            subnormal_sum += size;
        }
    }
}

// A matrix unit aligns products by their operands' exponents, so it takes a subnormal to be as large as a normal.
ErrorBound::ErrorBound(const Problem& problem, const Plan& plan, Origin origin)
    : relative_(relative_error(problem, plan, origin)), underflow_(underflow_of(problem, unit_of(problem, plan))),
      scaled_underflow_(problem.weight_format == WeightFormat::none ? 0 : underflow_),
      subnormal_loss_(summing_error(matrix_roundings(MatrixUnit::mma), least_normal(problem.dtype))),
      flushes_(flushes_subnormals(plan.device, unit_of(problem, plan))) {}

double ErrorBound::of(double magnitudes, const RowRange& x, const RowRange& w) const {
    const auto lost = [&](const RowRange& row) {
        return flushes_ ? row.subnormal_sum : row.subnormals * subnormal_loss_;
    };
    return relative_ * magnitudes + (lost(x) + scaled_underflow_) * w.largest + lost(w) * x.largest + underflow_;
}

} // namespace splitplan::gemm
