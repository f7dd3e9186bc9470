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

/// Four neighbouring outputs of one sequence. They are numbered through its rows.
///
/// The workspace holds sums as [run][slot][`run_quads`], then row maxima and row sums as [row][slot][2]. So blocks
/// write and read whole cache lines, and the segments that one merge reads are neighbours.
template <class Config>
class OutputQuad {
public:
    static constexpr u32 per_row = Config::value_dim / 4;

    SPLITPLAN_FN OutputQuad(const AttentionParameters<Config>& parameters, u32 sequence, u32 number)
        : parameters_(parameters), first_row_(u64{sequence} * (Config::tokens * Config::heads)), number_(number) {
        if constexpr (Config::with_sinks) {
            sink_ = reinterpret_bits<f32>(load_word(parameters.sinks() + number / per_row % Config::heads));
        }
    }

    /// `state` covers all the keys of the sequence.
    SPLITPLAN_FN void finish(SoftmaxState state) const {
        constexpr f32 ln_2 = 0.69314718F;
        if constexpr (Config::with_sinks) {
            state = Softmax::merge(state, {sink_ * (1 / ln_2), 1, {}});
        }
        const f32 share =
            state.row_sum == 0 ? 0 : fast_reciprocal(state.row_sum * weight_scale<typename Config::Operand>);
        store(state.sums, share * reinterpret_bits<f32>(parameters_.extents.value_scale));
        if (Config::with_lse && number_ % per_row == 0) {
            parameters_.lse()[first_row_ + number_ / per_row] = (state.row_max + fast_log2(state.row_sum)) * ln_2;
        }
    }

    [[nodiscard]] SPLITPLAN_FN u8* address() const {
        return parameters_.output() + (first_row_ * per_row + number_) * sizeof(Outputs);
    }

    [[nodiscard]] SPLITPLAN_FN PartialSlot slot_of(u32 work_range, bool first_segment) const {
        const AttentionExtents& extents = parameters_.extents;
        const u32 slot = work_range + (first_segment ? extents.first_segment_slots : 0);
        auto* const sums = reinterpret_cast<Floats<4>*>(parameters_.workspace());
        auto* const row_stats = reinterpret_cast<Floats<2>*>(parameters_.workspace() + extents.row_stats_offset);
        return {sums + (u64{number_ / run_quads} * extents.slots + slot) * run_quads + number_ % run_quads,
                row_stats + u64{number_ / per_row} * extents.slots + slot};
    }

    SPLITPLAN_FN void publish(u32 work_range, bool first_segment, const SoftmaxState& state) const {
        const PartialSlot slot = slot_of(work_range, first_segment);
        *slot.sums = {{state.sums[0], state.sums[1], state.sums[2], state.sums[3]}};
        if (number_ % per_row == 0) {
            *slot.row_stats = {{state.row_max, state.row_sum}};
        }
    }

private:
    using Element = typename Config::Element;
    using Outputs = Vector<Element, 4>;

    SPLITPLAN_FN void store(const f32 (&sums)[4], f32 factor) const {
        Outputs outputs{};
        SPLITPLAN_UNROLL
        for (int at = 0; at < 4; ++at) {
            outputs.set(at, convert<Element>(sums[at] * factor));
        }
        if (__builtin_expect(reinterpret_cast<u64>(parameters_.output()) % sizeof(Outputs) == 0, 1)) {
            *reinterpret_cast<Outputs*>(address()) = outputs;
        } else {
            SPLITPLAN_UNROLL
            for (int at = 0; at < 4; ++at) {
                reinterpret_cast<Element*>(address())[at] = outputs[at];
            }
        }
    }

    const AttentionParameters<Config>& parameters_;
    u64 first_row_;
    u32 number_;
    f32 sink_ = 0;
};

} // namespace splitplan::kernels
