#pragma once

#include "lib/measure/chain.hpp"
#include "splitplan/json/document.hpp"
#include "splitplan/plan/plan.hpp"

#include <optional>

namespace splitplan {

/// What all the calls of a problem, or of many, come to.
struct StepPart {
    u64 calls = 0;
    u64 bytes = 0;
    double time_us = 0;
};

/// The sums over the problems of a step, each taken `count` times.
class StepTotal {
public:
    /// `record` is a plan, or a record of `bench`. Nothing if it has no time that can be trusted.
    std::optional<StepPart> add(const Problem& problem, const Json& record);

    /// The calls were also timed back to back. That time then leads, and the sum is `separate_us`.
    void set_chain(const ChainTimes& times) { chain_ = times; }
    [[nodiscard]] const std::optional<ChainTimes>& chain() const { return chain_; }

    [[nodiscard]] const StepPart& sum() const { return sum_; }

    /// The value of `total`.
    [[nodiscard]] Json to_json() const;

private:
    StepPart sum_;
    u64 problems_ = 0;
    std::optional<double> floor_us_; ///< Only if times were measured.
    std::optional<ChainTimes> chain_;
    bool calibrated_ = true;
    bool emulated_ = false;
};

} // namespace splitplan
