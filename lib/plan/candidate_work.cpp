#include "splitplan/plan/candidate_work.hpp"

#include "splitplan/plan/attention/cost.hpp"
#include "splitplan/plan/dispatch/cost.hpp"
#include "splitplan/plan/gemm/cost.hpp"
#include "splitplan/plan/own_kernel.hpp"
#include "splitplan/plan/reduce/cost.hpp"
#include "splitplan/plan/transfer/cost.hpp"

namespace splitplan {

Work work_of(const Problem& problem, const Profile& profile, const Candidate& candidate) {
    if (problem.constraints.for_own_kernel()) {
        return own_kernel_work(problem, profile.device, candidate.split);
    }
    return std::visit(
        [&]<class Op>(const Op& operation) {
            return work_of(operation, problem.constraints, profile,
                           {candidate.split, std::get<typename Op::Schedule>(candidate.schedule)});
        },
        problem.operation);
}

} // namespace splitplan
