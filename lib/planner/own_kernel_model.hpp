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
    std::vector<u64> tile; ///< Its outputs along each of `Tiles::outputs`.
    u64 step = 1;
    u64 threads = 1;
    u64 blocks_per_cu = 1;
    /// Those that clear or merge, if it is known. Otherwise several splits take one.
    std::optional<u64> other_launches;
};

/// The tile of a kernel that has this grid for one split. The grid's longest side is taken to cut the most outputs.
std::vector<u64> tile_of_grid(const Problem& problem, const Dim3& grid);

class OwnKernelModel {
public:
    /// The problem must be complete, split an axis and outlive the model.
    OwnKernelModel(const Problem& problem, KernelFigures figures);

    [[nodiscard]] u64 outputs() const { return outputs_; }

    /// One partial for each output and split.
    [[nodiscard]] u64 workspace_bytes(const Split& split) const;

    [[nodiscard]] Work work(const Profile& profile, const Split& split) const;

    /// The splits that are worth trying, fastest first. They have no schedules.
    [[nodiscard]] std::vector<Candidate> ranked_splits(const Profile& profile) const;

private:
    [[nodiscard]] double position_bytes() const;
    [[nodiscard]] double read_bytes(const Profile& profile, const Split& split) const;
    [[nodiscard]] double fold_instructions(const Device& device) const;
    [[nodiscard]] Workload main_work(const Profile& profile, const Split& split) const;
    [[nodiscard]] u64 blocks_with_work(const Split& split) const;
    [[nodiscard]] MergeWork merge_work(const Split& split) const;

    const Problem& problem_;
    KernelFigures figures_;
    Tiles tiles_;
    u64 outputs_;
    double bytes_;
    u64 reuse_ = 1;   ///< A tile's outputs that need each element of the largest input,
    u64 readers_ = 1; ///< and the tiles that do.
};

/// The problem with constraints under which all chunks are whole steps. Where `splits` equal chunks of whole steps
/// leave some empty, it is padded.
Problem in_whole_steps(Problem problem, u64 step);

/// Of those that are about as fast as the first, the one with the fewest splits.
Candidate choose_split(std::span<const Candidate> ranked);

} // namespace splitplan
