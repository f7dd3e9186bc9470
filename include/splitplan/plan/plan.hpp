#pragma once

// Problems and plans, as plain values.

#include "splitplan/plan/launch.hpp"
#include "splitplan/plan/operation.hpp"
#include "splitplan/plan/split.hpp"

#include <optional>
#include <string>
#include <vector>

namespace splitplan {

/// One way to run a problem. It is small, so that many can be scored; only the winner is lowered to launches.
template <class Typed>
struct CandidateOf {
    Split split;
    Typed schedule;
    double time_us = 0;
};
using Candidate = CandidateOf<Schedule>;

/// A problem in one of the modes that its operation can be launched in.
template <class Typed>
struct InMode {
    std::string_view mode;
    Typed problem;
};

struct Lowered {
    Workspace workspace;
    std::vector<Launch> launches;
};

struct Problem {
    std::string name;
    std::string device; ///< As the user named it; empty for the default.
    Constraints constraints;
    Operation operation;
    u64 count = 1;        ///< Its calls in one step of a model. Only totals use it.
    bool overlap = false; ///< May start while the kernel before it ends, where the GPU can.

    bool operator==(const Problem&) const = default;
};

/// The buffers that a call takes, in order. The problem must be complete.
std::vector<Buffer> buffers_of(const Problem& problem);

struct Estimate {
    double time_us = 0;
    bool calibrated = false;
};

/// With `variable_batch`: the choice for the batches from `batch` down to the next range's.
struct BatchRange {
    u64 batch = 0;
    Candidate candidate;
};

struct Plan {
    Problem problem; ///< With every default filled in.
    Device device;
    Split split;
    Schedule schedule;
    Workspace workspace;
    std::vector<Launch> launches;
    Estimate estimate;
    std::optional<Candidate> recommended; ///< What `auto` would do, if the policy is another.
    std::vector<BatchRange> smaller;      ///< Falling. The plan itself serves the batches above the first.
};

} // namespace splitplan
