#include "lib/ops/reduce/batch.hpp"

#include "kernels/reduce/live_sizes.hpp"
#include "lib/ops/reduce/tiling.hpp"

namespace splitplan::reduce {

u64 batch_size(const Problem& problem) {
    if (problem.shape.empty() || reduces_axis(problem, 0)) {
        refuse("variable_batch: it varies axis 0, which must not be reduced; name the other axes in axes");
    }
    if (problem.shape.front() > 1) {
        bool is_outermost = stride_of(problem, 0) >= span_of(with_batch_size(problem, 1));
        for (std::size_t axis = 1; axis < problem.shape.size(); ++axis) { // Kernels take a broadcast axis outermost.
            is_outermost = is_outermost &&
                           (stride_of(problem, axis) != 0 || problem.shape[axis] <= 1 || reduces_axis(problem, axis));
        }
        if (!is_outermost) {
            refuse("variable_batch: axis 0 must lie outermost in memory, and no kept axis may be broadcast; change "
                   "strides");
        }
    }
    return problem.shape.front();
}

Problem with_batch_size(Problem problem, u64 size) {
    problem.shape.front() = size;
    return problem;
}

void cut_to_batch(Launch& launch, const Problem& live, u64 tiles, u64 blocks) {
    launch.kernel.define_flag("variable", true);
    launch.append(kernels::LiveSizes<true>{output_count(live), span_of(live), tiles});
    shrink_grid(launch.grid, blocks);
}

Lowered lower_for_batch(const Problem& problem, const Constraints& constraints, const Device& device,
                        const Split& split, const Schedule& schedule, u64 size) {
    Lowered lowered = lower(problem, constraints, device, split, schedule);
    if (!batch_varies(problem, constraints) || lowered.launches.empty()) {
        return lowered;
    }
    const Tiling tiling = tile(Setting(problem, constraints, device), split, schedule);
    const Problem live = with_batch_size(problem, size);
    const u64 outputs = output_count(live);
    const u64 line = is_columns(schedule.pattern) ? tiling.line_outputs : outputs;
    const u64 tiles =
        outputs / line * ceil_div(line, tiling.tile_outputs) + ceil_div(outputs % line, tiling.tile_outputs);
    cut_to_batch(lowered.launches.front(), live, tiles, tiles * split.splits);
    if (schedule.finish == Finish::second_launch) {
        cut_to_batch(lowered.launches.back(), live, tiles,
                     ceil_div(outputs, tiling.merge_block_size / tiling.merge_lanes));
    }
    return lowered;
}

} // namespace splitplan::reduce
