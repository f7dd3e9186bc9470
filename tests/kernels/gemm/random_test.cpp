#include "support/random_gemm.hpp"
#include "support/target.hpp"

#include <set>

namespace splitplan::test {

namespace {

using Kind = std::tuple<gemm::Sharing, Finish, gemm::Mainloop, MatrixUnit>;

Kind kind_of(const Candidate& candidate) {
    const auto& schedule = candidate.schedule.as<gemm::Schedule>();
    return {schedule.sharing, schedule.finish, schedule.mainloop, schedule.matrix};
}

/// Any candidate must be right, not only the fastest. A kind that has not run yet goes first.
Candidate pick(const std::vector<Candidate>& candidates, std::set<Kind>& seen, RandomGemm& random) {
    const auto unseen =
        std::ranges::find_if(candidates, [&](const Candidate& each) { return !seen.contains(kind_of(each)); });
    const Candidate& candidate = unseen != candidates.end() ? *unseen : candidates[random.below(candidates.size())];
    seen.insert(kind_of(candidate));
    return candidate;
}

/// `emulated_cases` is four times as many as run in the emulator.
void check_random(Problem (RandomGemm::*next)(), u64 emulated_cases, u64 emulated_products) {
    Profile profile = target().profile;
    const bool emulated = target().session.emulated();
    if (emulated) {
        profile.device.compute_units = 7; // Few blocks, so that each takes several steps and several segments.
    }
    const u64 count = ceil_div(number_setting("SPLITPLAN_TEST_CASES", emulated ? emulated_cases : 400), 4);
    RandomGemm random(number_setting("SPLITPLAN_TEST_SEED", profile.device.wave_size),
                      emulated ? emulated_products : 300'000'000);
    std::vector<Plan> plans;
    std::set<Kind> seen;
    while (plans.size() < count) {
        const Problem problem = (random.*next)();
        plans.push_back(make_plan(problem, profile.device, pick(list_candidates(problem, profile), seen, random)));
    }
    precompile(plans);
    for (const Plan& plan : plans) {
        check_plan(plan, {.seed = random.below(1000), .offset = random.below(4) == 0 ? 1 + random.below(8) : 0});
    }
}

} // namespace

TEST_CASE("random shapes of gemm, with random schedules and alignments, match the reference") {
    check_random(&RandomGemm::next, 128, 1'500'000);
}

TEST_CASE("random products on quantised weights and on experts match the reference") {
    check_random(&RandomGemm::next_with_format_or_experts, 16, 600'000);
}

} // namespace splitplan::test
