#include "lib/measure/check.hpp"
#include "support/support.hpp"

namespace splitplan::test {

namespace {

/// What the check says of the plan after `damage`; it must pass before.
std::string verdict(std::string_view json, const std::function<void(Plan&)>& damage) {
    const Session session(BackendKind::emulator);
    const Plan plan = plan_from(json, "h100");
    Testbed testbed(session, plan.problem);
    const u64 probes = 2 * plan.split.splits;
    CHECK(!testbed.find_error(plan, Program(session, plan), probes));
    Plan damaged = plan;
    damage(damaged);
    return testbed.find_error(plan, Program(session, damaged), probes).value_or("passed");
}

} // namespace

TEST_CASE("a plan whose merge or last block is removed fails the check") {
    constexpr std::string_view json = R"({"op": "max", "dim": 5000, "splits": 8, "finish": "second_launch"})";
    CHECK(contains(verdict(json, [](Plan& plan) { plan.launches.pop_back(); }), "output 0 is nan"));
    CHECK(contains(verdict(json, [](Plan& plan) { --plan.launches.front().grid[0]; }), "output 0 is nan"));
}

TEST_CASE("one dropped element fails the check, whatever the operator and type") {
    for (const auto& [op, dtype] : {std::pair{"sum", "f32"},
                                    {"sum", "bf16"},
                                    {"mean", "f16"},
                                    {"prod", "f32"},
                                    {"sum", "i16"},
                                    {"max", "bf16"},
                                    {"argmin", "f32"},
                                    {"argmax", "u8"},
                                    {"any", "bool"},
                                    {"all", "f32"}}) {
        const std::string json = fmt::format(
            R"({{"op": "{}", "dtype": "{}", "dim": 20000, "splits": 4, "finish": "second_launch"}})", op, dtype);
        CAPTURE(json);
        CHECK(verdict(json, [](Plan& plan) {
                  plan.launches.front().kernel.define_index("length", 19999);
                  plan.launches.front().kernel.define_index("run", 19999);
              }) != "passed");
    }
}

TEST_CASE("an overflow on the way is reported with its fix, which works") {
    const auto error_with = [](std::string_view accumulator) {
        const Session session(BackendKind::emulator);
        const Plan plan = plan_from(fmt::format(R"({{"op": "mean", "dim": 4, "accumulator": "{}"}})", accumulator));
        const std::array values{3e38F, 3e38F, -3e38F, -3e38F};
        HostBuffers inputs;
        std::ranges::copy(std::as_bytes(std::span(values)), inputs.emplace_back(sizeof values).data());
        return Testbed(session, plan.problem, std::move(inputs))
            .find_error(plan, Program(session, plan))
            .value_or("passed");
    };
    CHECK(contains(error_with("f32"), "wider accumulator"));
    CHECK(error_with("f64") == "passed");
}

TEST_CASE("a narrow accumulator fails the check") {
    CHECK(contains(
        verdict(R"({"op": "sum", "dim": 20000, "dtype": "f16", "out_dtype": "f32", "policy": "none"})",
                [](Plan& plan) { plan.launches.front().kernel.define_type("Reduction", "Fold<f16, Plus<f16>, f32>"); }),
        "output 0 is"));
}

} // namespace splitplan::test
