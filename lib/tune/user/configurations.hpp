#pragma once

#include "lib/tune/case_queue.hpp"
#include "lib/tune/store/record.hpp"
#include "lib/tune/user/space.hpp"

#include <set>

namespace splitplan {

/// A kernel file, as a command was given it.
struct UserSetup {
    KernelFile file;
    std::vector<KernelFile::Parameter> parameters; ///< The file's, as the command has changed them.
    std::shared_ptr<const UserKernel> kernel;
};

/// Compiles, checks and times the configurations of a user's kernel for one problem.
class Configurations {
public:
    /// Opens the GPU, unless the kernel file does not suit the problem.
    Configurations(const UserSetup& setup, Problem problem, CaseQueue& queue);

    [[nodiscard]] const Space& space() const { return space_; }

    /// Starts to compile a set that will be needed.
    void expect(u64 set);

    /// None if the slot has no split. A set that cannot run gives one refused candidate, whichever slot comes first.
    std::optional<TimedCandidate> at(u64 set, u64 slot);

    /// The first set that has a split, with the model's.
    TimedCandidate first();

    /// None if the file or the constraints no longer allow it.
    std::optional<TimedCandidate> of_record(const Record& record);

    /// Races those that are not refused, and sets their timings.
    void measure(std::span<TimedCandidate> candidates, const RaceLimits& limits = {});

    /// Starts to compile splitplan's own plan.
    void expect_splitplan();

    /// splitplan's own plan for the problem, timed; none if it has none.
    std::optional<TimedCandidate> time_splitplan();

    /// The first expression that had no fitting value, if any.
    [[nodiscard]] const std::string& bad_expression() const { return bad_expression_; }

private:
    struct Compiled {
        UserResources resources;
        Space::Splits splits;
        bool refusal_given = false;
    };

    Compiled compile(const Space& space, u64 set);
    Compiled& compiled(u64 set);
    TimedCandidate make(const Space& space, u64 set, const UserResources& resources, const Candidate& choice);
    TimedCandidate with_choice(u64 set, const Candidate& choice);
    void note(const Error& error);
    void measure_against(const std::optional<UserCall>& baseline, std::span<TimedCandidate> candidates,
                         const RaceLimits& limits = {});
    UserCall find_baseline();
    [[nodiscard]] std::optional<Plan> splitplan_plan() const;

    const UserSetup& setup_;
    CaseQueue& queue_;
    Problem problem_;
    Profile profile_;
    Space space_;
    std::string data_digest_; ///< Of all but the call that decides whether a configuration is right.
    std::set<u64> expected_;
    std::map<u64, Compiled> compiled_;
    std::optional<UserCall> baseline_;
    std::string bad_expression_;
};

} // namespace splitplan
