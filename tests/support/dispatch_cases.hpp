#pragma once

// The geometry that the dispatch builder tests of Intel's compute-runtime assert.

#include "splitplan/plan/dispatch/range.hpp"

#include <optional>

namespace splitplan::test {

/// A size or `dim` that is zero is not asserted.
using ExpectedLaunch = Placement;

struct DispatchCase {
    dispatch::Mode mode;
    dispatch::Range range;
    std::size_t count;
    std::vector<ExpectedLaunch> launches;
};

std::vector<DispatchCase> intel_dispatch_cases();

void check_placements(const DispatchCase& expected, std::span<const Placement> placements);

} // namespace splitplan::test
