#include "lib/measure/check.hpp"
#include "support/support.hpp"

#include <fmt/format.h>

namespace splitplan::test {

namespace {

Plan plan_for(std::string_view fields) {
    return plan_from(fmt::format(R"({{"op": "attention", "heads": 2, "kv_heads": 1, "head_dim": 16, "dtype": "bf16",
                                     "kv_len": 400, "policy": "padded", "splits": 4, {}}})",
                                 fields),
                     "h100");
}

/// What the check of `claimed` says when `run` is what runs.
std::string verdict(const Plan& claimed, const Plan& run) {
    static const Session session(BackendKind::emulator);
    return Testbed(session, claimed.problem).find_error(claimed, Program(session, run), 8).value_or("right");
}

} // namespace

TEST_CASE("attention: the check tells a right kernel from a nearly right one") {
    const Plan plan = plan_for(R"("kv_lens": [399])");
    CHECK(verdict(plan, plan) == "right");
    CHECK(verdict(plan, plan_for(R"("kv_lens": [398])")) != "right");
    CHECK(verdict(plan, plan_for(R"("kv_lens": [399], "window": 398)")) != "right");
    CHECK(contains(verdict(plan, plan_for(R"("kv_lens": [400])")), "nan"));
    CHECK(contains(verdict(plan, plan_for(R"("kv_lens": [399], "scale": 0.255)")), "output"));

    const Plan drafted = plan_for(R"("kv_lens": [399], "q_len": 2, "window": 50, "kv_dtype": "f8e4m3", "v_scale": 2)");
    CHECK(verdict(drafted, drafted) == "right");
    CHECK(contains(
        verdict(drafted, plan_for(R"("kv_lens": [399], "q_len": 2, "window": 49, "kv_dtype": "f8e4m3", "v_scale": 2)")),
        "token 0"));
    CHECK(verdict(drafted,
                  plan_for(R"("kv_lens": [399], "q_len": 2, "window": 50, "kv_dtype": "f8e4m3", "v_scale": 2.05)")) !=
          "right");

    Plan unmerged = plan;
    unmerged.launches.pop_back();
    CHECK(contains(verdict(plan, unmerged), "output 0 of sequence 0, head 0 is"));
}

} // namespace splitplan::test
