#pragma once

// One thread's two passes over its part of a chunk. The first finds the statistic, and the second writes the results.

#include "kernels/normalisation/held_edges.hpp"
#include "kernels/normalisation/shared_states.hpp"

namespace splitplan::kernels {

template <class Config, VectorAccess Access>
class RowPasses {
    using Part = RowPart<Config, Access>;
    using Rule = typename Config::Rule;
    using Element = typename Rule::Element;
    using Index = typename Config::Index;
    static constexpr Index last_batch = Config::batches - 1;

public:
    using States = RowStates<Config>;

    /// `inputs` gives the factors.
    SPLITPLAN_FN RowPasses(const Element* const* inputs, const RowRange<Config>& rows, const WorkRange<Index>& work)
        : inputs_(inputs), part_(rows, work), edges_(part_, inputs) {}

    [[nodiscard]] SPLITPLAN_FN const Part& part() const { return part_; }

    /// For `write`. Ahead of the input's loads, these share their trip to memory.
    SPLITPLAN_FN void request_factors() {
        if constexpr (Rule::factors != 0) {
            batch_.load_factors(part_, last_batch, inputs_);
            wave_barrier();
        }
    }

    /// For `measure`.
    SPLITPLAN_FN void request_first_batch() { batch_.load(part_, 0); }

    /// For a `write` with no `measure` before it.
    SPLITPLAN_FN void request_last_batch() { batch_.load(part_, last_batch); }

    /// The thread's own states. The vectors join last, so that a softmax's maximum is the one that they were shifted
    /// by.
    SPLITPLAN_FN States measure() {
        States states = States::identity();
        edges_.add_to(states.of, part_);
        SPLITPLAN_UNROLL_BY(1)
        for (Index batch = 0;; ++batch) {
            batch_.add_to(states.of, part_, batch);
            if (last_batch == 0 || batch == last_batch) {
                return states;
            }
            if (Config::parked != 0 && batch + 1 <= Config::parked) {
                batch_.park(batch);
            }
            batch_.load(part_, batch + 1);
        }
    }

    /// Backwards: the last batch is still in registers, and those before it are the likeliest to be in a cache.
    SPLITPLAN_FN void write(const States& whole, const States& own) {
        Rule rules[Part::rows];
        SPLITPLAN_UNROLL
        for (int row = 0; row < Part::rows; ++row) {
            rules[row] = Rule::of(whole.of[row], own.of[row]);
        }
        edges_.store(rules, part_);
        SPLITPLAN_UNROLL_BY(1)
        for (Index batch = last_batch;; --batch) {
            batch_.store(rules, part_, batch);
            if (last_batch == 0 || batch == 0) {
                return;
            }
            batch_.load_factors(part_, batch - 1, inputs_);
            if (Config::parked == last_batch || batch <= Config::parked) {
                batch_.unpark(batch - 1);
            } else {
                batch_.load(part_, batch - 1);
            }
        }
    }

    /// Both passes over rows that are not split. The whole block must call it, as for `shared_among`.
    SPLITPLAN_FN void measure_and_write() {
        const States own = measure();
        write(shared_among<Config::lanes>(own), own);
    }

private:
    const Element* const* inputs_;
    Part part_;
    HeldEdges<Config, Access> edges_;
    HeldBatch<Config, Access> batch_;
};

} // namespace splitplan::kernels
