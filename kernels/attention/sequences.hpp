#pragma once

#include "kernels/attention/parameters.hpp"
#include "kernels/core/line_search.hpp"

namespace splitplan::kernels {

/// The batch as the items of a `LineSearch`.
template <class Config>
struct Sequences {
    using Line = KeyLine;
    static constexpr bool chunk_varies = Config::lengths == Lengths::device;

    const AttentionParameters<Config>& parameters;

    [[nodiscard]] SPLITPLAN_FN u32 count() const { return parameters.extents.batch.value; }
    [[nodiscard]] SPLITPLAN_FN KeyRange work(u32 sequence) const {
        return parameters.extents.limits.live_keys(parameters.length(sequence));
    }
    [[nodiscard]] SPLITPLAN_FN const Line& line() const { return parameters.extents.line; }
    [[nodiscard]] SPLITPLAN_FN const Divisor<u32>& pitch() const { return parameters.extents.pitch; }
    [[nodiscard]] SPLITPLAN_FN u32 lane_start(u32 lane) const { return parameters.lane_starts[lane]; }
    [[nodiscard]] SPLITPLAN_FN Line fit(u32 length, u32 longest) const {
        const AttentionExtents& extents = parameters.extents;
        return fit_line(extents.line, length, longest, Config::search_lanes == 1 ? 1 : count(), extents.work_ranges,
                        extents.ranges_each);
    }
};

template <class Config>
using SequenceSearch = LineSearch<Config, Sequences<Config>>;

} // namespace splitplan::kernels
