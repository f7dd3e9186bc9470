// `variable_batch` in the reductions, and in softmax and the norms, which share their rules.

#include "splitplan/json/plan.hpp"
#include "splitplan/plan/batch.hpp"
#include "support/target.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace splitplan::test {

namespace {

/// Checks the fastest candidate that has this pattern and finish. `keys` are the problem's.
void check_varying(std::string_view keys, std::string_view pattern, std::string_view finish,
                   const Device& device = target().profile.device) {
    const Problem problem = complete(problem_from(fmt::format(R"({{{}, "variable_batch": true}})", keys)));
    const std::vector<Candidate> candidates = list_candidates(problem, target().profile);
    const auto found = std::ranges::find_if(candidates, [&](const Candidate& candidate) {
        const Json schedule = schedule_to_json(problem, candidate.schedule);
        return schedule["pattern"].get<std::string>() == pattern && schedule["finish"].get<std::string>() == finish;
    });
    REQUIRE_MESSAGE(found != candidates.end(), keys, ": no ", pattern);
    check_batches(make_plan(problem, device, *found));
}

} // namespace

TEST_CASE("each kernel of the reductions takes any batch up to its own") {
    check_varying(R"("op": "argmax", "shape": [37, 301], "axes": [1], "dtype": "bf16")", "rows", "none");
    check_varying(R"("op": "var", "shape": [11, 999], "axes": [1], "splits": 3, "finish": "single_launch")", "rows",
                  "single_launch");
    check_varying(R"("op": "sum", "shape": [3001, 7], "axes": [1], "dtype": "u8")", "short_rows", "none");
    check_varying(R"("op": "sum", "shape": [5, 90, 3], "axes": [1], "dtype": "f16", "splits": 2)", "narrow_columns",
                  "second_launch");
    check_varying(R"("op": "max", "shape": [5, 20, 75], "axes": [1], "dtype": "f16")", "skewed_columns", "none");
    check_varying(R"("op": "sum", "shape": [301, 5], "strides": [10, 2], "axes": [1])", "strided_columns", "none");
}

TEST_CASE("each kernel of softmax and the norms takes any batch up to its own") {
    check_varying(R"("op": "rms_norm", "shape": [37, 301], "axes": [1], "dtype": "bf16")", "rows", "none");
    check_varying(R"("op": "softmax", "shape": [11, 999], "axes": [1], "splits": 3, "finish": "single_launch")", "rows",
                  "single_launch");
    check_varying(R"("op": "softmax", "shape": [1001, 7], "axes": [1], "dtype": "f16")", "short_rows", "none");
    check_varying(R"("op": "layer_norm", "shape": [5, 40, 12], "axes": [1], "splits": 2)", "columns", "second_launch");
}

TEST_CASE("a smaller batch leaves out the spare blocks of a grid of several dimensions") {
    Device device = target().profile.device;
    device.max_grid = {4, 2, 65535};
    check_varying(R"("op": "sum", "shape": [7, 3000], "axes": [1], "splits": 3, "block_size": 64)", "rows",
                  "second_launch", device);
}

TEST_CASE("only a kept first axis that lies outermost can vary") {
    CHECK_REFUSED(plan_from(R"({"op": "sum", "shape": [8, 9], "axes": [0], "variable_batch": true})"),
                  "variable_batch: it varies axis 0");
    CHECK_REFUSED(
        plan_from(R"({"op": "softmax", "shape": [8, 9], "strides": [1, 8], "axes": [1], "variable_batch": true})"),
        "variable_batch: axis 0 must lie outermost");
}

} // namespace splitplan::test
