#include "splitplan/plan/normalisation/normalisation.hpp"
#include "support/random_plans.hpp"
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

    std::map<std::tuple<Pattern, Finish, bool>, u64> seen;
    const auto times_seen = [&](const Schedule& any) -> u64& {
        const auto& schedule = any.as<normalisation::Schedule>();
        return seen[{schedule.pattern, schedule.finish, schedule.width > 1}];
    };
    std::vector<Plan> plans;
    while (plans.size() < count) {
        std::optional<Plan> plan = draw_plan(random.next_normalisation(), random, times_seen);
        if (plan && (!emulated || volume(plan->launches[0].grid) * plan->launches[0].threads() < 10'000)) {
            ++times_seen(plan->schedule);
            plans.push_back(std::move(*plan));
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
