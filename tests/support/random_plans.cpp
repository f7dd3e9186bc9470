#include "support/random_plans.hpp"

#include "support/target.hpp"

#include <algorithm>

namespace splitplan::test {

Device draw_device(RandomProblems& random) {
    Device device = target().profile.device;
    if (random.below(6) == 0) {
        device.max_grid = {3, target().session.emulated() ? 2U : 200U, 65535};
    }
    return device;
}

std::vector<Candidate> candidates_on_target(const Problem& problem) {
    try {
        return list_candidates(problem, target().profile);
    } catch (const Error&) {
        return {};
    }
}

std::optional<Plan> draw_plan(const Problem& problem, RandomProblems& random,
                              const std::function<u64(const Schedule&)>& times_seen) {
    std::vector<Candidate> candidates = candidates_on_target(problem);
    if (candidates.empty()) {
        return std::nullopt;
    }
    std::ranges::rotate(candidates, candidates.begin() + static_cast<i64>(random.below(candidates.size())));
    const Candidate& candidate =
        *std::ranges::min_element(candidates, {}, [&](const Candidate& each) { return times_seen(each.schedule); });
    return make_plan(problem, draw_device(random), candidate);
}

} // namespace splitplan::test
