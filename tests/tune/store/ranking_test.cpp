#include "lib/tune/compare.hpp"
#include "lib/tune/store/chooser.hpp"
#include "lib/tune/store/keys.hpp"
#include "splitplan/plan/planner.hpp"
#include "support/support.hpp"

#include <nlohmann/json.hpp>

#include <random>

namespace splitplan::test {

namespace {

Plan sum_in(u64 splits) {
    return plan_from(fmt::format(R"({{"op": "sum", "dim": 4096, "splits": {}}})", splits), "h100");
}

/// A store whose rows are added a day apart. Times are multiples of what the model expects of its own plan.
struct History {
    Scratch scratch;
    std::string path = scratch.path() / "store.db";
    Plan untuned = plan_from(R"({"op": "sum", "dim": 4096})", "h100");
    std::string compiler = "first";
    int day = 0;

    void add(const Plan& plan, double time, const Json& changes = Json::object()) {
        Json record = candidate_to_json(plan);
        record.merge_patch(changes);
        const std::string date = fmt::format("2030-01-{:02}T00:00:00Z", ++day);
        const StoredTiming row{{problem_key(plan.problem), device_key(plan.device), "Test GPU", compiler,
                                R"({"cache":"cold","launch":"graph"})", "digest of " + date},
                               record.value("status", "ok"),
                               time * untuned.estimate.time_us,
                               to_text(record),
                               date};
        Store(path, Store::Mode::write).add(std::span(&row, 1));
    }

    [[nodiscard]] Json origin() const { return parse_json(Chooser(path).choose(untuned).origin); }
    [[nodiscard]] u64 splits() const { return Chooser(path).choose(untuned).plan.split.splits; }
    [[nodiscard]] Json older() const { return {{"revision", revision_of(untuned.problem) - 1}}; }
};

Record timed(double time_us, double floor_us, u64 samples) {
    static const Problem problem = sum_in(1).problem;
    const Statistics time{.median = time_us, .low = time_us * 0.995, .high = time_us * 1.005, .samples = samples};
    return {.problem = problem,
            .timing = Timing{Outcome::ok, "", time, floor_us},
            .conditions = {"h100", "Test GPU", "", "cold", "graph"}};
}

} // namespace

TEST_CASE_FIXTURE(History, "an older choice counts and says so, until the model expects to beat it by over 10%") {
    add(untuned, 1.5, older());
    add(sum_in(8), 1.2, older());
    CHECK(origin()["from"] == "model");
    add(sum_in(4), 1.09, older());
    CHECK(splits() == 4);
    CHECK(origin()["older"] == true);
    CHECK(contains(origin()["note"].get<std::string>(), "with older kernels"));
    add(sum_in(2), 1.1);
    add(sum_in(16), 0.5, older());
    CHECK(splits() == 2);
    CHECK(origin()["older"] == false);
}

TEST_CASE_FIXTURE(History, "a newer compiler's rows beat an older one's, which count until then") {
    add(sum_in(4), 0.8);
    compiler = "second";
    add(plan_from(R"({"op": "max", "dim": 64})", "h100"), 1);
    CHECK(splits() == 4);
    CHECK(origin()["older"] == true);
    add(sum_in(8), 1);
    CHECK(splits() == 8);
}

TEST_CASE_FIXTURE(History, "a refit of the model leaves a tuned choice in use") {
    add(sum_in(2), 2, {{"untuned", true}});
    add(sum_in(4), 1.8);
    CHECK(splits() == 4);
}

TEST_CASE_FIXTURE(History, "timing a plan again outdates the others only if its time has changed") {
    add(sum_in(2), 1);
    add(sum_in(4), 0.8);
    add(sum_in(2), 1.01);
    CHECK(splits() == 4);
    add(sum_in(2), 1.1);
    CHECK(splits() == 2);
    add(sum_in(2), 1, {{"status", "wrong"}});
    CHECK(origin()["reason"] == "the newest stored plans failed");
}

TEST_CASE_FIXTURE(History, "a time with overlap or a variable batch outdates no other") {
    const auto rows_in = [](u64 splits, std::string_view keys) {
        return plan_from(fmt::format(R"({{"op": "sum", "shape": [4, 4096], "axes": 1, "splits": {}{}}})", splits, keys),
                         "h100");
    };
    untuned = plan_from(R"({"op": "sum", "shape": [4, 4096], "axes": 1})", "h100");
    add(rows_in(2, ""), 1);
    add(rows_in(4, ""), 0.8);
    for (const std::string_view keys : {R"(, "overlap": true)", R"(, "variable_batch": true)"}) {
        add(rows_in(2, keys), 0.5);
        CHECK(splits() == 4);
    }
}

TEST_CASE_FIXTURE(History, "a schedule that the kernel cannot run any more is passed over with the reason") {
    add(sum_in(4), 0.5, {{"schedule", {{"pattern", "spiral"}}}});
    CHECK(origin()["from"] == "model");
    CHECK(contains(origin()["reason"].get<std::string>(), "spiral"));
    add(sum_in(8), 0.4, {{"schedule", {{"block_size", 4096}}}});
    add(sum_in(2), 1);
    CHECK(splits() == 2);
    CHECK(contains(origin()["passed_over"].get<std::string>(), "block_size"));
}

TEST_CASE("no ranking turns on the state of CUDA's graphs") {
    const Record slow_state = timed(3.5, 3.05, 15);
    const Record fast_state = timed(3.3, 2.7, 15);
    CHECK(rank({&fast_state, &slow_state}).winner() == &slow_state);
    CHECK(rank({&slow_state, &fast_state}).winner() == &slow_state);
}

TEST_CASE("in either state of CUDA's graphs the gate passes equal plans and catches 5% of 3 us") {
    std::mt19937_64 random(1); // NOLINT(*-random-generator-seed)
    const auto within = [&](double most) { return std::uniform_real_distribution(-most, most)(random); };
    const auto state = [&] { return random() % 2 == 0 ? 0 : -0.35; };
    const auto compared = [&](double time_us, double slowdown, double drift) {
        const double floor_noise = std::max(0.03, 0.01 * time_us);
        const auto run = [&](double true_us, u64 samples, double shift, double floor_shift) {
            return std::vector{timed(true_us * (1 + within(drift)) + shift,
                                     0.9 * time_us + floor_shift + within(floor_noise), samples)};
        };
        // Only 0.2.1 left the state unpinned. After a floor in the faster state, its plan could be in either.
        const double floor_shift = state();
        const double shift = floor_shift != 0 && slowdown == 1 ? state() : floor_shift;
        const Comparison comparison =
            compare_records(run(time_us, 6, shift, floor_shift), run(time_us * slowdown, 15, 0, 0), {.fail_over = 0.05})
                .front();
        return fmt::format("{} {}", comparison.verdict == Verdict::slower, comparison.regression);
    };
    for (int turn = 0; turn < 100; ++turn) {
        for (const double time_us : {3.0, 7.0, 15.0, 100.0}) {
            CHECK(compared(time_us, 1, 0.008) == "false false");
        }
        CHECK(compared(3, 1.05, 0.003) == "true true");
    }
}

} // namespace splitplan::test
