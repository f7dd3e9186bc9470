#include "lib/cost/draws.hpp"
#include "lib/cost/shared_coefficients.hpp"
#include "lib/planner/batch_ranges.hpp"
#include "lib/planner/candidate_work.hpp"
#include "lib/planner/kernel_family.hpp"
#include "lib/planner/operations.hpp"
#include "lib/planner/overlap.hpp"
#include "splitplan/plan/batch.hpp"
#include "splitplan/plan/planning.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace splitplan {

namespace {

void refuse_split_constraints(const Constraints& constraints) {
    const auto asked = std::to_array<std::pair<std::string_view, bool>>({
        {"policy", constraints.policy != Policy::automatic},
        {"splits", constraints.splits.has_value()},
        {"chunk", constraints.chunk.has_value()},
        {"min_size", constraints.min_size > u64{0}},
        {"max_splits", constraints.max_splits > u64{0}},
        {"align", constraints.align > u64{1}},
        {"finish", constraints.finish.has_value()},
    });
    for (const auto& [field, given] : asked) {
        if (given) {
            refuse("{0}: this operation splits no axis; leave {0} out, and choose how it is launched with mode", field);
        }
    }
}

/// A policy that some operation has of its own is refused for the others.
void check_policy(Policy policy, const OperationType& type) {
    const auto owns = [&](const OperationType* each) { return std::ranges::count(each->own_policies, policy) != 0; };
    const auto owner = std::ranges::find_if(operation_types(), owns);
    if (owner != operation_types().end() && !owns(&type)) {
        refuse("policy: '{}' is a rule for op '{}' only; use auto, factor, padded or none", name_of(policy),
               join((*owner)->names));
    }
}

/// The problem must be complete.
void check_launch_options(const Problem& problem) {
    const bool varies = problem.constraints.variable_batch;
    if ((varies || problem.overlap) && !kernels_for(problem).has_source()) {
        refuse("{0}: only splitplan's own kernels have it; leave {0} out", varies ? "variable_batch" : "overlap");
    }
    if (varies && batch_of(problem) == 0) {
        refuse("variable_batch: the largest batch is 0; give 1 or more");
    }
}

/// The problem must be complete.
Plan plan_of(Problem problem, const Device& device, const Candidate& candidate) {
    Plan plan{.problem = std::move(problem),
              .device = device,
              .schedule = candidate.schedule,
              .estimate = {candidate.time_us}};
    if (length_to_split(plan.problem)) {
        plan.split = split_rule_of(plan.problem).require(candidate.split.splits, candidate.split.chunk);
    }

    Lowered lowered = kernels_for(plan.problem).lowered(plan);
    for (const Launch& launch : lowered.launches) {
        check_limits(launch, device);
    }
    plan.workspace = std::move(lowered.workspace);
    plan.launches = std::move(lowered.launches);
    return plan;
}

} // namespace

Operation::Operation() {
    static const Operation usual = operation_types().front()->default_problem();
    *this = usual;
}

bool Operation::operator==(const Operation& other) const { return type_ == other.type_ && type_->equal(*this, other); }

const OperationType* find_operation_type(std::string_view op) {
    const auto found = std::ranges::find_if(
        operation_types(), [&](const OperationType* type) { return std::ranges::count(type->names, op) != 0; });
    return found != operation_types().end() ? *found : nullptr;
}

Problem complete(Problem problem) {
    const OperationType& type = problem.operation.type();
    if (!type.splits_axis) {
        refuse_split_constraints(problem.constraints);
    }
    check_policy(problem.constraints.policy, type);
    problem.constraints = complete(problem.constraints);
    problem.operation = type.completed(problem.operation);
    check_launch_options(problem);
    return problem;
}

SplitRule split_rule_of(const Problem& problem) {
    return {length_to_split(problem).value_or(0), problem.operation.type().split_constraints(problem)};
}

void check_without_device(const Problem& problem) { static_cast<void>(split_rule_of(problem)); }

u64 revision_of(const Problem& problem) {
    return problem.operation.type().revision + (problem.overlap ? overlap_revisions : 0);
}

std::optional<u64> length_to_split(const Problem& problem) {
    return problem.operation.type().split_length(problem.operation);
}

std::vector<Buffer> buffers_of(const Problem& problem) { return problem.operation.type().buffers(problem.operation); }

u64 bytes_moved(const Problem& problem) { return problem.operation.type().traffic(problem.operation); }

Problem under_policy(Problem problem, Policy policy) {
    Constraints& constraints = problem.constraints;
    constraints.splits = constraints.chunk = std::nullopt;
    if (policy == Policy::factor) {
        constraints.min_size = constraints.max_splits = std::nullopt;
        constraints.align = constraints.max_workspace = std::nullopt;
    }
    constraints.policy = policy;
    constraints = complete(constraints);
    return problem;
}

std::vector<InMode<Problem>> in_each_mode(const Problem& problem) {
    std::vector<InMode<Problem>> modes;
    for (InMode<Operation>& each : problem.operation.type().modes(problem.operation)) {
        modes.push_back({each.mode, {problem.name, problem.device, problem.constraints, std::move(each.problem)}});
    }
    return modes;
}

std::optional<ByteMove> runtime_call_for(const Problem& problem) {
    return problem.operation.type().runtime_call(problem.operation);
}

Work work_of(const Problem& problem, const Profile& profile, const Candidate& candidate) {
    return kernels_for(problem).work(problem, profile, candidate);
}

const CoefficientTable& coefficients_of(const Operation& operation) { return *operation.type().coefficients; }

bool is_calibrated(const Profile& profile, const Operation& operation) {
    return profile.calibrated &&
           std::ranges::count(profile.calibrated_operations, coefficients_of(operation).name) != 0;
}

std::vector<Problem> calibration_problems(u64 round) {
    const auto bytes = static_cast<u64>(std::exp2(17 + 11 * std::fmod(0.5 + real(round) * std::numbers::phi, 1)));
    Draws draws(round);
    std::vector<Problem> problems;
    for (const OperationType* const type : operation_types()) {
        problems.push_back({.operation = type->drawn_problem(bytes, draws)});
    }
    return problems;
}

std::vector<const CoefficientTable*> coefficient_tables() {
    std::vector<const CoefficientTable*> tables{&shared::coefficients};
    std::ranges::transform(operation_types(), std::back_inserter(tables), &OperationType::coefficients);
    return tables;
}

std::vector<Candidate> list_candidates(const Problem& problem, const Profile& profile) {
    const KernelFamily& family = kernels_for(problem);
    std::vector<Candidate> all = family.listed(family.settled(complete(problem), profile), profile);
    std::ranges::stable_sort(all, {}, &Candidate::time_us);
    return all;
}

Plan make_plan(const Problem& problem, const Profile& profile) {
    const KernelFamily& family = kernels_for(problem);
    const Problem settled = family.settled(complete(problem), profile);
    Plan plan = plan_of(settled, profile.device, family.chosen(settled, profile));
    plan.estimate.calibrated = family.has_source() && is_calibrated(profile, settled.operation);
    if (settled.constraints.policy != Policy::automatic) {
        plan.recommended = family.chosen(under_policy(settled, Policy::automatic), profile);
    }
    if (settled.constraints.variable_batch) {
        plan.smaller = choose_batch_ranges(plan, profile);
    }
    return plan;
}

Plan make_plan(const Problem& problem, const Device& device, const Candidate& candidate) {
    return plan_of(complete(problem), device, candidate);
}

} // namespace splitplan
