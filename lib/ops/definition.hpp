#pragma once

// What an operation must supply, and what it may. docs/architecture.md walks through adding one.

#include "lib/base/field_list.hpp"
#include "lib/ops/operation_type.hpp"

#include <concepts>

namespace splitplan {

/// An operation is a struct `Problem` with these functions in its namespace. All but `complete` take a complete
/// problem.
template <class Op>
concept IsOperation =
    std::regular<Op> && std::regular<typename Op::Schedule> && Schedule::can_hold<typename Op::Schedule> &&
    requires(const Op& problem, const Constraints& constraints, const Profile& profile,
             const CandidateOf<typename Op::Schedule>& candidate, Draws& draws) {
        // Raised when the launches or the speed change.
        { Op::revision } -> std::convertible_to<u64>;
        // Validates the problem and fills in its defaults.
        { complete(problem) } -> std::same_as<Op>;
        { buffers_of(problem) } -> std::same_as<std::vector<Buffer>>;
        { bytes_moved(problem) } -> std::same_as<u64>;
        // The list is never empty: it refuses what it cannot plan.
        { candidates(problem, constraints, profile) } -> std::same_as<std::vector<CandidateOf<typename Op::Schedule>>>;
        { coefficients_of(problem) } -> std::same_as<const CoefficientTable&>;
        // One for `calibrate` to time, which moves about so many bytes.
        { calibration_problem(problem, u64{}, draws) } -> std::same_as<Op>;
        { work_of(problem, constraints, profile, candidate) } -> std::same_as<Work>;
        // Refuses any schedule that the kernel cannot run safely, since saved plans come through it.
        { lower(problem, constraints, profile.device, candidate.split, candidate.schedule) } -> std::same_as<Lowered>;
    };

/// The values of `op` that mean an operation: one name, or those of an enum that is a member of its problem.
template <class Op>
struct OpNames {
    OpNames(const char* name) : all{name} {}

    template <class Enum>
    OpNames(Enum Op::* member)
        : all(names_of(Enum{}).begin(), names_of(Enum{}).end()),
          get([member](const Op& problem) { return name_of(problem.*member); }),
          set([member](Op& problem, std::string_view name) { problem.*member = parse_name<Enum>("op", name); }) {}

    std::vector<std::string_view> all;
    std::function<std::string_view(const Op&)> get = [only = all.front()](const Op&) { return only; };
    std::function<void(Op&, std::string_view)> set = [](Op&, std::string_view) {};
};

/// What an operation gives if it splits an axis.
template <class Op>
struct SplitAxis {
    u64 (&length)(const Op&);
    Tiles (&tiles)(const Op&);
    std::vector<u64> (&tile)(const Op&, const Plan&); ///< That of its own kernel, in the form of `tiles`.
    /// Fills in the thresholds of `factor` that were not given, where MIGraphX has others for this operation.
    Constraints (*factor_defaults)(const Op&, Constraints) = nullptr;
};

/// What an operation gives if one set of kernels can serve a range of its leading size.
template <class Op>
struct BatchAxis {
    u64 (&size)(const Op&);      ///< Refuses a problem in which it cannot vary.
    Op (&resized)(Op, u64 size); ///< The result is complete.
    /// Takes the place of `lower` under `variable_batch`, for a call on any size from 1 to the problem's. The size may
    /// change the launches' grids and arguments, but not their kernels, nor where anything lies in the workspace.
    Lowered (&lower)(const Op&, const Constraints&, const Device&, const Split&, const typename Op::Schedule&,
                     u64 size);
};

/// The rest of an operation, as designated initialisers: a name that is misspelt does not compile, and nor does a
/// definition without one of the references. No ability is detected, so one that is not named here is absent.
template <IsOperation Op>
struct Definition {
    std::string_view title; ///< Heads its keys' help. Default: its names.
    OpNames<Op> names;
    FieldList<Op> (&fields)();
    FieldList<typename Op::Schedule> (&schedule_fields)();
    /// Small problems, whose plans between them have every key of `describe`. `doctor` runs the first.
    std::vector<Problem> (&examples)();
    /// What a reader needs to apply a plan's split with any kernel. It must not read the schedule.
    Properties (&describe)(const Op&, const Plan&);

    /// Without it, plans have no split and take no constraint on one.
    std::optional<SplitAxis<Op>> axis;
    /// Without it, `variable_batch` is refused.
    std::optional<BatchAxis<Op>> batch;
    /// Adds to `describe` what follows from the schedule.
    void (*describe_schedule)(const Op&, const Plan&, Properties&) = nullptr;
    /// The keys that input files imply.
    void (*infer)(Inference&) = nullptr;
    /// The first of the fastest of `candidates`, found without scoring them all.
    CandidateOf<typename Op::Schedule> (*fastest)(const Op&, const Constraints&, const Profile&) = nullptr;
    /// Policies that its `candidates` carries out, beside those of `SplitRule`.
    std::vector<Policy> own_policies;
    /// The same problem in each way that it can be launched, for `bench` to compare.
    std::vector<InMode<Op>> (*modes)(const Op&) = nullptr;
    /// The same problem as a call of the vendor's runtime, for `bench` to compare.
    ByteMove (*runtime_call)(const Op&) = nullptr;
};

} // namespace splitplan
