#include "lib/planner/kernel_family.hpp"

#include "lib/ops/operation_type.hpp"
#include "lib/planner/overlap.hpp"
#include "lib/planner/stated_kernel.hpp"
#include "splitplan/plan/batch.hpp"

namespace splitplan {

namespace {

void check_block_size(const Constraints& constraints, const Device& device) {
    const u64 threads = constraints.block_size.value_or(device.wave_size);
    if (threads % device.wave_size != 0 || threads > device.max_block_size) {
        refuse("block_size: {} does not suit {}; give a multiple of its wave size {}, up to {}", threads, device.name,
               device.wave_size, device.max_block_size);
    }
}

class BuiltinKernels final : public KernelFamily {
public:
    [[nodiscard]] bool has_source() const override { return true; }

    [[nodiscard]] Problem settled(Problem problem, const Profile& profile) const override {
        check_block_size(problem.constraints, profile.device);
        return problem;
    }

    [[nodiscard]] std::vector<Candidate> listed(const Problem& problem, const Profile& profile) const override {
        return problem.operation.type().listed(problem, profile);
    }

    [[nodiscard]] Candidate chosen(const Problem& problem, const Profile& profile) const override {
        return problem.operation.type().fastest(problem, profile);
    }

    [[nodiscard]] Work work(const Problem& problem, const Profile& profile, const Candidate& candidate) const override {
        return problem.operation.type().work(problem, profile, candidate);
    }

    [[nodiscard]] Lowered lowered(const Plan& plan) const override {
        check_block_size(plan.problem.constraints, plan.device);
        const OperationType& type = plan.problem.operation.type();
        Lowered lowered = plan.problem.constraints.variable_batch ? type.lowered_for_batch(plan, batch_of(plan.problem))
                                                                  : type.lowered(plan);
        add_overlap(lowered.launches, plan.problem, plan.device);
        return lowered;
    }

    [[nodiscard]] u64 step(const Problem& /*problem*/) const override { return 1; }

    [[nodiscard]] Schedule read_schedule(const Problem& problem, const Keys& keys) const override {
        return problem.operation.type().read_schedule(keys);
    }

    [[nodiscard]] Properties write_schedule(const Problem& problem, const Schedule& schedule) const override {
        return problem.operation.type().write_schedule(schedule);
    }
};

} // namespace

const KernelFamily& kernels_for(const Problem& problem) {
    static const BuiltinKernels builtin;
    return states_kernel(problem.constraints) ? stated_kernel() : builtin;
}

void require_source(const Problem& problem) {
    if (!kernels_for(problem).has_source()) {
        refuse("tile, blocks_per_cu: they describe your own kernel, which splitplan cannot run or emit; leave them "
               "out, and give chunk to use the same split with splitplan's kernel, or kernel to run your own");
    }
}

} // namespace splitplan
