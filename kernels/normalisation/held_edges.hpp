#pragma once

// The few elements of a chunk that lie in no whole vector. A thread holds its share of them between reading and
// writing.

#include "kernels/normalisation/held_batch.hpp"

namespace splitplan::kernels {

/// The head and the tail of a chunk along a row. There are none unless the access is skewed.
template <class Config, VectorAccess Access>
class HeldEnds {
    using Part = RowPart<Config, Access>;
    using Rule = typename Config::Rule;
    using Element = typename Rule::Element;
    static constexpr int turns = Part::edge_turns;
    static constexpr int slots = turns == 0 ? 1 : turns;

public:
    SPLITPLAN_FN HeldEnds(const Part& part, const Element* const* inputs) {
        SPLITPLAN_UNROLL
        for (int turn = 0; turn < turns; ++turn) {
            elements_[turn].load_if(part.has_edge(turn), part.input() + part.edge_position(turn),
                                    Rule::Reduction::neutral());
            factors_[turn].load_if(part.has_edge(turn), inputs, part.edge_position(turn));
        }
    }

    SPLITPLAN_FN void add_to(typename Rule::State (&states)[Part::rows], const Part& part) const {
        if constexpr (turns != 0) {
            Reals<typename Rule::Real, turns> reals;
            int live = 0;
            SPLITPLAN_UNROLL
            for (int turn = 0; turn < turns; ++turn) {
                reals.at[turn] = widen(elements_[turn].vector()[0]);
                live += part.has_edge(turn) ? 1 : 0;
            }
            states[0] = with_groups<typename Rule::Reduction, 1>(states[0], reals, live);
        }
    }

    SPLITPLAN_FN void store(const Rule (&rules)[Part::rows], const Part& part) const {
        SPLITPLAN_UNROLL
        for (int turn = 0; turn < turns; ++turn) {
            if (part.has_edge(turn)) {
                part.output()[part.edge_position(turn)] =
                    convert<Element>(factors_[turn].applied_to(rules[0](widen(elements_[turn].vector()[0])), 0));
            }
        }
    }

private:
    PendingElement<Element> elements_[slots];
    HeldFactors<Rule, 1, VectorAccess::whole> factors_[slots];
};

/// Where positions are `joined`, those after the last whole set of them. The first chunk's first lane takes them.
template <class Config, VectorAccess Access>
class HeldRemainder {
    using Part = RowPart<Config, Access>;
    using Rule = typename Config::Rule;
    using Element = typename Rule::Element;
    static constexpr u64 offset = u64{Config::length} * Config::outputs;

public:
    SPLITPLAN_FN HeldRemainder(const Part& part, const Element* const* /*inputs*/) {
        SPLITPLAN_UNROLL
        for (int row = 0; row < Part::rows; ++row) {
            elements_[row].load_if(has(part, row), part.input() + offset + row, Rule::Reduction::neutral());
        }
    }

    SPLITPLAN_FN void add_to(typename Rule::State (&states)[Part::rows], const Part& part) const {
        SPLITPLAN_UNROLL
        for (int row = 0; row < Part::rows; ++row) {
            if (has(part, row)) {
                states[row] =
                    Rule::Reduction::absorb(states[row], reals_of<typename Rule::Real>(elements_[row].vector()));
            }
        }
    }

    SPLITPLAN_FN void store(const Rule (&rules)[Part::rows], const Part& part) const {
        SPLITPLAN_UNROLL
        for (int row = 0; row < Part::rows; ++row) {
            if (has(part, row)) {
                part.output()[offset + row] = convert<Element>(rules[row](widen(elements_[row].vector()[0])));
            }
        }
    }

private:
    static SPLITPLAN_FN bool has(const Part& part, int row) {
        return part.starts_rows() && part.first_row() + row < Config::remainder;
    }

    PendingElement<Element> elements_[Part::rows];
};

template <class Config, VectorAccess Access>
using HeldEdges = Conditional<Config::remainder == 0, HeldEnds<Config, Access>, HeldRemainder<Config, Access>>;

} // namespace splitplan::kernels
