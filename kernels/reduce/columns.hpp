#pragma once

// Reduces across rows: neighbouring elements belong to different outputs, or to groups of a few that share one.
//
// In one pass a block's packets cover `rows_per_pass` rows of `pitch` elements, so each slot of a thread's packet stays
// in one column from pass to pass. For wide columns the pitch is whole packets. For narrow ones it is the tensor's
// own row, and a packet runs on into the next rows. The slots are then merged through shared memory.
//
// With Config::width 1 the outputs may have any strides. Config::grouped says whether `group` is above 1, and
// Config::aligned that every packet is aligned if the input is.

#include "splitplan/kernels/core/packet.hpp"
#include "splitplan/kernels/reduce/finish.hpp"

namespace splitplan::kernels {

template <class Config>
struct ReduceColumns {
    using Parameters = ReduceParameters<Config>;
    using Reduction = typename Config::Reduction;
    using Input = typename Reduction::Input;
    using State = typename Reduction::State;
    using Index = typename Config::Index;
    static constexpr u32 width = Config::width;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        const Extents<Index>& extents = parameters.extents;
        Share<Index> share;
        if (!find_share<Config, BlockOrder::tiles_fastest>(extents, share)) {
            return;
        }
        const Finisher<Config> finisher(parameters, share);
        const auto tile = extents.line_tiles.divide(share.tile);
        const Index in_line = tile.remainder * extents.tile_outputs;
        const Index first_output = tile.quotient * extents.line_outputs + in_line;
        const auto outputs = static_cast<u32>(lesser(extents.tile_outputs, extents.line_outputs - in_line));

        fold_to_shared(parameters, share, first_output, outputs);
        block_barrier();
        merge_each<Config, Config::lanes>(
            outputs, [&](u32 output, u32 lane) { return gather(extents, output, lane); },
            [&](u32 output, State state) { finisher.emit(first_output + output, state); });
        finisher.complete(first_output, outputs);
    }

private:
    static constexpr int row_rank = Config::reduced_rank - (Config::grouped ? 1 : 0);

    /// One thread's walk down its columns: it reads row `pass + row_in_pass` for each pass in `[begin, end)`.
    struct Walk {
        Index top; ///< The offset of its first column in row 0.
        Index begin, end, row_in_pass, column;
    };

    static SPLITPLAN_FN Index group_size(const Extents<Index>& extents) {
        return Config::grouped ? extents.group.value : 1;
    }

    static SPLITPLAN_FN void fold_to_shared(const Parameters& parameters, const Share<Index>& share, Index first_output,
                                            u32 outputs) {
        const Extents<Index>& extents = parameters.extents;
        const u32 first_slot = thread_index().x * width;
        const auto place = extents.pitch.divide(first_slot);
        if (place.quotient >= extents.rows_per_pass || place.remainder >= outputs * group_size(extents)) {
            return;
        }
        const Index top = width == 1 ? parameters.locate_output(first_output + place.remainder).input
                                     : parameters.locate_output(first_output).input + place.remainder;
        const auto row_of = [&](Index position) {
            return Config::grouped ? extents.group.divide(position).quotient : position;
        };
        const Walk walk{top, row_of(share.begin), row_of(share.end), place.quotient, place.remainder};

        State states[width];
        SPLITPLAN_UNROLL
        for (State& state : states) {
            state = Reduction::identity();
        }
        if constexpr (width == 1) {
            fold_packets<PendingElement<Input>, Config::unroll>(parameters, walk, states);
        } else {
            const Index first_pass =
                Config::aligned && misalignment(parameters.input) == 0
                    ? fold_packets<PendingPacket<Input, true>, Config::unroll>(parameters, walk, states)
                    : fold_packets<PendingPacket<Input, false>, unaligned_unroll<Config>>(parameters, walk, states);
            fold_elements(parameters, walk, first_pass, states);
        }
        State* const slots = SharedLayout<Config>::template rest<State>() + skewed_slot(first_slot);
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < width; ++at) {
            slots[at] = states[at];
        }
    }

    /// The first row whose packet would run past the share's last row or the tensor's end.
    static SPLITPLAN_FN Index end_of_packets(const Extents<Index>& extents, const Walk& walk, u32 overread) {
        if constexpr (Config::narrow) {
            const Index readable = extents.span - (walk.top - walk.column);
            const Index limit = lesser(walk.end * extents.pitch.value + overread, readable);
            const Index reach = walk.column + width + overread;
            return limit < reach ? 0 : extents.pitch.divide(limit - reach).quotient + 1;
        } else {
            const bool at_risk = width > 1 && walk.top + width + overread > extents.row_span;
            return at_risk ? lesser(walk.end, extents.safe_rows) : walk.end;
        }
    }

    /// Returns the first pass that is left to do. Slots record the pass; `gather` adds each slot's own row.
    template <class Pending, u32 Unroll>
    static SPLITPLAN_FN Index fold_packets(const Parameters& parameters, const Walk& walk, State (&states)[width]) {
        const Index step = parameters.extents.rows_per_pass;
        const Index end = end_of_packets(parameters.extents, walk, Pending::overread);
        const Input* const top = parameters.input + walk.top;
        Index pass = walk.begin;
        SPLITPLAN_UNROLL_BY(1)
        for (Index row = walk.begin + walk.row_in_pass; row < end; row += Unroll * step) {
            Pending pending[Unroll];
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Unroll; ++at) {
                if (at * step < end - row) {
                    pending[at].load(top + locate<row_rank>(parameters.reduced, row + at * step).input);
                }
            }
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Unroll; ++at) {
                if (at * step < end - row) {
                    const auto packet = pending[at].packet();
                    SPLITPLAN_UNROLL
                    for (u32 slot = 0; slot < width; ++slot) {
                        states[slot] = Reduction::append(states[slot], packet[slot], pass);
                    }
                    pass += step;
                }
            }
        }
        return pass;
    }

    static SPLITPLAN_FN void fold_elements(const Parameters& parameters, const Walk& walk, Index first_pass,
                                           State (&states)[width]) {
        const Extents<Index>& extents = parameters.extents;
        SPLITPLAN_UNROLL_BY(1)
        for (Index pass = first_pass; pass + walk.row_in_pass < walk.end; pass += extents.rows_per_pass) {
            const Index row = pass + walk.row_in_pass;
            const Index offset = walk.top + locate<row_rank>(parameters.reduced, row).input;
            const Index live =
                Config::narrow ? (walk.end - row) * extents.pitch.value - walk.column : extents.span - offset;
            SPLITPLAN_UNROLL
            for (u32 slot = 0; slot < width; ++slot) {
                const Input element = slot < live ? (parameters.input + offset)[slot] : Reduction::neutral();
                states[slot] = Reduction::append(states[slot], element, pass);
            }
        }
    }

    static SPLITPLAN_FN State gather(const Extents<Index>& extents, u32 output, u32 lane) {
        const State* const slots = SharedLayout<Config>::template rest<State>();
        const auto group = static_cast<u32>(group_size(extents));
        const auto items = static_cast<u32>(extents.rows_per_pass) * group;
        if (Config::one_row_a_pass && !Config::grouped) {
            return slots[skewed_slot(output)];
        }
        State state = Reduction::identity();
        SPLITPLAN_UNROLL_BY(4)
        for (u32 item = lane; item < items; item += Config::lanes) {
            const u32 row = Config::grouped ? static_cast<u32>(extents.group.divide(item).quotient) : item;
            const u32 slot = row * static_cast<u32>(extents.pitch.value) + output * group + (item - row * group);
            state = Reduction::merge(state, Reduction::relocate(slots[skewed_slot(slot)], group, item));
        }
        return state;
    }
};

} // namespace splitplan::kernels
