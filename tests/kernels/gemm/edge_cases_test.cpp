#include "lib/reference/elements.hpp"
#include "splitplan/plan/planner.hpp"
#include "support/gemm_inputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <ranges>

namespace splitplan::test {

namespace {

Plan plan_for(std::string_view fields) { return plan_on_target(fmt::format(R"({{"op": "gemm", {}}})", fields)); }

/// Seven tiles of 4 by 16 and a short one, whose K is shared in chunks that end anywhere in them.
Plan shared_plan(Finish finish, u64 k, u64 chunk) {
    const Problem problem{.operation = gemm::Problem{4, 117, k, DType::bf16}};
    const Device& device = target().profile.device;
    const gemm::Schedule schedule{
        gemm::Sharing::across_tiles, matrix_unit_of(device, DType::bf16), 4, 16, 128, 2, 128, 2, finish};
    return make_plan(problem, device, {{k, ceil_div(k, chunk), chunk, k}, schedule});
}

} // namespace

TEST_CASE("gemm: a small product is the one worked out on paper") {
    CHECK(multiply(plan_for(R"("m": 2, "n": 3, "k": 3)"), {{1, 2, 3, 4, 5, 6}, {1, 0, 0, 1, 1, 1, 0, -1, 2}}) ==
          std::vector<double>{1, 6, 4, 4, 15, 7});
}

TEST_CASE("gemm: an empty k gives zeros, and an empty m or n launches nothing") {
    CHECK(multiply(plan_for(R"("m": 2, "n": 2, "k": 0)"), {{}, {}}) == std::vector<double>(4));
    CHECK(plan_for(R"("m": 0, "n": 5, "k": 4096)").launches.empty());
    CHECK(plan_for(R"("m": 5, "n": 0, "k": 4096)").launches.empty());
}

TEST_CASE("gemm: sums and partials are f32, and are rounded once") {
    // Each half of K adds up to far more than f16 holds, and bf16 would lose the 1.
    std::vector<double> x(1024, 1000);
    std::fill(x.begin() + 512, x.end(), -1000);
    const std::vector<double> w(1024, 1);
    x[0] = 1001;
    for (const char* const finish : {"single_launch", "second_launch"}) {
        const Plan plan = plan_for(fmt::format(R"("m": 1, "n": 1, "k": 1024, "splits": 2, "finish": "{}")", finish));
        CHECK(multiply(plan, {x, w}) == std::vector<double>{1});
    }
}

TEST_CASE("gemm: NaN and infinity reach only their own row and column, also past an odd k") {
    constexpr u64 k = 261;
    std::vector<double> x(3 * k, 1);
    std::vector<double> w(3 * k, 1);
    x[k] = NAN;
    w[2 * k - 1] = HUGE_VAL;
    const std::vector<double> y = multiply(plan_for(R"("m": 3, "n": 3, "k": 261)"), {x, w});
    CHECK(fmt::format("{:.0f}", fmt::join(y | std::views::transform([](double each) { return std::abs(each); }),
                                          " ")) == "261 inf 261 nan nan nan 261 inf 261");
}

TEST_CASE("gemm: padding may leave whole chunks empty") {
    check_plan(plan_for(R"("m": 3, "n": 20, "k": 3, "policy": "padded", "splits": 8)"));
}

TEST_CASE("gemm: work ranges that run across tiles give every tile its segments, under either finish") {
    for (const Finish finish : {Finish::single_launch, Finish::second_launch}) {
        check_plan(shared_plan(finish, 640, 192));
        check_plan(shared_plan(finish, 333, 960));
    }
}

TEST_CASE("gemm: with batch_invariant a row's result does not change with m or n") {
    constexpr u64 k = 4500;
    const auto first_output = [&](u64 m, u64 n) {
        const Plan plan =
            plan_for(fmt::format(R"("m": {}, "n": {}, "k": {}, "dtype": "f32", "batch_invariant": true)", m, n, k));
        Testbed testbed(target().session, plan.problem);
        CHECK(!testbed.find_error(plan, Program(target().session, plan)));
        return format_element(DType::f32, testbed.host().back().data());
    };
    CHECK(first_output(1, 2) == first_output(11, 2));
    CHECK(first_output(1, 2) == first_output(3, 40));
}

TEST_CASE("gemm: 200 calls give 200 identical results") {
    const Session& session = target().session;
    const u64 k = session.emulated() ? 256 : 50'000;
    for (const char* const finish : {"single_launch", "second_launch"}) {
        const Plan plan =
            plan_for(fmt::format(R"("m": 3, "n": {}, "k": {}, "dtype": "f32", "splits": 4, "finish": "{}")",
                                 session.emulated() ? 2 : 500, k, finish));
        const Program program(session, plan);
        Testbed testbed(session, plan.problem);
        REQUIRE(!testbed.find_error(plan, program));
        const HostMemory& first = testbed.host().back();
        const HostMemory again(first.size());
        int identical = 0;
        for (int call = 0; call < 200; ++call) {
            session.gpu().fill(testbed.device().back(), std::byte{0xff}, first.size());
            program.enqueue(testbed.device(), session.gpu().stream());
            session.gpu().copy(again.data(), testbed.device().back(), first.size());
            identical += std::ranges::equal(first.span(), again.span()) ? 1 : 0;
        }
        CHECK(identical == 200);
    }
}

TEST_CASE("gemm: w may hold more than 2^32 elements" * doctest::test_suite("large")) {
    check_plan(plan_for(R"("m": 1, "n": 70001, "k": 65600)"));
}

} // namespace splitplan::test
