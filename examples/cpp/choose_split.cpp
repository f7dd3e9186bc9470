// Asks the planner how an argmax over a vocabulary should be split on two GPUs. It needs neither.

#include <splitplan/json/profile.hpp>
#include <splitplan/plan/planner.hpp>

#include <iostream>

int main() {
    using namespace splitplan;
    const Problem problem{.operation = reduce::Problem{.op = reduce::Op::argmax, .shape = {8, 151936}, .axes = {{1}}}};
    for (const char* const device : {"mi300x", "h100"}) {
        const Plan plan = make_plan(problem, load_profile(device));
        std::cout << device << ": " << plan.split.splits << " splits of " << plan.split.chunk << '\n';
    }
}
