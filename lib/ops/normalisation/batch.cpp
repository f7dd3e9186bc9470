#include "lib/ops/normalisation/batch.hpp"

#include "lib/ops/normalisation/tiling.hpp"
#include "lib/ops/reduce/batch.hpp"

namespace splitplan::normalisation {

u64 batch_size(const Problem& problem) { return reduce::batch_size(statistic_of(problem)); }

Problem with_batch_size(Problem problem, u64 size) {
    problem.shape.front() = size;
    return problem;
}

Lowered lower_for_batch(const Problem& problem, const Constraints& constraints, const Device& device,
                        const Split& split, const Schedule& schedule, u64 size) {
    Lowered lowered = lower(problem, constraints, device, split, schedule);
    const Setting setting(problem, constraints, device);
    if (!reduce::batch_varies(setting.statistic, constraints) || lowered.launches.empty()) {
        return lowered;
    }
    const reduce::Problem live = reduce::with_batch_size(setting.statistic, size);
    const u64 tiles = ceil_div(reduce::output_count(live), tile(setting, split, schedule).tile_outputs);
    for (Launch& launch : lowered.launches) {
        reduce::cut_to_batch(launch, live, tiles, tiles * split.splits);
    }
    return lowered;
}

} // namespace splitplan::normalisation
