#pragma once

#include "kernels/gemm/operands.hpp"
#include "kernels/gemm/thread_groups.hpp"
#include "kernels/platform/group_pipeline.hpp"

namespace splitplan::kernels {

/// A wave's part of a `wgmma`, whose rows are those of x. It reads 64 of them and `thread_group_n` of w, whatever the
/// tile has; what lies past the tile's rows reaches only sums that nobody reads. There is one slice, so the sums are
/// whole.
template <class Config>
class GroupSums {
public:
    SPLITPLAN_FN GroupSums(const TileOperands<Config>& /*operands*/, u32 /*pass*/) {}

    /// A thread calls it when its copies of a step have arrived. After a barrier that step can start.
    static SPLITPLAN_FN void publish_operands() { Pipeline::publish_operands(); }

    /// Starts to add `Count` staged K-tiles, which lie so many bytes apart from `offset` on.
    template <u32 Count, u32 XPitch, u32 WPitch>
    SPLITPLAN_FN void start(GroupOperand x, GroupOperand w, u32 offset) {
        Pipeline::pin(sums_);
        pipeline_.start_batch();
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < 4 * Count; ++at) {
            const u32 within = offset + at % 4 * 32;
            pipeline_.start(sums_, x, within + at / 4 * XPitch, w, within + at / 4 * WPitch);
        }
        pipeline_.end_batch();
    }

    /// For the step that was started, which this wave then reads no more.
    SPLITPLAN_FN void wait() {
        pipeline_.template wait<0>();
        Pipeline::pin(sums_);
    }

    /// Calls `put(row, column, four)` for this lane's fours of neighbouring outputs; see `Reads::by_groups_in_fours`.
    template <class Put>
    SPLITPLAN_FN void for_each(Put put) const {
        using Tile = MatrixTile<typename Config::Element, Config::wave, MatrixUnit::mma>;
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Config::thread_group_n / 8; ++at) {
            const u32 row = ThreadGroup<Config>::first_row() + Tile::line() + at % 2 * 8;
            const u32 column = ThreadGroup<Config>::first_column() + 4 * Tile::part() + at / 2 * 16;
            const f32* const low = sums_[at / 2 * 2] + at % 2 * 2;
            const f32* const high = sums_[at / 2 * 2 + 1] + at % 2 * 2;
            if (row < Config::tile_m && column < Config::tile_n) {
                put(row, column, Floats<4>{{low[0], low[1], high[0], high[1]}});
            }
        }
    }

private:
    using Pipeline = GroupPipeline<half_format<typename Config::Element>>;

    Pipeline pipeline_;
    f32 sums_[Config::thread_group_n / 8][4] = {};
};

} // namespace splitplan::kernels
