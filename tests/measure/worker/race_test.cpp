#include "lib/measure/worker/race.hpp"
#include "lib/tune/search.hpp"
#include "splitplan/json/profile.hpp"
#include "support/support.hpp"

#include <random>
#include <set>

namespace splitplan::test {

namespace {

const TuningMethod method{{.samples = 25}, 0.005};

bool never() { return false; }

/// A clock with normal noise, on which one sample in twenty is held up.
Contender noisy(double time_us, double noise, std::mt19937_64& random) {
    return {[=, &random] { return time_us * (random() % 20 == 0 ? 3 : std::normal_distribution(1.0, noise)(random)); }};
}

TimedCandidates candidates_of(std::string_view json, u64 most) {
    return select_candidates(plan_from(json, "h100"), load_profile("h100"), most);
}

const TimedCandidate& choice_of(const TimedCandidates& candidates, Policy policy) {
    const auto found = std::ranges::find_if(
        candidates.list, [&](const TimedCandidate& each) { return std::ranges::count(each.policies, policy) != 0; });
    REQUIRE(found != candidates.list.end());
    return *found;
}

} // namespace

TEST_CASE("the interval of a median is that of the sign test") {
    // Ranks from the binomial distribution: the 1st of 6, the 4th of 15, the 8th of 25 and the 40th of 100.
    for (const auto& [count, rank] : {std::pair{1, 1}, {3, 1}, {6, 1}, {8, 1}, {9, 2}, {15, 4}, {25, 8}, {100, 40}}) {
        std::vector<double> samples(count);
        std::iota(samples.rbegin(), samples.rend(), 1.0);
        CHECK(summarise(samples).low == rank);
        CHECK(summarise(samples).high == count + 1 - rank);
    }
}

TEST_CASE("a race finds a winner that is 2% ahead, and spends little on clear losers") {
    std::mt19937_64 random(1); // NOLINT(*-random-generator-seed)
    int right = 0;
    u64 on_losers = 0;
    for (int turn = 0; turn < 200; ++turn) {
        std::vector<Contender> contenders;
        for (const double time_us : {10.2, 10.2, 10.0, 10.4, 15.0, 100.0}) {
            contenders.push_back(noisy(time_us, 0.01, random));
        }
        const std::vector<Statistics> times = race(contenders, method, never);
        right += std::ranges::min_element(times, {}, &Statistics::median) == times.begin() + 2 ? 1 : 0;
        on_losers += times[4].samples + times[5].samples;
    }
    CHECK(right >= 197);
    CHECK(on_losers < 200 * 2 * 4);
}

TEST_CASE("a drifting clock favours no contender") {
    double slowness = 1;
    const Contender contender{[&] { return slowness *= 1.002; }};
    const std::vector<Statistics> times = race(std::vector(8, contender), method, never);
    const auto [fastest, slowest] = std::ranges::minmax(times, {}, &Statistics::median);
    CHECK(slowness > 1.4);
    CHECK(slowest.median / fastest.median < 1.02);
}

TEST_CASE("a race ends on precision, samples or time, and keeps who must stay") {
    const auto steady = [](double time_us) { return [=] { return time_us; }; };
    const std::vector<Contender> contenders{
        {steady(2)}, {steady(4)}, {.sample = steady(4), .stays = true}, {.sample = steady(1), .can_win = false}};
    const auto counts = [&](const TuningMethod& chosen, bool late) {
        std::vector<u64> samples;
        std::ranges::transform(race(contenders, chosen, [&] { return late; }), std::back_inserter(samples),
                               &Statistics::samples);
        return samples;
    };
    CHECK(counts(method, false) == std::vector<u64>{6, 3, 6, 6});
    CHECK(counts(method, true) == std::vector<u64>{3, 3, 3, 3});
    CHECK(counts({{.samples = 2}, 0.005}, false) == std::vector<u64>{2, 2, 2, 2});
    CHECK(race(std::span(contenders).first(1), method, never, 1.5).front().samples == 3);
}

TEST_CASE("candidates hold each policy's choice, differ, and only grow with their number") {
    constexpr std::string_view json = R"({"op": "sum", "shape": [8, 151936], "axes": [1]})";
    const TimedCandidates many = candidates_of(json, 48);
    REQUIRE(many.list.size() == 48);
    CHECK(&choice_of(many, Policy::automatic) == many.list.data());
    CHECK(choice_of(many, Policy::none).plan.split.splits == 1);
    CHECK(choice_of(many, Policy::factor).plan.split.splits == 16);
    std::set<std::string> kernels;
    std::set<u64> splits;
    for (const TimedCandidate& candidate : many.list) {
        kernels.insert(candidate.kernel);
        splits.insert(candidate.plan.split.splits);
        CHECK(candidate.plan.problem == many.list.front().plan.problem);
    }
    CHECK(kernels.size() == 48);
    for (const Candidate& candidate : list_candidates(problem_from(json), load_profile("h100"))) {
        CHECK(splits.contains(candidate.split.splits));
    }
    const TimedCandidates few = candidates_of(json, 10);
    CHECK(std::ranges::equal(few.list, std::span(many.list).first(10), {}, &TimedCandidate::kernel,
                             &TimedCandidate::kernel));
    const TimedCandidates attention =
        candidates_of(R"({"op": "attention", "heads": 8, "head_dim": 64, "kv_len": 8192})", 1);
    CHECK(choice_of(attention, Policy::flash_attention).eligible);
}

TEST_CASE("a plan that breaks a constraint, or is wrong, cannot win") {
    TimedCandidates candidates = candidates_of(R"({"op": "sum", "dim": 65536, "max_splits": 4})", 6);
    for (TimedCandidate& candidate : candidates.list) {
        CHECK(candidate.eligible == (candidate.plan.split.splits <= 4));
        candidate.timing = {.outcome = Outcome::ok, .time = {.median = candidate.eligible ? 9.0 : 1.0}};
    }
    CHECK(!choice_of(candidates, Policy::factor).eligible);
    candidates.list[4].timing.time.median = 8;
    candidates.list[5].timing = {.outcome = Outcome::wrong};
    CHECK(winner_of(candidates.list) == &candidates.list[4]);

    const TimedCandidates invariant = candidates_of(R"({"op": "sum", "dim": 65536, "batch_invariant": true})", 48);
    CHECK(std::ranges::count(invariant.list, true, &TimedCandidate::eligible) == 1);
}

} // namespace splitplan::test
