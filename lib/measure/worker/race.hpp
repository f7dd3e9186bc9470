#pragma once

#include "lib/measure/sampler.hpp"
#include "splitplan/plan/plan.hpp"

namespace splitplan {

/// `samples` is the most that a plan gets.
struct TuningMethod : Method {
    double precision = 0; ///< Sampling ends once each median's interval is within this share of it, either way.
};

Json method_to_json(const TuningMethod& method);

struct Contender {
    Sample sample;
    bool can_win = true; ///< One that cannot is timed only to compare with, and puts nobody out.
    bool stays = false;  ///< It is sampled to the end even if it is losing.
};

/// Samples the contenders in rounds, each in a new order, so that a drift of the GPU's clock falls on all alike. A
/// contender leaves once its interval lies clear above the leader's. The race ends when those who are left are as
/// precise as the method asks or have had its samples, or when `out_of_time`; but all get three samples, if the method
/// has so many. `to_beat_us` is the time of a leader from an earlier race.
std::vector<Statistics> race(std::span<const Contender> contenders, const TuningMethod& method,
                             const std::function<bool()>& out_of_time, std::optional<double> to_beat_us = std::nullopt);

struct RaceLimits {
    std::optional<double> budget_s;
    std::optional<double> to_beat_us; ///< Those that do not beat it need no precise time and no thorough check.
};

struct UserCandidate;

struct TimedCandidate {
    Plan plan;
    std::string kernel;           ///< Its `kernel_key`.
    std::vector<Policy> policies; ///< Those whose choice it is.
    bool eligible = true;         ///< False for a policy's choice that breaks the problem's constraints.
    Timing timing;
    std::vector<double> samples_us;      ///< Behind `timing`, unless that was resumed.
    bool resumed = false;                ///< The timing came from the store.
    std::shared_ptr<UserCandidate> user; ///< Of a user's kernel, whose plan has no schedule and no launches.
};

/// The fastest that is right and eligible, if any is.
const TimedCandidate* winner_of(std::span<const TimedCandidate> candidates);

} // namespace splitplan
