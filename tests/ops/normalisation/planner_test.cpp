#include "lib/ops/normalisation/problem.hpp"
#include "splitplan/json/profile.hpp"
#include "support/support.hpp"

#include <set>

namespace splitplan::test {

TEST_CASE("many rows are held in registers, and a lone long one is split") {
    for (const char* const device : {"h100", "mi300x"}) {
        const Plan many =
            plan_from(R"({"op": "rms_norm", "shape": [8192, 4096], "axes": [1], "dtype": "bf16"})", device);
        const auto& schedule = many.schedule.as<normalisation::Schedule>();
        CHECK(many.launches.size() == 1);
        CHECK(schedule.lanes * schedule.width * schedule.unroll >= 4096);

        const Plan lone = plan_from(R"({"op": "softmax", "dim": "4M", "finish": "second_launch"})", device);
        CHECK(lone.launches.size() == 2);
        CHECK(lone.workspace.bytes() == 8 * lone.split.splits);
    }
}

TEST_CASE("a split row takes one launch only where the profile allows that, or it is asked for") {
    const auto finishes = [](std::string_view json, const char* device) {
        std::set<Finish> found;
        for (const Candidate& candidate : list_candidates(problem_from(json), load_profile(device))) {
            found.insert(candidate.schedule.as<normalisation::Schedule>().finish);
        }
        return found;
    };
    constexpr std::string_view split = R"({"op": "softmax", "dim": 99999, "splits": 8})";
    CHECK(finishes(split, "h100") == std::set{Finish::single_launch, Finish::second_launch});
    CHECK(finishes(split, "mi300x") == std::set{Finish::second_launch});
    CHECK(finishes(R"({"op": "softmax", "dim": 99999, "splits": 8, "finish": "single_launch"})", "mi300x") ==
          std::set{Finish::single_launch});
    // These blocks could not run together.
    CHECK(finishes(R"({"op": "softmax", "dim": "64M", "splits": 8192})", "h100") == std::set{Finish::second_launch});
}

TEST_CASE("short odd rows go through shared memory, unless there are gaps between them") {
    const auto pattern = [](std::string_view json) {
        return plan_from(json, "h100").schedule.as<normalisation::Schedule>().pattern;
    };
    CHECK(pattern(R"({"op": "softmax", "shape": [1000000, 17], "axes": [1], "dtype": "f16"})") ==
          normalisation::Pattern::short_rows);
    CHECK(pattern(R"({"op": "softmax", "shape": [1000000, 17], "strides": [18, 1], "axes": [1], "dtype": "f16"})") ==
          normalisation::Pattern::rows);
}

TEST_CASE("a norm's weight and bias have the shape of a row, and its output is contiguous") {
    const Problem problem =
        complete(problem_from(R"({"op": "layer_norm", "shape": [2, 3, 5], "strides": [1, 2, 12], "axes": [-1, 0]})"));
    const std::vector<Buffer> buffers = buffers_of(problem.operation.as<normalisation::Problem>());
    REQUIRE(buffers.size() == 4);
    CHECK(buffers[0].bytes == 4 * 54);
    CHECK(buffers[1].shape == std::vector<u64>{2, 5});
    CHECK(buffers[2].name == "bias");
    CHECK(buffers[3].bytes == 4 * 30);
}

TEST_CASE("an empty softmax launches nothing") {
    CHECK(plan_from(R"({"op": "softmax", "shape": [4, 0], "axes": [1]})").launches.empty());
    CHECK(plan_from(R"({"op": "rms_norm", "shape": [0, 4], "axes": [1]})").launches.empty());
}

TEST_CASE("softmax and the norms refuse what they cannot do, by name") {
    CHECK_REFUSED(plan_from(R"({"op": "softmax", "dim": 8, "dtype": "i32"})"), "dtype: softmax does not take i32");
    CHECK_REFUSED(plan_from(R"({"op": "softmax", "dim": 8, "eps": 1})"), "eps: a softmax has none");
    CHECK_REFUSED(plan_from(R"({"op": "rms_norm", "dim": 8, "eps": -1})"), "eps: -1");
    CHECK_REFUSED(plan_from(R"({"op": "softmax", "dim": 8, "axes": [1]})"), "axes: 1");
    CHECK_REFUSED(plan_from(R"({"op": "softmax", "dim": 8, "dtype": "f8e4m3"})"),
                  "dtype: softmax does not take f8e4m3");
}

} // namespace splitplan::test
