#pragma once

// Reduces along a contiguous axis, or along runs of one with other reduced axes outside it.
// Config::aligned says that the runs and the chunks of an aligned row are whole packets.

#include "splitplan/kernels/reduce/finish.hpp"
#include "splitplan/kernels/reduce/packet_folder.hpp"

namespace splitplan::kernels {

/// Gives each output of the tile a team, which reads it with `Reader::fold(parameters, row, share, lane)`.
template <class Config, class Reader>
SPLITPLAN_FN void reduce_by_teams(const ReduceParameters<Config>& parameters) {
    using Index = typename Config::Index;
    constexpr Index teams = Config::block / Config::lanes;
    Share<Index> share;
    if (!find_share<Config, BlockOrder::splits_fastest>(parameters.extents, share)) {
        return;
    }
    const Finisher<Config> finisher(parameters, share);
    const Index first_output = share.tile * teams;
    const Index output = first_output + thread_index().x / Config::lanes;
    const u32 lane = thread_index().x % Config::lanes;
    const bool live = teams == 1 || output < parameters.extents.outputs;

    auto state = Config::Reduction::identity();
    if (live && share.begin < share.end) {
        state = Reader::fold(parameters, parameters.input + parameters.locate_output(output).input, share, lane);
    }
    state = merge_team<Config, Config::lanes>(state);
    if (live && lane == 0) {
        finisher.emit(output, state);
    }
    finisher.complete(first_output, static_cast<u32>(lesser(teams, parameters.extents.outputs - first_output)));
}

/// A contiguous range is a head of single elements, then aligned packets, then a tail of single elements.
template <class Input, class Index>
struct Stretch {
    static constexpr u32 width = packet_width<Input>;

    const Input* first;
    Index position; ///< Of `first`.
    u32 head, tail;
    Index packets;

    SPLITPLAN_FN Stretch(const Input* address, Index begin, Index end)
        : first(address), position(begin),
          head(static_cast<u32>(lesser<Index>((width - misalignment(address)) % width, end - begin))),
          tail(static_cast<u32>((end - begin - head) % width)), packets((end - begin - head) / width) {}

    [[nodiscard]] SPLITPLAN_FN u32 edges() const { return head + tail; }

    /// Where the single element numbered `edge` lies, from `first`.
    [[nodiscard]] SPLITPLAN_FN Index edge_offset(u32 edge) const { return edge < head ? edge : edge + packets * width; }
};

template <class Config>
struct ReduceRows {
    using Parameters = ReduceParameters<Config>;
    using Reduction = typename Config::Reduction;
    using Input = typename Reduction::Input;
    using State = typename Reduction::State;
    using Index = typename Config::Index;
    using Range = Stretch<Input, Index>;
    static constexpr u32 width = packet_width<Input>;
    static constexpr int run_axis = Config::reduced_rank - 1;

    static SPLITPLAN_FN void run(const Parameters& parameters) { reduce_by_teams<Config, ReduceRows>(parameters); }

    static SPLITPLAN_FN State fold(const Parameters& parameters, const Input* row, const Share<Index>& share,
                                   u32 lane) {
        if constexpr (run_axis == 0) {
            return fold_range(Range(row + share.begin, share.begin, share.end), lane);
        } else {
            return fold_runs(parameters, row, share, lane);
        }
    }

private:
    static SPLITPLAN_FN State merge_edge(State state, const Range& range, u32 edge, Input element) {
        return Reduction::merge(state, Reduction::lift(element, range.position + range.edge_offset(edge)));
    }

    static SPLITPLAN_FN State fold_range(const Range& range, u32 lane) {
        // Loaded now and used last, so that the edges cost no trip to memory of their own.
        PendingElement<Input> first_edge;
        if (lane < range.edges()) {
            first_edge.load(range.first + range.edge_offset(lane));
        }
        State state = fold_packets(range, lane);
        if (lane < range.edges()) {
            state = merge_edge(state, range, lane, first_edge.packet()[0]);
        }
        if constexpr (Config::lanes < 2 * (width - 1)) {
            SPLITPLAN_UNROLL_BY(4)
            for (u32 edge = lane + Config::lanes; edge < range.edges(); edge += Config::lanes) {
                state = merge_edge(state, range, edge, range.first[range.edge_offset(edge)]);
            }
        }
        return state;
    }

    static SPLITPLAN_FN State fold_packets(const Range& range, u32 lane) {
        constexpr int step = Config::lanes;
        PacketFolder<Reduction, width> folder;
        const Input* next = range.first + range.head + lane * width;
        Index position = range.position + range.head + lane * width;
        SPLITPLAN_UNROLL_BY(1)
        for (auto left = static_cast<Signed<Index>>(range.packets - lane); left > 0; left -= Config::unroll * step) {
            PendingPacket<Input, true> pending[Config::unroll];
            SPLITPLAN_UNROLL
            for (int at = 0; at < Config::unroll; ++at) {
                if (at * step < left) {
                    pending[at].load(next + at * step * width);
                }
            }
            SPLITPLAN_UNROLL
            for (int at = 0; at < Config::unroll; ++at) {
                if (at * step < left) {
                    folder.add(pending[at].packet(), position + at * step * width);
                }
            }
            next += Config::unroll * step * width;
            position += Config::unroll * step * width;
        }
        return folder.state();
    }

    /// The part of the run numbered `run` that lies in the share.
    static SPLITPLAN_FN Range range_of_run(const Parameters& parameters, const Input* row, const Share<Index>& share,
                                           Index run) {
        const Index run_length = parameters.reduced[run_axis].size.value;
        const Index begin = greater(run * run_length, share.begin);
        return Range(row + (locate<run_axis>(parameters.reduced, run).input + (begin - run * run_length)), begin,
                     lesser(run * run_length + run_length, share.end));
    }

    /// Each run of the share owns `pitch` packet numbers, so that lanes spread over several runs at once.
    static SPLITPLAN_FN State fold_runs(const Parameters& parameters, const Input* row, const Share<Index>& share,
                                        u32 lane) {
        const Divisor<Index>& run_length = parameters.reduced[run_axis].size;
        const Index first_run = run_length.divide(share.begin).quotient;
        const Index runs = run_length.divide(share.end - 1).quotient + 1 - first_run;
        const Index numbers = runs * parameters.extents.pitch.value;
        PacketFolder<Reduction, width> folder;
        SPLITPLAN_UNROLL_BY(1)
        for (Index batch = lane; batch < numbers; batch += Config::unroll * Config::lanes) {
            PendingPacket<Input, true> pending[Config::unroll];
            Index positions[Config::unroll];
            bool loaded[Config::unroll];
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Config::unroll; ++at) {
                const auto place = parameters.extents.pitch.divide(lesser(batch + at * Config::lanes, numbers - 1));
                const Range range = range_of_run(parameters, row, share, first_run + place.quotient);
                const Index offset = range.head + place.remainder * width;
                positions[at] = range.position + offset;
                loaded[at] = batch + at * Config::lanes < numbers && place.remainder < range.packets;
                if (loaded[at]) {
                    pending[at].load(range.first + offset);
                }
            }
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Config::unroll; ++at) {
                if (loaded[at]) {
                    folder.add(pending[at].packet(), positions[at]);
                }
            }
        }
        State state = folder.state();
        if (!Config::aligned || misalignment(row) != 0) {
            constexpr u32 most_edges = 2 * width;
            SPLITPLAN_UNROLL_BY(4)
            for (u64 number = lane; number < u64{runs} * most_edges; number += Config::lanes) {
                const Range range =
                    range_of_run(parameters, row, share, first_run + static_cast<Index>(number / most_edges));
                if (const auto edge = static_cast<u32>(number % most_edges); edge < range.edges()) {
                    state = merge_edge(state, range, edge, range.first[range.edge_offset(edge)]);
                }
            }
        }
        return state;
    }
};

} // namespace splitplan::kernels
