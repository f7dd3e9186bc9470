#include "lib/planner/operations.hpp"
#include "splitplan/json/profile.hpp"
#include "splitplan/plan/planning.hpp"
#include "support/target.hpp"

#include <numeric>

namespace splitplan::test {

TEST_CASE("every operation is right with overlap, at any alignment") {
    for (const OperationType* const type : operation_types()) {
        Problem problem = type->examples().front();
        problem.overlap = true;
        const Plan plan = make_plan(problem, target().profile);
        REQUIRE(plan.launches.front().early == plan.device.early_launch);
        if (plan.device.early_launch) {
            check_plan(plan, {.offset = 1});
        }
    }
}

TEST_CASE("a compute unit has room for its share of an early launch's blocks, and for no more") {
    const Profile profile = load_profile("h100");
    for (const u64 share : {1U, 2U, 3U, 8U}) {
        const u64 blocks = share * profile.device.compute_units - 5;
        const Problem problem = problem_from(fmt::format(
            R"({{"op": "dispatch", "global": {}, "local": 64, "mode": "none", "overlap": true}})", 64 * blocks));
        const Launch launch = make_plan(problem, profile).launches.at(0);
        REQUIRE(launch.grid[0] == blocks);
        CHECK(profile.unit_shared_bytes / (launch.shared_bytes + profile.block_reserved_bytes) == share);
    }
}

TEST_CASE("calls that overlap see what the call before them wrote") {
    const Session& session = target().session;
    const u64 size = session.emulated() ? 64 : 2048;
    const u64 calls = session.emulated() ? 5 : 501;
    for (const char* const choice : {R"("splits": 1)", R"("splits": 2, "finish": "second_launch")"}) {
        // The weights move each element of x one place on, so one stale read spoils all that follows.
        const Plan plan = plan_on_target(fmt::format(
            R"({{"op": "gemm", "dtype": "f32", "m": 1, "n": {0}, "k": {0}, "overlap": true, {1}}})", size, choice));
        std::vector<float> weights(size * size);
        for (u64 row = 0; row < size; ++row) {
            weights[row * size + (row + 1) % size] = 1;
        }
        std::vector<float> values(size);
        std::iota(values.begin(), values.end(), 0.0F);
        Gpu& gpu = session.gpu();
        const DeviceMemory w(session, 4 * size * size);
        const std::array vectors{DeviceMemory(session, 4 * size), DeviceMemory(session, 4 * size)};
        gpu.copy(w.data(), weights.data(), 4 * size * size);
        gpu.copy(vectors[0].data(), values.data(), 4 * size);
        const Program program(session, plan);
        gpu.capture([&] {
            for (u64 call = 0; call < calls; ++call) {
                program.enqueue(std::array<void*, 3>{vectors[call % 2].data(), w.data(), vectors[1 - call % 2].data()},
                                gpu.stream());
            }
        })();
        std::vector<float> got(size);
        gpu.copy(got.data(), vectors[calls % 2].data(), 4 * size);
        std::ranges::rotate(values, values.begin() + static_cast<std::ptrdiff_t>(calls % size));
        CHECK(got == values);
    }
}

} // namespace splitplan::test
