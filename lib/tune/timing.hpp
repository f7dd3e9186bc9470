#pragma once

#include "splitplan/bench/sampler.hpp"

namespace splitplan {

/// How measuring a plan ended. `skipped` is for a candidate that the time ran out on.
enum class Outcome : std::uint8_t { ok, refused, wrong, faulted, hung, skipped };

inline Names names_of(Outcome /*outcome*/) {
    static constexpr auto names =
        std::to_array<std::string_view>({"ok", "refused", "wrong", "faulted", "hung", "skipped"});
    return names;
}

struct Timing {
    Outcome outcome = Outcome::skipped;
    std::string error;
    Statistics time;
    double floor_us = 0;
    /// Whether the plan itself gave the outcome, and not the machine's state. Only then is it worth storing.
    bool lasting = false;

    [[nodiscard]] bool ok() const { return outcome == Outcome::ok; }
};

/// `status`, then `error` or the times.
Json timing_to_json(const Timing& timing);

/// Also reads the records of `bench`, which say only whether they are `verified`.
Timing timing_from_json(const Json& record);

/// `samples` is the most that a plan gets.
struct TuningMethod : Method {
    double precision = 0; ///< Sampling ends once each median's interval is within this share of it, either way.
};

Json method_to_json(const TuningMethod& method);

} // namespace splitplan
