#pragma once

// What a thread holds in registers between reading and writing: a batch of vectors, and their weights and biases.

#include "kernels/normalisation/row_part.hpp"

namespace splitplan::kernels {

template <class Element, class Real, int Width>
SPLITPLAN_FN Vector<Element, Width> rounded_vector(const Reals<Real, Width>& reals) {
    Vector<Element, Width> vector{};
    if constexpr (is_half<Element> && Width > 1 && rounds_pairs<is_same<Element, bf16>>) {
        SPLITPLAN_UNROLL
        for (int word = 0; word < Width / 2; ++word) {
            vector.words.at[word] = round_pair<is_same<Element, bf16>>(reals.at[2 * word], reals.at[2 * word + 1]);
        }
    } else {
        SPLITPLAN_UNROLL
        for (int at = 0; at < Width; ++at) {
            vector.set(at, convert<Element>(reals.at[at]));
        }
    }
    return vector;
}

/// The state with the first `live` groups of `Group` elements. The others must be neutral, if any element is.
template <class Reduction, int Group, class State, class Real, int Count>
SPLITPLAN_FN State with_groups(State state, const Reals<Real, Count>& reals, int live) {
    if constexpr (Reduction::form == Form::moments) {
        return Reduction::template absorb_many<Group>(state, reals, live);
    } else {
        return Reduction::absorb(state, reals);
    }
}

/// The weight, and perhaps the bias, of `Count` neighbouring positions.
template <class Rule, int Count, VectorAccess Access>
class HeldFactors {
    using Element = typename Rule::Element;
    using Real = typename Rule::Real;
    using Elements = Vector<Element, Count>;

public:
    template <class Index>
    SPLITPLAN_FN void load_if(bool live, const Element* const* inputs, Index position) {
        SPLITPLAN_UNROLL
        for (int factor = 0; factor < Rule::factors; ++factor) {
            const Element* const first = inputs[1 + factor] + position;
            if constexpr (Access == VectorAccess::skewed) {
                held_[factor].load_if(live, first, Element{});
            } else {
                held_[factor] = live ? read(first) : Elements{};
            }
        }
    }

    [[nodiscard]] SPLITPLAN_FN Real applied_to(Real value, int at) const {
        if constexpr (Rule::factors == 2) {
            return multiply_add(value, widen(vector(0)[at]), widen(vector(1)[at]));
        } else if constexpr (Rule::factors == 1) {
            return value * widen(vector(0)[at]);
        } else {
            return value;
        }
    }

private:
    /// Not `load_vector`: NVIDIA's assembler would delay it past any barrier, until the input has arrived.
    static SPLITPLAN_FN Elements read(const Element* first) {
        if constexpr (Count > 1 && (Access == VectorAccess::by_element || Access == VectorAccess::staged)) {
            Elements elements{};
            SPLITPLAN_UNROLL
            for (int at = 0; at < Count; ++at) {
                elements.set(at, first[at]);
            }
            return elements;
        } else {
            return Elements::at(first);
        }
    }

    [[nodiscard]] SPLITPLAN_FN Elements vector(int factor) const {
        if constexpr (Access == VectorAccess::skewed) {
            return held_[factor].vector();
        } else {
            return held_[factor];
        }
    }

    Conditional<Access == VectorAccess::skewed, PendingVector<Element, false>, Elements>
        held_[Rule::factors == 0 ? 1 : Rule::factors];
};

template <class Config, VectorAccess Access>
class HeldBatch {
    using Part = RowPart<Config, Access>;
    using Rule = typename Config::Rule;
    using Reduction = typename Rule::Reduction;
    using Element = typename Rule::Element;
    using Real = typename Rule::Real;
    using Index = typename Config::Index;
    static constexpr int depth = Part::depth;

public:
    SPLITPLAN_FN void load(const Part& part, Index batch) { part.load(batch, Reduction::neutral(), vectors_); }

    SPLITPLAN_FN void load_factors(const Part& part, Index batch, const Element* const* inputs) {
        SPLITPLAN_UNROLL
        for (int at = 0; at < Config::unroll; ++at) {
            factors_[at].load_if(part.has_vector(batch, at), inputs, part.position(batch, at));
        }
    }

    /// A thread parks in places of its own, so no barrier is needed.
    SPLITPLAN_FN void park(Index batch) const {
        SPLITPLAN_UNROLL
        for (int at = 0; at < Config::unroll; ++at) {
            parking_place(batch, at) = vectors_[at];
        }
    }

    SPLITPLAN_FN void unpark(Index batch) {
        SPLITPLAN_UNROLL
        for (int at = 0; at < Config::unroll; ++at) {
            vectors_[at] = parking_place(batch, at);
        }
    }

    SPLITPLAN_FN void add_to(typename Rule::State (&states)[Part::rows], const Part& part, Index batch) const {
        int live = 0;
        SPLITPLAN_UNROLL
        for (int at = 0; at < Config::unroll; ++at) {
            live = part.has_vector(batch, at) ? at + 1 : live;
        }
        SPLITPLAN_UNROLL
        for (int row = 0; row < Part::rows; ++row) {
            Reals<Real, Config::unroll * depth> reals;
            SPLITPLAN_UNROLL
            for (int at = 0; at < Config::unroll * depth; ++at) {
                reals.at[at] = widen(vectors_[at / depth][row + at % depth]);
            }
            states[row] = with_groups<Reduction, depth>(states[row], reals, live);
        }
    }

    SPLITPLAN_FN void store(const Rule (&rules)[Part::rows], const Part& part, Index batch) const {
        SPLITPLAN_UNROLL
        for (int at = 0; at < Config::unroll; ++at) {
            Reals<Real, Config::width> results;
            SPLITPLAN_UNROLL
            for (int slot = 0; slot < Config::width; ++slot) {
                results.at[slot] =
                    factors_[at].applied_to(rules[slot / depth](widen(vectors_[at][slot])), slot % depth);
            }
            if (part.has_vector(batch, at)) {
                part.store(batch, at, rounded_vector<Element>(results));
            }
        }
    }

private:
    static SPLITPLAN_FN typename Part::Elements& parking_place(Index batch, int at) {
        auto* const places = reinterpret_cast<typename Part::Elements*>(shared_memory() + Config::parking_offset);
        return places[(static_cast<u32>(batch) * Config::unroll + at) * Config::block + thread_index().x];
    }

    typename Part::Elements vectors_[Config::unroll];
    HeldFactors<Rule, depth, Access> factors_[Config::unroll];
};

} // namespace splitplan::kernels
