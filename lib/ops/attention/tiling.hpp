#pragma once

// What a split and a schedule come to: blocks, their work ranges of the keys, and the merge.

#include "lib/ops/attention/block_shape.hpp"

#include <string>

namespace splitplan::attention {

/// A problem on a device, with what all its candidates share.
struct Setting {
    Setting(const Problem& planned, const Constraints& asked, const Device& target);

    /// The length that the plan is made for: the capacity, if lengths are read on the device.
    [[nodiscard]] u64 planned_length(u64 sequence) const {
        return problem.device_lengths ? problem.kv_len : problem.length(sequence);
    }

    /// Whether the constraints let chunks run from one sequence into the next.
    [[nodiscard]] bool may_share() const;

    const Problem& problem;
    const Constraints& constraints;
    const Device& device;
    u64 longest;         ///< `split_length`.
    bool ragged = false; ///< Whether the planned lengths differ.
};

struct Tiling {
    std::string refusal; ///< If it is not empty, the rest means nothing.

    BlockShape shape;
    kernels::KeyLine line{}; ///< With the chunk at the planned lengths.
    u64 work_ranges = 0;
    u64 blocks = 0;
    u64 shared_bytes = 0;
    u64 most_segments = 0;   ///< That one sequence can be cut into.
    u64 longest_segment = 0; ///< At any lengths that the plan serves.

    u64 slots = 0;
    u64 row_stats_offset = 0;
    u64 workspace_bytes = 0;
    u64 first_segment_slots = 0;
    bool merges_by_cut = false;
    u64 merge_jobs = 0;
    u64 jobs_at_once = 0; ///< That the merge has blocks for.
    u64 merge_lanes = 1;
    u64 merge_unroll = 1;
    u64 merge_block_size = 128;
    u64 job_blocks = 1;

    [[nodiscard]] Finish finish() const { return most_segments > 1 ? Finish::second_launch : Finish::none; }
    [[nodiscard]] bool in_laps() const { return longest_segment > shape.layers * kernels::most_unlapped_keys; }
};

/// It does not look at `schedule.finish`, which follows from the rest.
Tiling tile(const Setting& setting, const Split& split, const Schedule& schedule);

/// `full` for a smaller batch: the same kernels and workspace, on fewer work ranges.
Tiling tile_part(const Setting& part, const Split& split, const Schedule& schedule, Tiling full);

/// The positions that the batch takes when it is shared across sequences, less the last gap.
u64 shared_line_length(const Setting& setting, const BlockShape& shape);

/// The line that the kernels will cut for the planned lengths: with `device_lengths`, for a full cache.
kernels::KeyLine planned_line(const Setting& setting, const Tiling& tiling);

/// The line that the kernels will cut for the problem's `kv_lens`.
kernels::KeyLine live_line(const Setting& setting, const Tiling& tiling);

inline kernels::KeyLimits key_limits(const Problem& problem) {
    return {narrow(problem.kv_len), narrow(problem.keys_of(problem.kv_len))};
}

/// Calls `visit(sequence)` for each sequence at its live length. Returns the length of the line.
template <class Visit>
u64 for_each_sequence(const Problem& problem, const kernels::KeyLine& line, Visit visit) {
    const kernels::KeyLimits limits = key_limits(problem);
    u64 length = 0;
    for (kernels::u32 number = 0; number < problem.batch; ++number) {
        const kernels::KeyRange keys = limits.live_keys(static_cast<kernels::i32>(problem.length(number)));
        visit(kernels::Sequence{number, narrow(length), keys});
        length += line.extent(keys);
    }
    return length;
}

/// What `kernels::fit_line` takes.
inline kernels::Divisor<kernels::u32> ranges_each(const Problem& problem, const Tiling& tiling) {
    return kernels::Divisor<kernels::u32>::of(tiling.work_ranges / std::max<u64>(problem.batch, 1));
}

/// The least chunk that a kernel chooses from lengths on the device: below it, blocks would hardly fill one step.
inline kernels::u32 least_device_chunk(const Tiling& tiling) {
    return std::min(tiling.line.chunk, 4 * kernels::tile_keys);
}

} // namespace splitplan::attention
