#pragma once

// The configurations of a kernel file for one problem: a set of parameter values, and a split.

#include "lib/measure/user/call.hpp"
#include "lib/tune/range.hpp"
#include "lib/tune/user/kernel_file.hpp"

namespace splitplan {

struct KernelFigures;

/// Sets are numbered through all combinations of values, the last parameter fastest. The file and the profile must
/// outlive it.
class Space {
public:
    Space(const KernelFile& file, std::vector<KernelFile::Parameter> parameters, Problem problem,
          const Profile& profile);

    /// Those that keep the restrictions, in order. There is one at least.
    [[nodiscard]] const std::vector<u64>& sets() const { return sets_; }

    /// Sets are dealt to the shards in turn, from `first_turn`.
    [[nodiscard]] std::vector<u64> sets_of(const Shard& shard, u64 first_turn) const;

    /// The most splits that are tried with a set.
    [[nodiscard]] u64 slots() const { return slots_; }

    /// How many values each parameter has, and then `slots`.
    [[nodiscard]] std::vector<u64> axes() const;

    [[nodiscard]] UserBuild build(u64 set) const;

    /// None unless the values make one of `sets`.
    [[nodiscard]] std::optional<u64> find_set(std::span<const std::pair<std::string, double>> values) const;

    struct Splits {
        std::vector<std::optional<Candidate>> by_slot; ///< The model's have fewer splits in earlier slots.
        std::size_t usual = 0;                         ///< The slot of the model's choice.
    };

    /// These two refuse an expression that has no fitting value.
    [[nodiscard]] Splits splits(u64 set, const UserResources& resources) const;
    [[nodiscard]] UserCall call(u64 set, const Split& split) const;

    /// Whether a split that is none of `splits` may be used all the same.
    [[nodiscard]] bool allows(u64 set, const Split& split) const;

    [[nodiscard]] Plan plan(const Candidate& choice) const;

private:
    void assign(u64 set, Scope& scope) const;
    [[nodiscard]] Scope scope_of(u64 set, const Split& split) const;
    [[nodiscard]] bool keeps_restrictions(const Scope& scope, bool those_on_splits) const;
    bool fit_block(KernelFigures& figures, const Scope& scope, const UserResources& resources) const;
    [[nodiscard]] std::vector<Candidate> ranked_splits(u64 set, const UserResources& resources,
                                                       std::optional<u64> count) const;

    const KernelFile& file_;
    std::vector<KernelFile::Parameter> parameters_;
    Problem problem_;
    const Profile& profile_;
    Scope sizes_;
    std::vector<u64> counts_; ///< The kernel file's numbers of splits, unless the problem fixes one.
    u64 slots_ = 1;
    std::vector<u64> sets_;
};

} // namespace splitplan
