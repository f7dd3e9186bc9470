#pragma once

#include "splitplan/plan/planner.hpp"

#include <random>

namespace splitplan::test {

/// Seeded reductions of every operator and type, on contiguous, permuted, sliced and broadcast layouts.
class RandomProblems {
public:
    RandomProblems(u64 seed, u64 most_elements) : random_(seed), most_elements_(most_elements) {}

    /// Its constraints, about half of the time, force a split; some of those cannot be kept.
    Problem next();

    /// A softmax or a norm on such a layout.
    Problem next_normalisation();

    /// A top-k along one axis of such a layout.
    Problem next_topk();

    u64 below(u64 limit) { return random_() % limit; }

private:
    bool one_in(u64 odds) { return below(odds) == 0; }
    u64 size_up_to(u64 most);
    reduce::Problem choose_layout();
    void choose_shape(reduce::Problem& problem);
    void choose_strides(reduce::Problem& problem);
    void choose_types(reduce::Problem& problem);
    Constraints choose_constraints(u64 length);

    std::mt19937_64 random_;
    u64 most_elements_;
};

} // namespace splitplan::test
