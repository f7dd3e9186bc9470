#pragma once

#include "lib/measure/fixture.hpp"

namespace splitplan {

/// The calls of a step, to be timed back to back. Each works on buffers of its own, as a model's layers do.
class Chain {
public:
    /// A graph of more takes long to build, and no model's step has as many.
    static constexpr u64 max_calls = 100'000;

    /// Keeps a program that has passed its check, and copies of the buffers that its `count` calls rotate through.
    void add(Program program, const Fixture& fixture, u64 count);

    /// Takes one sample: the microseconds of all the calls.
    [[nodiscard]] Sample prepare(const Session& session, const Sampler& sampler) const;

private:
    struct Link {
        Program program;
        std::vector<DeviceMemory> memory;
        Calls calls;
    };

    std::vector<Link> links_;
    std::vector<u64> counts_;
};

/// The problem of each call in turn. Each problem's calls are spread evenly, and those of one count take turns in the
/// order given, so the problems of a layer repeat together.
std::vector<std::size_t> chain_order(std::span<const u64> counts);

} // namespace splitplan
