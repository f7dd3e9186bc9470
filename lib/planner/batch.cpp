#include "splitplan/plan/batch.hpp"

#include "lib/ops/operation_type.hpp"
#include "splitplan/plan/planning.hpp"

#include <algorithm>

namespace splitplan {

u64 batch_of(const Problem& problem) { return problem.operation.type().batch(problem.operation); }

Problem with_batch(Problem problem, u64 batch) {
    problem.operation = problem.operation.type().resized(problem.operation, batch);
    return problem;
}

std::vector<Plan> plans_by_batch(const Plan& plan) {
    std::vector plans{plan};
    plans.front().smaller.clear();
    for (const auto& [batch, candidate] : plan.smaller) {
        plans.push_back(make_plan(with_batch(plan.problem, batch), plan.device, candidate));
    }
    return plans;
}

std::vector<Launch> launches_for_batch(const Plan& plan, u64 batch) {
    if (!plan.problem.constraints.variable_batch) {
        refuse("batch: this op has one size; create it with variable_batch");
    }
    if (const u64 most = batch_of(plan.problem); batch == 0 || batch > most) {
        refuse("batch: {} is not from 1 to the problem's {}", batch, most);
    }
    std::vector<Launch> launches = plan.problem.operation.type().lowered_for_batch(plan, batch).launches;
    if (launches.size() != plan.launches.size()) {
        fail("a batch of {} has other launches than its plan", batch);
    }
    // Only the sizes of a launch vary. The planner's wrapper is no part of what the operation lowers.
    for (std::size_t at = 0; at < launches.size(); ++at) {
        const Launch& compiled = plan.launches[at];
        Kernel& kernel = launches[at].kernel;
        if (kernel.name != compiled.kernel.name ||
            std::ranges::mismatch(kernel.config, compiled.kernel.config).in1 != kernel.config.end()) {
            fail("a batch of {} has another {} than its plan", batch, kernel.name);
        }
        kernel = compiled.kernel;
        launches[at].early = compiled.early;
        launches[at].shared_bytes = std::max(launches[at].shared_bytes, compiled.shared_bytes);
    }
    return launches;
}

} // namespace splitplan
