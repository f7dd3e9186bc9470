#pragma once

#include "lib/ops/attention/reference/tensors.hpp"
#include "lib/reference/tolerance.hpp"

namespace splitplan::attention {

/// Every output and lse, with all of its error that is the same for every plan.
class Solution {
public:
    /// `flushes` is whether subnormal operands of the two multiplies may count as zero.
    Solution(const Problem& problem, const Tensors& tensors, Origin origin, bool flushes);

    /// `depth` is the most roundings of f32 between a key's term and the output.
    [[nodiscard]] Expected output(u64 number, double depth) const;
    [[nodiscard]] Expected lse(u64 row, double depth) const;

private:
    struct Output {
        double value = 0;
        double error = 0; ///< From the weights.
        double magnitudes = 0;
        double norm = HUGE_VAL; ///< Of the terms, where their signs are independent.
    };

    struct Lse {
        double value = 0;
        double error = 0;
    };

    void solve(const Problem& problem, const Tensors& tensors, u64 row);

    Origin origin_;
    bool flushes_;
    double v_scale_; ///< `Output` is without it.
    std::vector<Output> outputs_;
    std::vector<Lse> lses_;
};

} // namespace splitplan::attention
