#pragma once

#include "lib/ops/attention/reference/tensors.hpp"

namespace splitplan::attention {

/// One row's softmax, and how far f32 arithmetic on its scores can move it.
struct Weights {
    struct Key {
        double weight = 0;
        double error = 0; ///< The most that its score's error adds to the weight, against the same total.
    };

    std::vector<Key> keys; ///< With a sink's, the weights add up to 1, or are all 0 or all NaN.
    double largest = 0;
    double total_error = 0; ///< The sum of the keys' errors.
    double least_total = 1; ///< What the weights add up to if every score errs downwards.
    bool uniform = false;   ///< Whether every score is exactly zero, so that no weight is rounded.
    double lse = -HUGE_VAL;
    double lse_error = 0;
};

/// `flushes` is whether subnormal elements of q and K may count as zero.
Weights weigh(const Problem& problem, const Tensors& tensors, const QueryRow& row, bool flushes);

} // namespace splitplan::attention
