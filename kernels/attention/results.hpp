#pragma once

// Where softmax states go: to the output, or to the workspace as the partial results of segments.

#include "kernels/attention/parameters.hpp"
#include "kernels/attention/softmax.hpp"
#include "kernels/core/vector.hpp"

namespace splitplan::kernels {

SPLITPLAN_FN SoftmaxState state_of(Floats<2> row_stats, Floats<4> sums) {
    return {row_stats.at[0], row_stats.at[1], {sums.at[0], sums.at[1], sums.at[2], sums.at[3]}};
}

struct PartialSlot {
    Floats<4>* sums;
    Floats<2>* row_stats;
};

/// One row of a sequence's output. A thread has `Count` of its quads of four neighbouring outputs, which are spread
/// evenly along it. Their states have the same row max and row sum.
///
/// The workspace holds sums as [run][slot][`run_quads`], then row maxima and row sums as [row][slot][2]. So blocks
/// write and read whole cache lines, and the segments that one merge reads are neighbours.
template <class Config, u32 Count>
class OutputQuads {
public:
    static constexpr u32 per_row = Config::value_dim / 4;
    static constexpr u32 apart = per_row / Count;
    static_assert(Count == 1 || per_row % (Count * run_quads) == 0);

    /// `first` is below `apart`.
    SPLITPLAN_FN OutputQuads(const AttentionParameters<Config>& parameters, u32 sequence, u32 row, u32 first)
        : parameters_(parameters), sequence_(sequence), row_(row), first_(first) {
        if constexpr (Config::with_sinks) {
            sink_ = reinterpret_bits<f32>(load_word(parameters.sinks() + row % Config::heads));
        }
    }

    /// The states cover all the keys of the sequence.
    SPLITPLAN_FN void finish(const SoftmaxState (&states)[Count]) const {
        constexpr f32 ln_2 = 0.69314718F;
        SoftmaxState total{states[0].row_max, states[0].row_sum, {1}}; // Its first sum becomes the factor on all.
        if constexpr (Config::with_sinks) {
            total = Softmax::merge(total, {sink_ * (1 / ln_2), 1, {}});
        }
        const f32 share =
            total.row_sum == 0 ? 0 : fast_reciprocal(total.row_sum * weight_scale<typename Config::Operand>);
        const f32 factor = total.sums[0] * share * reinterpret_bits<f32>(parameters_.extents.value_scale);
        const u64 row = u64{sequence_} * (Config::tokens * Config::heads) + row_;
        u8* const address = parameters_.output() + (row * per_row + first_) * sizeof(Outputs);
        if (__builtin_expect(reinterpret_cast<u64>(parameters_.output()) % sizeof(Outputs) == 0, 1)) {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Count; ++at) {
                reinterpret_cast<Outputs*>(address)[at * apart] = outputs_of(states[at].sums, factor);
            }
        } else {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < 4 * Count; ++at) {
                reinterpret_cast<Element*>(address)[at / 4 * 4 * apart + at % 4] =
                    outputs_of(states[at / 4].sums, factor)[at % 4];
            }
        }
        if (Config::with_lse && first_ == 0) {
            parameters_.lse()[row] = (total.row_max + fast_log2(total.row_sum)) * ln_2;
        }
    }

    /// Of the first quad.
    [[nodiscard]] SPLITPLAN_FN PartialSlot slot_of(u32 work_range, bool first_segment) const {
        const AttentionExtents& extents = parameters_.extents;
        const u32 slot = work_range + (first_segment ? extents.first_segment_slots : 0);
        const u32 quad = row_ * per_row + first_;
        auto* const sums = reinterpret_cast<Floats<4>*>(parameters_.workspace());
        auto* const row_stats = reinterpret_cast<Floats<2>*>(parameters_.workspace() + extents.row_stats_offset);
        return {sums + (u64{quad / run_quads} * extents.slots + slot) * run_quads + quad % run_quads,
                row_stats + u64{row_} * extents.slots + slot};
    }

    SPLITPLAN_FN void publish(u32 work_range, bool first_segment, const SoftmaxState (&states)[Count]) const {
        const PartialSlot slot = slot_of(work_range, first_segment);
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Count; ++at) {
            const f32* const sums = states[at].sums;
            slot.sums[u64{at * apart} * parameters_.extents.slots] = {{sums[0], sums[1], sums[2], sums[3]}};
        }
        if (first_ == 0) {
            *slot.row_stats = {{states[0].row_max, states[0].row_sum}};
        }
    }

private:
    using Element = typename Config::Element;
    using Outputs = Vector<Element, 4>;

    static SPLITPLAN_FN Outputs outputs_of(const f32 (&sums)[4], f32 factor) {
        if constexpr (is_half<Element>) {
            return {{{as_pair_of_halves<is_same<Element, bf16>>(sums[0] * factor, sums[1] * factor),
                      as_pair_of_halves<is_same<Element, bf16>>(sums[2] * factor, sums[3] * factor)}}};
        } else {
            return reinterpret_bits<Outputs>(
                Floats<4>{{sums[0] * factor, sums[1] * factor, sums[2] * factor, sums[3] * factor}});
        }
    }

    const AttentionParameters<Config>& parameters_;
    u32 sequence_, row_, first_;
    f32 sink_ = 0;
};

} // namespace splitplan::kernels
