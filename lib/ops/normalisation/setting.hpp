#pragma once

#include "lib/ops/normalisation/problem.hpp"
#include "lib/ops/reduce/geometry.hpp"
#include "lib/ops/reduce/types.hpp"

namespace splitplan::normalisation {

inline constexpr u64 most_held_vectors = 32;
inline constexpr u64 most_staged_vectors = 8;

/// What is the same for every candidate of a problem.
struct Setting {
    Setting(const Problem& problem, const Constraints& asked, const Device& target);

    const Constraints& constraints;
    const Device& device;
    Op op;
    reduce::Problem statistic;
    reduce::State state;
    /// Both lists are in the order of the shape, and their results are offsets in the output.
    reduce::Geometry geometry;
    u64 element_bytes;
    u64 full_width; ///< Elements in 16 bytes.

    [[nodiscard]] bool has_contiguous_rows() const;
    /// Whether the input is dense, and its outermost axis cuts it into slabs of whole rows.
    [[nodiscard]] bool has_slabs() const;
    /// In a softmax down the columns of a dense matrix whose lines are no whole vectors of `width`, the fewest lines
    /// that are whole pairs of them: a store to part of a 32-byte sector is slow. In any other problem, 1.
    [[nodiscard]] u64 positions_to_join(u64 width) const;
    /// The widest vector, up to `full_width`, that is always aligned if the buffers are and its chunk starts on one.
    [[nodiscard]] u64 aligned_width(Pattern pattern) const;
};

} // namespace splitplan::normalisation
