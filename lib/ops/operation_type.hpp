#pragma once

// An operation as the rest of splitplan sees it. An operation itself starts from definition.hpp.

#include "lib/base/field.hpp"
#include "lib/cost/coefficients.hpp"
#include "lib/cost/work.hpp"
#include "lib/ops/inference.hpp"
#include "lib/ops/tiles.hpp"
#include "splitplan/plan/byte_move.hpp"
#include "splitplan/plan/plan.hpp"

namespace splitplan {

/// `Definition` and `IsOperation` say what each of these means. All but `completed` take a complete problem.
class OperationType {
public:
    std::string_view title;
    Names names;
    u64 revision = 0;
    bool splits_axis = false;
    std::span<const Field> fields;
    std::span<const Field> schedule_fields;
    std::span<const Policy> own_policies;
    const CoefficientTable* coefficients = nullptr;
    std::vector<Problem> (*examples)() = nullptr;
    void (*infer)(Inference&) = nullptr;

    OperationType() = default;
    OperationType(const OperationType&) = delete;
    OperationType& operator=(const OperationType&) = delete;
    virtual ~OperationType() = default;

    [[nodiscard]] virtual Operation default_problem() const = 0;
    [[nodiscard]] virtual Operation drawn_problem(u64 bytes, Draws& draws) const = 0;
    [[nodiscard]] virtual bool equal(const Operation& a, const Operation& b) const = 0;
    [[nodiscard]] virtual Operation completed(const Operation& operation) const = 0;
    [[nodiscard]] virtual std::vector<Buffer> buffers(const Operation& operation) const = 0;
    [[nodiscard]] virtual u64 traffic(const Operation& operation) const = 0;
    [[nodiscard]] virtual std::vector<InMode<Operation>> modes(const Operation& operation) const = 0;
    [[nodiscard]] virtual std::optional<ByteMove> runtime_call(const Operation& operation) const = 0;

    // None unless it splits an axis.
    [[nodiscard]] virtual std::optional<u64> split_length(const Operation& operation) const = 0;
    [[nodiscard]] virtual std::optional<Tiles> tiles(const Operation& operation) const = 0;
    [[nodiscard]] virtual std::vector<u64> tile(const Plan& plan) const = 0;
    /// The constraints that `SplitRule` must be given.
    [[nodiscard]] virtual Constraints split_constraints(const Problem& problem) const = 0;

    [[nodiscard]] virtual std::vector<Candidate> listed(const Problem& problem, const Profile& profile) const = 0;
    [[nodiscard]] virtual Candidate fastest(const Problem& problem, const Profile& profile) const = 0;
    [[nodiscard]] virtual Work work(const Problem& problem, const Profile& profile,
                                    const Candidate& candidate) const = 0;
    /// Of a plan that has all but its workspace and launches.
    [[nodiscard]] virtual Lowered lowered(const Plan& plan) const = 0;

    // For `variable_batch`. The first refuses an operation without it.
    [[nodiscard]] virtual u64 batch(const Operation& operation) const = 0;
    [[nodiscard]] virtual Operation resized(const Operation& operation, u64 batch) const = 0;
    [[nodiscard]] virtual Lowered lowered_for_batch(const Plan& plan, u64 batch) const = 0;

    /// `op` is one of `names`.
    [[nodiscard]] virtual Operation read(std::string_view op, const Keys& keys) const = 0;
    [[nodiscard]] virtual Schedule read_schedule(const Keys& keys) const = 0;
    /// `op`, then the operation's own keys.
    [[nodiscard]] virtual Properties write(const Operation& operation) const = 0;
    [[nodiscard]] virtual Properties write_schedule(const Schedule& schedule) const = 0;
    [[nodiscard]] virtual Properties describe(const Plan& plan) const = 0;
};

} // namespace splitplan
