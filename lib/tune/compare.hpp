#pragma once

#include "splitplan/tune/results.hpp"

namespace splitplan {

enum class Verdict : std::uint8_t { faster, slower, inconclusive, failed, fixed, added, removed };

inline Names names_of(Verdict /*verdict*/) {
    static constexpr auto names =
        std::to_array<std::string_view>({"faster", "slower", "inconclusive", "failed", "fixed", "added", "removed"});
    return names;
}

struct Thresholds {
    double noise = 0; ///< What two runs can differ by without their samples showing it.
    std::optional<double> fail_over;
};

/// One problem in two sets of results. Either may be absent; one that is there has a timing.
struct Comparison {
    Comparison(const SavedResult* old_result, const SavedResult* new_result, const Thresholds& thresholds);

    const SavedResult* before;
    const SavedResult* after;
    Verdict verdict = Verdict::inconclusive;
    std::optional<double> change; ///< The new time over the old, less 1.
    bool regression = false;      ///< Only with `fail_over`.
};

/// What makes two results the same problem: all but its name and its device.
std::string comparison_key(Problem problem);

Json comparison_to_json(const Comparison& comparison);

} // namespace splitplan
