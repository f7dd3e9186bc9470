// The built-in profiles against the timings in configs/timings.

#include "lib/planner/candidate_work.hpp"
#include "lib/tune/calibration.hpp"
#include "splitplan/json/profile.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

#include <nlohmann/json.hpp>

#include <sstream>

namespace splitplan::test {

namespace {

Calibration recorded(std::string_view name, const Profile& profile) {
    const Outcome unpacked =
        shell(fmt::format("gzip -dc '{}/configs/timings/{}.jsonl.gz'", SPLITPLAN_SOURCE_DIR, name));
    REQUIRE(unpacked.status == 0);
    Calibration calibration(profile);
    std::istringstream lines(unpacked.out);
    for (std::string line; std::getline(lines, line);) {
        calibration.add(Json::parse(line));
    }
    return calibration;
}

} // namespace

TEST_CASE("the model chooses and estimates well on timings that it was not fitted to") {
    for (const std::string device : {"h100", "h200"}) {
        const Profile profile = load_profile(device);
        const Calibration held_out = recorded(device + "-held-out", profile);
        for (const CoefficientTable* const table : coefficient_tables()) {
            if (table->name == "reduce" || table->name == "attention" || table->name == "gemm") {
                const Accuracy accuracy = accuracy_of(held_out.problems(), *table, profile);
                INFO(device, " ", std::string(table->name));
                CHECK(accuracy.problems >= 40);
                // docs/cost-model.md says why products are harder to carry from one GPU to another.
                const bool carried_over = device == "h200" && table->name == "gemm";
                CHECK(accuracy.regret < (carried_over ? 1.04 : device == "h200" ? 1.025 : 1.02));
                CHECK(accuracy.median_error < (device == "h200" && table->name != "reduce" ? 0.05 : 0.04));
            }
        }
    }
}

TEST_CASE("the model chooses well among the ways to normalise rows that it was not fitted to") {
    const Profile profile = load_profile("h100");
    const Calibration held_out = recorded("h100-fused-held-out", profile);
    const Accuracy accuracy = accuracy_of(held_out.problems(), *held_out.problems().front().table, profile);
    CHECK(accuracy.problems >= 40);
    CHECK(accuracy.regret < 1.035);
    CHECK(accuracy.median_error < 0.05);
}

TEST_CASE("the h100 profile is the one that its timings support") {
    const Profile profile = load_profile("h100");
    const Calibration timings = recorded("h100", profile);
    REQUIRE(timings.problems().size() > 500);
    const double loss = mean_loss(timings.problems(), profile);
    CHECK(mean_loss(timings.problems(), fit_profile(timings.problems(), profile, 2)) > 0.99 * loss);

    // So the check above would see a profile that was left behind.
    Profile stale = profile;
    stale.costs.second_launch_us *= 1.5;
    CHECK(0.99 * mean_loss(timings.problems(), stale) > loss);
}

} // namespace splitplan::test
