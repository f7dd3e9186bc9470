#include "lib/measure/check.hpp"
#include "support/support.hpp"

namespace splitplan::test {

TEST_CASE("gemm: the check tells a right kernel from one that drops a single vector or the merge") {
    const Session session(BackendKind::emulator);
    const Plan plan = plan_from(
        R"({"op": "gemm", "m": 1, "n": 1, "k": 40000, "dtype": "bf16", "splits": 2, "finish": "second_launch"})",
        "h100");
    const auto verdict = [&](const Plan& run) {
        return Testbed(session, plan.problem).find_error(plan, Program(session, run), 4).value_or("right");
    };
    CHECK(verdict(plan) == "right");

    Plan shortened = plan;
    const u64 chunk = plan.split.chunk;
    shortened.launches.front().kernel.set("line", config::Struct{"TileLine<Index>", {{2 * chunk, 0, chunk}, {39992}}});
    CHECK(verdict(shortened) != "right");

    Plan unmerged = plan;
    unmerged.launches.pop_back();
    CHECK(contains(verdict(unmerged), "y[0, 0] is"));
}

} // namespace splitplan::test
