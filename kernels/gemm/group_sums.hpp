#pragma once

#include "kernels/gemm/operands.hpp"
#include "kernels/gemm/thread_groups.hpp"
#include "kernels/platform/group_pipeline.hpp"

namespace splitplan::kernels {

/// A wave's part of a `wgmma`, whose rows are those of x. It reads 64 of them and `thread_group_n` of w, whatever the
/// tile has; what lies past the tile's rows reaches only sums that nobody reads. There is one slice, so the sums are
/// whole. A large tile's still pass through shared memory, so that y is written in whole cache lines.
template <class Config>
class GroupSums {
public:
    SPLITPLAN_FN GroupSums(const TileOperands<Config>& /*operands*/, u32 /*pass*/) {}

    /// A thread calls it between the arrival of a step's copies and the start of that step.
    static SPLITPLAN_FN void publish_operands() { Pipeline::publish_operands(); }

    /// Starts to add `Count` staged K-tiles, which lie so many bytes apart.
    template <u32 Count, u32 XPitch, u32 WPitch>
    SPLITPLAN_FN void start(const u8* x, const u8* w) {
        const auto left = Pipeline::describe(x, 0);
        const auto right = Pipeline::describe(w, 0);
        Pipeline::pin(sums_);
        pipeline_.start_batch();
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < 4 * Count; ++at) {
            pipeline_.start(sums_, left, at / 4 * XPitch + at % 4 * 32, right, at / 4 * WPitch + at % 4 * 32);
        }
        pipeline_.end_batch();
    }

    /// For the step that was started, which this wave then reads no more.
    SPLITPLAN_FN void wait() {
        pipeline_.template wait<0>();
        Pipeline::pin(sums_);
    }

    /// Calls `put(row, column, pair)` for this lane's pairs of neighbouring outputs.
    template <class Put>
    SPLITPLAN_FN void for_each(Put put) const {
        using Tile = MatrixTile<typename Config::Element, Config::wave, MatrixUnit::mma>;
        SPLITPLAN_UNROLL
        for (u32 pair = 0; pair < Config::thread_group_n / 4; ++pair) {
            const u32 row = ThreadGroup<Config>::first_row() + Tile::wide_row_of(0) + pair % 2 * 8;
            const u32 column = ThreadGroup<Config>::first_column() + Tile::narrow_row_of(0) + pair / 2 * 8;
            if (row < Config::tile_m && column < Config::tile_n) {
                put(row, column, Floats<2>{{sums_[pair / 2][pair % 2 * 2], sums_[pair / 2][pair % 2 * 2 + 1]}});
            }
        }
    }

    SPLITPLAN_FN void hand_over() const {
        for_each([](u32 row, u32 column, const Floats<2>& pair) {
            *reinterpret_cast<Floats<2>*>(tile_sum_at<Config>(0, row, column)) = pair;
        });
    }

private:
    using Pipeline = GroupPipeline<half_format<typename Config::Element>>;

    Pipeline pipeline_;
    f32 sums_[Config::thread_group_n / 8][4] = {};
};

} // namespace splitplan::kernels
