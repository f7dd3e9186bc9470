#include "support/random_plans.hpp"
#include "support/target.hpp"

#include <map>
#include <set>

namespace splitplan::test {

namespace {

const reduce::Schedule& schedule_of(const Candidate& candidate) { return candidate.schedule.as<reduce::Schedule>(); }

/// Any candidate must be right, not only the fastest. This takes one of the pattern and finish that were seen least.
class CandidatePicker {
public:
    const Candidate& pick(const std::vector<Candidate>& candidates, RandomProblems& random) {
        const auto times_seen = [&](const Candidate& candidate) { return seen_[kind_of(candidate)]; };
        const u64 fewest = times_seen(std::ranges::min(candidates, {}, times_seen));
        for (;;) {
            if (const Candidate& candidate = candidates[random.below(candidates.size())];
                times_seen(candidate) == fewest) {
                ++seen_[kind_of(candidate)];
                return candidate;
            }
        }
    }

    [[nodiscard]] std::size_t patterns_seen() const {
        std::set<reduce::Pattern> patterns;
        for (const auto& [kind, count] : seen_) {
            if (count != 0) {
                patterns.insert(kind.first);
            }
        }
        return patterns.size();
    }

private:
    using Kind = std::pair<reduce::Pattern, Finish>;
    static Kind kind_of(const Candidate& candidate) {
        return {schedule_of(candidate).pattern, schedule_of(candidate).finish};
    }

    std::map<Kind, u64> seen_;
};

} // namespace

TEST_CASE("random shapes, strides, types, splits and alignments match the reference") {
    const Profile& profile = target().profile;
    const bool emulated = target().session.emulated();
    const u64 count = number_setting("SPLITPLAN_TEST_CASES", emulated ? 200 : 400);
    RandomProblems random(number_setting("SPLITPLAN_TEST_SEED", profile.device.wave_size),
                          emulated ? 12'000 : 2'000'000);
    CandidatePicker picker;
    std::vector<Plan> plans;
    while (plans.size() < count) {
        const Problem problem = random.next();
        std::vector<Candidate> candidates = candidates_on_target(problem);
        if (candidates.empty()) {
            continue;
        }
        // Emulating a thread takes far longer than a thread's few loads do.
        const double slowest = 4 * candidates.front().time_us;
        std::erase_if(candidates, [&](const Candidate& each) { return each.time_us > slowest; });
        const Device device = draw_device(random);
        Plan plan = make_plan(problem, device, picker.pick(candidates, random));
        const Launch& launch = plan.launches.front();
        if (!emulated || launch.grid[0] * launch.grid[1] * launch.grid[2] * launch.threads() < 200'000) {
            plans.push_back(std::move(plan));
        }
    }
    CHECK(picker.patterns_seen() == names_of(reduce::Pattern{}).size());
    precompile(plans);
    for (const Plan& plan : plans) {
        check_plan(plan, {.seed = random.below(1000), .offset = 0});
        check_plan(plan, {.seed = random.below(1000), .offset = 1 + random.below(15)});
    }
}

} // namespace splitplan::test
