#pragma once

#include "kernels/gemm/quantised_sums.hpp"
#include "kernels/platform/group_pipeline.hpp"

namespace splitplan::kernels {

/// A wave's part of a `wgmma` on quantised weights. It decodes 16 rows of w in registers, and x stays where it is
/// staged. So x cannot be arranged to suit the decoder: each lane reads whole vectors of w, and picks its pairs.
template <class Config>
class DecodedGroupSums : public QuantisedSums<Config> {
    using Base = QuantisedSums<Config>;
    using Codes = Decoder<Config>;
    using Pipeline = GroupPipeline<half_format<typename Config::Element>>;
    using Tiles = f32[Base::x_rows][4];

public:
    using Base::Base;

    static SPLITPLAN_FN u32 first_vector() { return 0; }
    static SPLITPLAN_FN u32 scale_position(u32 /*number*/) { return 0; }

    static SPLITPLAN_FN void publish_operands() { Pipeline::publish_operands(); }

    /// A batch is decoded while the one before it is multiplied, unless that ends a group whose sums need scaling.
    template <class Turn>
    SPLITPLAN_FN void add(const Turn& turn) {
        const GroupOperand x = turn.staged_x();
        Tiles unscaled;
        Tiles& sums = Base::scales_sums ? unscaled : this->sums_[0];
        SPLITPLAN_UNROLL
        for (u32 first = 0; first < depths; first += batch) {
            Words<4> weights[batch];
            decode(turn, first, weights);
            pipeline_.start_batch();
            SPLITPLAN_UNROLL
            for (u32 depth = first; depth < first + batch; ++depth) {
                const u32 offset = turn.staged_x_offset(16 * depth);
                if (Base::scales_sums && depth % group_depths == 0) {
                    pipeline_.template start<RightOperand::rows, false>(sums, weights[depth - first], x, offset);
                } else {
                    pipeline_.template start<RightOperand::rows, true>(sums, weights[depth - first], x, offset);
                }
            }
            pipeline_.end_batch();
            end_batch(turn, first + batch, sums);
        }
    }

    /// For the turns that were added, which this wave then reads no more.
    SPLITPLAN_FN void wait() {
        if constexpr (!Base::scales_sums) {
            pipeline_.template wait<0>();
            Pipeline::pin(this->sums_[0]);
        }
    }

private:
    // A `wgmma` takes a *depth* of 16 weights.
    static constexpr u32 depths = run_bytes * Config::packed / 16; ///< Of a turn.
    static constexpr u32 group_depths = has_groups<Config> ? lesser<u32>(Config::group_size / 16, depths) : depths;
    static constexpr u32 batch = Base::scales_sums ? lesser(group_depths, 4U) : 4;

    /// Each lane has two pairs of each of two rows for a depth.
    template <class Turn>
    static SPLITPLAN_FN void decode(const Turn& turn, u32 first, Words<4> (&weights)[batch]) {
        bool has_excess = false;
        for_each_row(turn, first, [&](u32 depth, u32 row, Vector<typename Config::Scale, 1> scale) {
            const Words<4> codes = turn.w(row, depth / Config::packed).words;
            const u32 multiplier = Codes::scales_weights ? Codes::multiplier_of(scale) : 0;
            SPLITPLAN_UNROLL
            for (u32 half = 0; half < 2; ++half) {
                weights[depth - first].at[row + 2 * half] =
                    Codes::decode_pair(codes, depth % Config::packed * 2 + half, Base::Tile::part(), multiplier);
            }
            has_excess |= Codes::has_excesses && Codes::has_excess(scale);
        });
        if constexpr (Codes::has_excesses) {
            if (__builtin_expect(wave_ballot(has_excess) != 0, 0)) {
                for_each_row(turn, first, [&](u32 depth, u32 row, Vector<typename Config::Scale, 1> scale) {
                    u32* const pairs = weights[depth - first].at + row;
                    pairs[0] = Codes::with_excess(pairs[0], scale);
                    pairs[2] = Codes::with_excess(pairs[2], scale);
                });
            }
        }
    }

    /// Calls `body(depth, row, scale)` for a batch. There is a scale only if it goes on the weights.
    template <class Turn, class Body>
    static SPLITPLAN_FN void for_each_row(const Turn& turn, u32 first, Body body) {
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < 2 * batch; ++at) {
            const u32 depth = first + at / 2;
            Vector<typename Config::Scale, 1> scale{};
            if constexpr (Codes::scales_weights) {
                scale = turn.scale(at % 2, depth / group_depths);
            }
            body(depth, at % 2, scale);
        }
    }

    /// For the batch that ends before depth `end`.
    template <class Turn>
    SPLITPLAN_FN void end_batch(const Turn& turn, u32 end, Tiles& sums) {
        if constexpr (!Base::scales_sums) {
            pipeline_.template wait<1>();
        } else if (end % group_depths == 0) {
            pipeline_.template wait<0>();
            Pipeline::pin(sums);
            this->add_scaled(turn, end / group_depths - 1, &sums);
        }
    }

    Pipeline pipeline_;
};

} // namespace splitplan::kernels
