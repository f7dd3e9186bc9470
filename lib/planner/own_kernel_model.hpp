#pragma once

// The time and the splits of a user's kernel, from a few figures of it. A kernel file has them from the compiler, and
// stated_kernel.hpp from the problem.

#include "lib/cost/work.hpp"
#include "lib/ops/tiles.hpp"
#include "splitplan/plan/plan.hpp"

namespace splitplan {

/// A kernel with a block for each tile of outputs and each split, which walks its chunk a step at a time.
struct KernelFigures {
    u64 tiles = 0;
    u64 step = 1;
    u64 threads = 1;
    u64 blocks_per_cu = 1;
    double position_bytes = 0; ///< What a block reads at one position of the axis.
    u64 readers = 1;           ///< The tiles that read each part of the largest input.
};

class OwnKernelModel {
public:
    /// The problem must be complete, split an axis and outlive the model.
    OwnKernelModel(const Problem& problem, const KernelFigures& figures);

    [[nodiscard]] u64 outputs() const { return outputs_; }

    /// One partial for each output and split.
    [[nodiscard]] u64 workspace_bytes(const Split& split) const;

    [[nodiscard]] Work work(const Profile& profile, const Split& split) const;

    /// The splits that are worth trying, fastest first. They have no schedules.
    [[nodiscard]] std::vector<Candidate> ranked_splits(const Profile& profile) const;

private:
    [[nodiscard]] double passes(const Profile& profile, const Split& split) const;
    [[nodiscard]] u64 blocks_with_work(const Split& split) const;
    [[nodiscard]] MergeWork merge_work(const Split& split) const;

    const Problem& problem_;
    KernelFigures figures_;
    Tiles tiles_;
    u64 outputs_;
    double bytes_;
};

/// The problem with constraints under which all chunks are whole steps. Where `splits` equal chunks of whole steps
/// leave some empty, it is padded.
Problem in_whole_steps(Problem problem, u64 step);

/// Of those that are about as fast as the first, the one with the fewest splits.
Candidate choose_split(std::span<const Candidate> ranked);

} // namespace splitplan
