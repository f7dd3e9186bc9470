#pragma once

#include "lib/ops/definition.hpp"

namespace splitplan {

/// Makes an `OperationType` of an operation's functions and its `Definition`.
template <IsOperation Op>
class DefinedType final : public OperationType {
    using Typed = typename Op::Schedule;

public:
    explicit DefinedType(Definition<Op> definition)
        : definition_(std::move(definition)), fields_(definition_.fields()),
          schedule_fields_(definition_.schedule_fields()) {
        title = definition_.title;
        names = definition_.names.all;
        revision = Op::revision;
        splits_axis = definition_.axis.has_value();
        fields = fields_.fields();
        schedule_fields = schedule_fields_.fields();
        own_policies = definition_.own_policies;
        coefficients = &coefficients_of(Op{});
        examples = definition_.examples;
        infer = definition_.infer;
    }

    [[nodiscard]] Operation default_problem() const override { return Op{}; }
    [[nodiscard]] Operation drawn_problem(u64 bytes, Draws& draws) const override {
        return calibration_problem(Op{}, bytes, draws);
    }
    [[nodiscard]] bool equal(const Operation& a, const Operation& b) const override { return a.as<Op>() == b.as<Op>(); }

    [[nodiscard]] Operation completed(const Operation& operation) const override {
        return complete(operation.as<Op>());
    }

    [[nodiscard]] std::vector<Buffer> buffers(const Operation& operation) const override {
        return buffers_of(operation.as<Op>());
    }

    [[nodiscard]] u64 traffic(const Operation& operation) const override { return bytes_moved(operation.as<Op>()); }

    [[nodiscard]] std::vector<InMode<Operation>> modes(const Operation& operation) const override {
        std::vector<InMode<Operation>> all;
        if (definition_.modes != nullptr) {
            for (InMode<Op>& each : definition_.modes(operation.as<Op>())) {
                all.push_back({each.mode, std::move(each.problem)});
            }
        }
        return all;
    }

    [[nodiscard]] std::optional<ByteMove> runtime_call(const Operation& operation) const override {
        const auto call = definition_.runtime_call;
        return call != nullptr ? std::optional(call(operation.as<Op>())) : std::nullopt;
    }

    [[nodiscard]] std::optional<u64> split_length(const Operation& operation) const override {
        return definition_.axis ? std::optional(definition_.axis->length(operation.as<Op>())) : std::nullopt;
    }

    [[nodiscard]] std::optional<Tiles> tiles(const Operation& operation) const override {
        return definition_.axis ? std::optional(definition_.axis->tiles(operation.as<Op>())) : std::nullopt;
    }

    [[nodiscard]] std::vector<u64> tile(const Plan& plan) const override {
        return definition_.axis ? definition_.axis->tile(typed(plan.problem), plan) : std::vector<u64>{};
    }

    [[nodiscard]] Constraints split_constraints(const Problem& problem) const override {
        const auto defaults = definition_.axis ? definition_.axis->factor_defaults : nullptr;
        return defaults != nullptr ? defaults(typed(problem), problem.constraints) : problem.constraints;
    }

    [[nodiscard]] std::vector<Candidate> listed(const Problem& problem, const Profile& profile) const override {
        const auto own = candidates(typed(problem), problem.constraints, profile);
        std::vector<Candidate> all(own.size());
        std::ranges::transform(own, all.begin(), erased);
        return all;
    }

    [[nodiscard]] Candidate fastest(const Problem& problem, const Profile& profile) const override {
        if (definition_.fastest != nullptr) {
            return erased(definition_.fastest(typed(problem), problem.constraints, profile));
        }
        return erased(std::ranges::min(candidates(typed(problem), problem.constraints, profile), {},
                                       &CandidateOf<Typed>::time_us));
    }

    [[nodiscard]] Work work(const Problem& problem, const Profile& profile, const Candidate& candidate) const override {
        return work_of(typed(problem), problem.constraints, profile, {candidate.split, candidate.schedule.as<Typed>()});
    }

    [[nodiscard]] Lowered lowered(const Plan& plan) const override {
        return lower(typed(plan.problem), plan.problem.constraints, plan.device, plan.split, plan.schedule.as<Typed>());
    }

    [[nodiscard]] u64 batch(const Operation& operation) const override { return batch_axis().size(operation.as<Op>()); }

    [[nodiscard]] Operation resized(const Operation& operation, u64 batch) const override {
        return batch_axis().resized(operation.as<Op>(), batch);
    }

    [[nodiscard]] Lowered lowered_for_batch(const Plan& plan, u64 batch) const override {
        return batch_axis().lower(typed(plan.problem), plan.problem.constraints, plan.device, plan.split,
                                  plan.schedule.as<Typed>(), batch);
    }

    [[nodiscard]] Operation read(std::string_view op, const Keys& keys) const override {
        Op problem{};
        definition_.names.set(problem, op);
        fields_.read(keys, problem, op);
        return problem;
    }

    [[nodiscard]] Schedule read_schedule(const Keys& keys) const override { return schedule_fields_.read_all(keys); }

    [[nodiscard]] Properties write(const Operation& operation) const override {
        const std::string_view op = definition_.names.get(operation.as<Op>());
        return fields_.write(operation.as<Op>(), op, {{"op", op}});
    }

    [[nodiscard]] Properties write_schedule(const Schedule& schedule) const override {
        return schedule_fields_.write(schedule.as<Typed>());
    }

    [[nodiscard]] Properties describe(const Plan& plan) const override {
        Properties all = definition_.describe(typed(plan.problem), plan);
        if (definition_.describe_schedule != nullptr && plan.schedule.is<Typed>()) {
            definition_.describe_schedule(typed(plan.problem), plan, all);
        }
        return all;
    }

private:
    static const Op& typed(const Problem& problem) { return problem.operation.as<Op>(); }
    static Candidate erased(const CandidateOf<Typed>& each) { return {each.split, each.schedule, each.time_us}; }

    [[nodiscard]] const BatchAxis<Op>& batch_axis() const {
        if (!definition_.batch) {
            refuse("variable_batch: {} has no batch that could vary; leave it out", join(names));
        }
        return *definition_.batch;
    }

    Definition<Op> definition_;
    FieldList<Op> fields_;
    FieldList<Typed> schedule_fields_;
};

} // namespace splitplan
