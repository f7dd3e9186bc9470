#include "splitplan/plan/normalisation/normalisation.hpp"
#include "support/random_problems.hpp"
#include "support/target.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace splitplan::test {

TEST_CASE("random shapes of softmax and the norms match the reference, at any alignment") {
    using normalisation::Pattern;
    const Profile& profile = target().profile;
    const bool emulated = target().session.emulated();
    const u64 count = number_setting("SPLITPLAN_TEST_CASES", emulated ? 32 : 200);
    RandomProblems random(number_setting("SPLITPLAN_TEST_SEED", profile.device.wave_size),
                          emulated ? 6'000 : 1'000'000);

    // Any candidate must be right, not only the fastest, so each plan is of the kind that was seen least.
    std::map<std::tuple<Pattern, Finish, bool>, u64> seen;
    const auto times_seen = [&](const Candidate& candidate) -> u64& {
        const auto& schedule = candidate.schedule.as<normalisation::Schedule>();
        return seen[{schedule.pattern, schedule.finish, schedule.width > 1}];
    };
    std::vector<Plan> plans;
    while (plans.size() < count) {
        const Problem problem = random.next_normalisation();
        std::vector<Candidate> candidates;
        try {
            candidates = list_candidates(problem, profile);
        } catch (const Error&) {
            continue;
        }
        std::ranges::rotate(candidates, candidates.begin() + static_cast<i64>(random.below(candidates.size())));
        const Candidate& candidate =
            *std::ranges::min_element(candidates, {}, [&](const Candidate& each) { return times_seen(each); });
        // A short grid forces 64-bit indices and blocks along y and z, as a huge tensor would.
        Device device = profile.device;
        if (random.below(6) == 0) {
            device.max_grid = {3, emulated ? 2U : 200U, 65535};
        }
        Plan plan = make_plan(problem, device, candidate);
        if (const Launch& launch = plan.launches.front();
            !emulated || volume(launch.grid) * launch.threads() < 10'000) {
            ++times_seen(candidate);
            plans.push_back(std::move(plan));
        }
    }
    CHECK(std::ranges::count_if(seen, [](const auto& kind) { return kind.second != 0; }) >= 9);
    precompile(plans);
    for (const Plan& plan : plans) {
        check_plan(plan, {.seed = random.below(1000), .offset = 0});
        check_plan(plan, {.seed = random.below(1000), .offset = 1 + random.below(15)});
    }
}

} // namespace splitplan::test
