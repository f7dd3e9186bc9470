#pragma once

// Reduces along a contiguous axis of `Config::run` elements, with or without other reduced axes outside it.

#include "kernels/reduce/row_thread_groups.hpp"
#include "kernels/reduce/vector_folder.hpp"

namespace splitplan::kernels {

/// A contiguous range is a head of single elements, then aligned vectors, then a tail of single elements.
template <class Input, class Index>
struct RowStretch {
    static constexpr u32 width = vector_width<Input>;

    const Input* first;
    Index position; ///< Of `first`.
    u32 head;
    u32 edges; ///< The head and the tail.
    Index vectors;

    /// `misaligned` is `misalignment(address)`, or a constant where the caller knows it.
    SPLITPLAN_FN RowStretch(const Input* address, u32 misaligned, Index begin, Index count)
        : first(address), position(begin), head(static_cast<u32>(lesser<Index>((width - misaligned) % width, count))),
          edges(head + static_cast<u32>((count - head) % width)), vectors((count - head) / width) {}

    /// Where the single element numbered `edge` lies, from `first`.
    [[nodiscard]] SPLITPLAN_FN Index edge_offset(u32 edge) const { return edge < head ? edge : edge + vectors * width; }
};

template <class Config>
struct ReduceRows {
    using Parameters = ReduceParameters<Config>;
    using Reduction = typename Config::Reduction;
    using Input = typename Reduction::Input;
    using State = typename Reduction::State;
    using Index = typename Config::Index;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        reduce_by_thread_groups<Config, ReduceRows>(parameters);
    }

    static SPLITPLAN_FN State fold(const Input* row, const WorkRange<Index>& work, u32 lane) {
        if constexpr (Config::aligned) {
            if (misalignment(row) == 0) {
                return fold_work_range<true>(row, work, lane);
            }
        }
        return fold_work_range<false>(row, work, lane);
    }

private:
    using Range = RowStretch<Input, Index>;
    static constexpr u32 width = vector_width<Input>;
    static constexpr u32 most_edges = 2 * (width - 1);

    /// The most vectors of a work range that lie in one run.
    static constexpr Index run_vectors = greater<Index>(lesser<Index>(Config::run, Config::chunk) / width, 1);

    template <bool Aligned>
    static SPLITPLAN_FN State fold_work_range(const Input* row, const WorkRange<Index>& work, u32 lane) {
        if constexpr (Config::run == Config::length) {
            const Input* const first = row + work.begin;
            return fold_range(Range(first, Aligned ? 0 : misalignment(first), work.begin, work.count), lane);
        } else {
            return work.count == 0 ? Reduction::identity() : fold_runs<Aligned>(row, work, lane);
        }
    }

    static SPLITPLAN_FN State merge_edge(State state, const Range& range, u32 edge, Input element) {
        if constexpr (Reduction::form == Form::moments) { // Too few to take the mean far from the centre.
            const auto reals = reals_of<typename Reduction::Real>(Vector<Input, 1>::filled(element));
            return Reduction::absorb(Reduction::started_at(state, reals.at[0]), reals);
        } else {
            return Reduction::merge(state, Reduction::lift(element, range.position + range.edge_offset(edge)));
        }
    }

    static SPLITPLAN_FN State fold_range(const Range& range, u32 lane) {
        // Loaded now and used last, so that the edges cost no trip to memory of their own. A thread group too small to
        // hold them all finds the rest in the nearest cache.
        constexpr u32 turns = divide_up<u32>(most_edges, Config::lanes);
        constexpr u32 early_turns = lesser<u32>(greater<u32>(turns, 1), 4);
        PendingElement<Input> early[early_turns];
        SPLITPLAN_UNROLL
        for (u32 turn = 0; turn < early_turns; ++turn) {
            const u32 edge = lane + turn * Config::lanes;
            early[turn].load_if(edge < range.edges, range.first + range.edge_offset(edge), Reduction::neutral());
        }
        State state = fold_vectors(range, lane);
        if (range.edges == 0) {
            return state;
        }
        SPLITPLAN_UNROLL
        for (u32 turn = 0; turn < early_turns; ++turn) {
            if constexpr (Reduction::form == Form::moments) {
                if (lane + turn * Config::lanes >= range.edges) {
                    return state;
                }
            }
            state = merge_edge(state, range, lane + turn * Config::lanes, early[turn].vector()[0]);
        }
        repeat<greater(turns, early_turns) - early_turns, 8>([&](u32 turn) {
            if (const u32 edge = lane + (early_turns + turn) * Config::lanes; edge < range.edges) {
                state = merge_edge(state, range, edge, range.first[range.edge_offset(edge)]);
            }
        });
        return state;
    }

    static SPLITPLAN_FN State fold_vectors(const Range& range, u32 lane) {
        constexpr int step = Config::lanes;
        constexpr int batch = Config::unroll * step;
        VectorFolder<Reduction, width> folder;
        const Input* next = range.first + range.head + lane * width;
        Index position = range.position + range.head + lane * width;
        auto left = static_cast<Signed<Index>>(range.vectors) - static_cast<int>(lane);
        SPLITPLAN_UNROLL_BY(1)
        do {
            PendingVector<Input, true> pending[Config::unroll];
            SPLITPLAN_UNROLL
            for (int at = 0; at < Config::unroll; ++at) {
                pending[at].load_if(at * step < left, next + at * step * width, Reduction::neutral());
            }
            SPLITPLAN_UNROLL
            for (int at = 0; at < Config::unroll; ++at) {
                if (is_folded<Reduction>(at * step < left)) {
                    folder.add(pending[at].vector(), position + at * step * width);
                }
            }
            next += batch * width;
            position += batch * width;
            left -= batch;
        } while (run_vectors > batch && left > 0);
        return folder.state();
    }

    static SPLITPLAN_FN Index runs_of(const WorkRange<Index>& work) {
        return (work.end() - 1) / Config::run + 1 - work.begin / Config::run;
    }

    /// The part of the run numbered `run` that lies in the work range.
    template <bool Aligned>
    static SPLITPLAN_FN Range range_of_run(const Input* row, const WorkRange<Index>& work, Index run) {
        constexpr bool whole_runs = Config::chunk % Config::run == 0;
        const Index start = run * Config::run;
        const Index begin = whole_runs ? start : greater(start, work.begin);
        const Index count = whole_runs ? Config::run : lesser(start + Config::run, work.end()) - begin;
        const Input* const first = row + (Config::Rows::locate(run).input + (begin - start));
        return Range(first, Aligned ? 0 : misalignment(first), begin, count);
    }

    /// Each run of the work range owns `run_vectors` vector numbers, so that lanes spread over several runs at once.
    template <bool Aligned>
    static SPLITPLAN_FN State fold_runs(const Input* row, const WorkRange<Index>& work, u32 lane) {
        const Index first_run = work.begin / Config::run;
        const Index runs = runs_of(work);
        VectorFolder<Reduction, width> folder;
        SPLITPLAN_UNROLL_BY(1)
        for (Index batch = lane; batch < runs * run_vectors; batch += Config::unroll * Config::lanes) {
            PendingVector<Input, true> pending[Config::unroll];
            Index positions[Config::unroll];
            bool folded[Config::unroll];

            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Config::unroll; ++at) {
                const Index number = batch + at * Config::lanes;
                const Range range = range_of_run<Aligned>(row, work, first_run + number / run_vectors);
                const Index offset = range.head + number % run_vectors * width;
                positions[at] = range.position + offset;
                const bool live = number < runs * run_vectors && number % run_vectors < range.vectors;
                pending[at].load_if(live, range.first + offset, Reduction::neutral());
                folded[at] = live;
            }
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Config::unroll; ++at) {
                if (is_folded<Reduction>(folded[at])) {
                    folder.add(pending[at].vector(), positions[at]);
                }
            }
        }
        if constexpr (most_edges != 0 && (!Aligned || Config::run % width != 0)) {
            return merge_run_edges(folder.state(), row, work, lane);
        } else {
            return folder.state();
        }
    }

    /// The vectors beside these elements have just been read, so they come from a cache.
    static SPLITPLAN_FN State merge_run_edges(State state, const Input* row, const WorkRange<Index>& work, u32 lane) {
        constexpr u32 in_flight = 4;
        const Index first_run = work.begin / Config::run;
        const u64 numbers = u64{runs_of(work)} * most_edges;
        SPLITPLAN_UNROLL_BY(1)
        for (u64 batch = lane; batch < numbers; batch += in_flight * Config::lanes) {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < in_flight; ++at) {
                const u64 number = batch + at * Config::lanes;
                const Range range = range_of_run<false>(row, work, first_run + static_cast<Index>(number / most_edges));
                const auto edge = static_cast<u32>(number % most_edges);
                const bool live = number < numbers && edge < range.edges;
                const Input element = live ? range.first[range.edge_offset(edge)] : Reduction::neutral();
                if (is_folded<Reduction>(live)) {
                    state = Reduction::merge(
                        state, Reduction::lift(element, live ? range.position + range.edge_offset(edge) : 0));
                }
            }
        }
        return state;
    }
};

} // namespace splitplan::kernels
