#pragma once

#include "splitplan/plan/planner.hpp"

#include <random>

namespace splitplan::test {

/// Seeded gemm problems of every type, with odd sizes and constraints that can always be kept.
class RandomGemm {
public:
    /// `most_products` bounds m times n times k, with m and n rounded up as a matrix unit does.
    RandomGemm(u64 seed, u64 most_products) : random_(seed), most_products_(most_products) {}

    Problem next();

    /// With quantised weights, experts or both, and at times an output of f32.
    Problem next_with_format_or_experts();

    u64 below(u64 limit) { return random_() % limit; }

private:
    /// From 1 to `most`, each power of two about as often.
    u64 size_up_to(u64 most);
    void choose_sizes(gemm::Problem& product, u64 matrices, u64 group);
    Constraints choose_constraints(u64 length);

    std::mt19937_64 random_;
    u64 most_products_;
};

} // namespace splitplan::test
