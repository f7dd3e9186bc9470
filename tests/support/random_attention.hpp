#pragma once

#include "splitplan/plan/planner.hpp"

#include <random>

namespace splitplan::test {

/// Seeded attention problems of every type, layout and option, most of them ragged.
class RandomAttention {
public:
    /// `most_elements` bounds the live elements of K, times the tiles of query heads that read each.
    RandomAttention(u64 seed, u64 most_elements) : random_(seed), most_elements_(most_elements) {}

    /// Its constraints can always be kept.
    Problem next();

    u64 below(u64 limit) { return random_() % limit; }

private:
    bool one_in(u64 odds) { return below(odds) == 0; }
    u64 one_of(std::initializer_list<u64> choices) { return choices.begin()[below(choices.size())]; }
    void choose_model(attention::Problem& problem);
    std::vector<u64> strides_for(const std::vector<u64>& shape);
    void choose_strides(attention::Problem& problem);
    void choose_lengths(attention::Problem& problem);
    void choose_options(attention::Problem& problem);
    Constraints choose_constraints();

    std::mt19937_64 random_;
    u64 most_elements_;
};

} // namespace splitplan::test
