#pragma once

#include "lib/ops/gemm/problem.hpp"
#include "lib/reference/reference.hpp"
#include "lib/reference/tolerance.hpp"

namespace splitplan::gemm {

/// What a row of x or w holds at the two ends of its type's range.
struct RowRange {
    double largest = 0;    ///< Of the finite magnitudes.
    double subnormals = 0; ///< How many.
    double subnormal_sum = 0;

    void add(std::span<const double> values, DType type);
};

/// How far a plan's order of arithmetic can take an output from the exact sum, before its last rounding.
class ErrorBound {
public:
    ErrorBound(const Problem& problem, const Plan& plan, Origin origin);

    /// `magnitudes` is the sum of the products' magnitudes.
    [[nodiscard]] double of(double magnitudes, const RowRange& x, const RowRange& w) const;

private:
    double relative_;
    double underflow_;
    double scaled_underflow_; ///< Where a scale follows, relative to the weights.
    double subnormal_loss_;   ///< For each subnormal operand, relative to the other operand.
    bool flushes_;
};

} // namespace splitplan::gemm
