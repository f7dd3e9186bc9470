#include "lib/measure/worker/race.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <random>

namespace splitplan {

namespace {

constexpr u64 least_samples = 3;

/// The fewest that give a 95% interval.
constexpr u64 confident_samples = 6;

/// Until then, two equal contenders' ranges are apart too often, so a loser must be this much further behind.
constexpr double early_margin = 0.03;

} // namespace

std::vector<Statistics> race(std::span<const Contender> contenders, const TuningMethod& method,
                             const std::function<bool()>& out_of_time, std::optional<double> to_beat_us) {
    std::vector<std::vector<double>> samples(contenders.size());
    std::vector<Statistics> times(contenders.size());
    std::vector<std::size_t> left(contenders.size());
    std::iota(left.begin(), left.end(), std::size_t{0});
    std::minstd_rand random(contenders.size());
    for (u64 round = 1; round <= method.samples; ++round) {
        std::ranges::shuffle(left, random);
        double bar = to_beat_us.value_or(HUGE_VAL);
        for (const std::size_t at : left) {
            samples[at].push_back(contenders[at].sample());
            times[at] = summarise(samples[at]);
            bar = contenders[at].can_win ? std::min(bar, times[at].high) : bar;
        }
        if (round < least_samples) {
            continue;
        }
        bar *= 1 + method.precision + (round < confident_samples ? early_margin : 0);
        std::erase_if(left, [&](std::size_t at) { return !contenders[at].stays && times[at].low > bar; });
        const bool precise = round >= confident_samples && std::ranges::all_of(left, [&](std::size_t at) {
                                 return times[at].high - times[at].low <= 2 * method.precision * times[at].median;
                             });
        if (left.empty() || precise || out_of_time()) {
            break;
        }
    }
    return times;
}

Json method_to_json(const TuningMethod& method) {
    return {{"cache", name_of(method.cache)},
            {"launch", name_of(method.launch)},
            {"samples", method.samples},
            {"precision", method.precision}};
}

const TimedCandidate* winner_of(std::span<const TimedCandidate> candidates) {
    const TimedCandidate* winner = nullptr;
    for (const TimedCandidate& candidate : candidates) {
        if (candidate.eligible && candidate.timing.ok() &&
            (winner == nullptr || candidate.timing.time.median < winner->timing.time.median)) {
            winner = &candidate;
        }
    }
    return winner;
}

} // namespace splitplan
