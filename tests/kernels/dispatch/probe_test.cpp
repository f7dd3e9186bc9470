#include "splitplan/plan/planner.hpp"
#include "support/target.hpp"

#include <random>

namespace splitplan::test {

namespace {

using dispatch::Mode;

class RandomDispatches {
public:
    RandomDispatches(u64 seed, u64 most_items) : random_(seed), most_items_(most_items) {}

    Problem next() {
        dispatch::Problem problem{.mode = static_cast<Mode>(below(3))};
        dispatch::Range& range = problem.range;
        const u64 dim = 1 + below(3);
        const auto longest = static_cast<u64>(std::pow(most_items_, 1.0 / static_cast<double>(dim)));
        const u64 widest_group = std::array<u64, 3>{300, 24, 8}.at(dim - 1);
        const bool has_local = below(4) != 0;
        Dim3 widths{};
        range.dim = dim;
        for (std::size_t axis = 0; axis < dim; ++axis) {
            range.global[axis] = 1 + below(below(4) == 0 ? 5 : longest);
            range.local[axis] = has_local ? 1 + below(widest_group) : 0;
            range.offset[axis] = below(2) * below(u64{1} << below(41));
            widths[axis] = below(5);
        }
        if (const u64 borders = below(3); problem.mode == Mode::kernel && borders != 0) {
            (borders == 1 ? problem.halo : problem.boundary) = widths;
        }
        return {.operation = problem};
    }

private:
    u64 below(u64 limit) { return random_() % limit; }

    std::mt19937_64 random_;
    u64 most_items_;
};

std::string error_of(const Plan& plan) {
    const Session& session = target().session;
    return Testbed(session, plan.problem).find_error(plan, Program(session, plan)).value_or("");
}

} // namespace

TEST_CASE("dispatch: random geometries visit each work item exactly once") {
    const bool emulated = target().session.emulated();
    RandomDispatches random(target().profile.device.wave_size, emulated ? 6'000 : 2'000'000);
    std::size_t most_launches = 0;
    for (int count = 0; count < (emulated ? 200 : 600); ++count) {
        const Plan plan = make_plan(random.next(), target().profile);
        most_launches = std::max(most_launches, plan.launches.size());
        check_plan(plan);
    }
    CHECK(most_launches >= 8);
}

TEST_CASE("dispatch: a range past the grid's limits is still visited exactly once") {
    Profile small = target().profile;
    small.device.max_grid = {5, 3, 2};
    small.device.max_grid_threads = 40;
    RandomDispatches random(7, 2'000);
    std::size_t most_launches = 0;
    for (int count = 0; count < 40; ++count) {
        Problem problem = random.next();
        dispatch::Problem regrouped = problem.operation.as<dispatch::Problem>();
        regrouped.range.local = {10, 3, 2};
        problem.operation = regrouped;
        const Plan plan = make_plan(problem, small);
        most_launches = std::max(most_launches, plan.launches.size());
        check_plan(plan);
    }
    CHECK(most_launches > dispatch::max_regions);
    const Plan tall = plan_on_target(R"({"op": "dispatch", "global": "1x70001", "local": "1x1"})");
    CHECK(tall.launches.size() == 2);
    check_plan(tall);
}

TEST_CASE("dispatch: all 27 regions, listed regions and an empty range run") {
    const Plan bordered =
        plan_on_target(R"({"op": "dispatch", "global": "21x9x7", "offset": "3,0,5", "halo": "4,2,1"})");
    CHECK(bordered.launches.size() == dispatch::max_regions);
    check_plan(bordered);
    check_plan(plan_on_target(R"({"op": "dispatch", "regions": [
        {"global": [10, 3], "offset": [5, 7], "local": [4, 2]},
        {"global": [3, 6], "offset": [5, 10]},
        {"global": [7, 6], "offset": [8, 10], "local": [8, 8]}]})"));
    check_plan(plan_on_target(R"({"op": "dispatch", "global": 0})"));
}

TEST_CASE("dispatch: the probe finds a launch that is missing or repeated") {
    const Plan sound = plan_on_target(R"({"op": "dispatch", "global": "10x7", "local": "4x4", "offset": "100,200"})");
    Plan plan = sound;
    plan.launches.pop_back();
    CHECK(error_of(plan) == "work item (108, 204, 0) was visited 0 times");
    plan = sound;
    plan.launches.push_back(plan.launches[1]);
    CHECK(error_of(plan) == "work item (108, 200, 0) was visited 2 times");
}

} // namespace splitplan::test
