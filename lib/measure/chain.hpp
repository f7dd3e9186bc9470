#pragma once

#include "lib/measure/fixture.hpp"

namespace splitplan {

/// The calls of a step, to be timed back to back. Each works on buffers of its own, as a model's layers do.
class Chain {
public:
    /// A graph of more takes long to build, and no model's step has as many.
    static constexpr u64 max_calls = 100'000;

    /// Keeps a problem's plans, which have passed their checks, and copies of the buffers for its calls. `other`
    /// differs from `given` in `overlap` alone.
    void add(const Session& session, const Plan& given, const Plan& other, const Fixture& fixture);

    /// Whether every problem gave this value of `overlap`.
    [[nodiscard]] bool all_have(bool overlap) const;

    /// Takes one sample: the microseconds of all the calls. Without `overlap`, each call does as its problem says.
    [[nodiscard]] Sample prepare(const Session& session, const Sampler& sampler, std::optional<bool> overlap) const;

private:
    struct Link {
        Program without_overlap;
        Program with_overlap;
        bool overlap = false;
        std::vector<DeviceMemory> memory;
        Calls calls;
    };

    std::vector<Link> links_;
    std::vector<u64> counts_;
};

struct ChainTimes {
    Statistics as_given;
    double with_overlap_us = 0;
    double without_overlap_us = 0;
};

/// The problem of each call in turn. Each problem's calls are spread evenly, and those of one count take turns in the
/// order given, so the problems of a layer repeat together.
std::vector<std::size_t> chain_order(std::span<const u64> counts);

} // namespace splitplan
