#include "support/random_attention.hpp"
#include "support/target.hpp"

namespace splitplan::test {

namespace {

attention::Schedule& schedule_of(Candidate& candidate) { return candidate.schedule.as<attention::Schedule>(); }

bool is_shared(Candidate candidate) { return schedule_of(candidate).sharing == attention::Sharing::across_sequences; }

bool is_grouped(Candidate candidate) { return schedule_of(candidate).matrix == MatrixUnit::wgmma; }

/// Any candidate must be right, not only the fastest, and so must the portable multiply.
Candidate pick(std::vector<Candidate> candidates, RandomAttention& random) {
    if (random.below(3) != 0 && std::ranges::any_of(candidates, is_shared)) {
        std::erase_if(candidates, std::not_fn(is_shared));
    }
    if (random.below(2) != 0 && std::ranges::any_of(candidates, is_grouped)) {
        std::erase_if(candidates, std::not_fn(is_grouped));
    }
    Candidate candidate = candidates[random.below(candidates.size())];
    if (random.below(8) == 0 && !is_grouped(candidate)) {
        schedule_of(candidate).matrix = MatrixUnit::portable;
    }
    return candidate;
}

} // namespace

TEST_CASE("random shapes of attention, with random lengths, layouts, options and schedules, match the reference") {
    Profile profile = target().profile;
    const bool emulated = target().session.emulated();
    if (emulated) {
        profile.device.compute_units = 6; // Few blocks, so that each takes several steps and several segments.
    }
    // A case costs about four times what a reduction does.
    const u64 count = ceil_div(number_setting("SPLITPLAN_TEST_CASES", emulated ? 128 : 400), 4);
    RandomAttention random(number_setting("SPLITPLAN_TEST_SEED", profile.device.wave_size),
                           emulated ? 50'000 : 3'000'000);
    std::vector<Plan> plans;
    while (plans.size() < count) {
        const Problem problem = random.next();
        plans.push_back(make_plan(problem, profile.device, pick(list_candidates(problem, profile), random)));
    }
    precompile(plans);
    for (const Plan& plan : plans) {
        check_plan(plan, {.seed = random.below(1000), .offset = random.below(4) == 0 ? 1 + random.below(7) : 0});
    }
}

} // namespace splitplan::test
