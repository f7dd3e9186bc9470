#pragma once

// All that follows from a split and a schedule. Scoring, lowering and the check of a saved plan share it, so a
// schedule that the kernels cannot run safely is refused in one place.

#include "lib/ops/reduce/geometry.hpp"
#include "lib/ops/reduce/types.hpp"
#include "lib/plan/partials.hpp"

namespace splitplan::reduce {

/// What is the same for every candidate of a problem.
struct Setting {
    Setting(const Problem& problem, const Constraints& asked, const Device& target);

    const Constraints& constraints;
    const Device& device;
    bool fixed_order;
    Geometry geometry;
    State state;
    u64 element_bytes;
    u64 vector_width;  ///< Elements in 16 bytes; 1 for a caller's own type.
    bool any_order;    ///< Whether the patterns other than `strided_rows` may be used.
    bool vectors;      ///< Whether 16-byte loads may be used too.
    bool outputs_vary; ///< Whether the batch varies along the only kept axis, so that no vector may lie along that.
    u64 group; ///< The innermost reduced axis if it is contiguous and the kept ones lie right outside it; else 1.

    [[nodiscard]] bool has_rows() const;
    [[nodiscard]] bool has_columns() const;
    [[nodiscard]] bool has_narrow_columns() const;
    [[nodiscard]] bool has_skewed_columns() const;
    /// Whether the outermost kept axis cuts the tensor into separate blocks of memory.
    [[nodiscard]] bool has_slabs() const;

    [[nodiscard]] bool is_contiguous_row() const { return geometry.reduced.size() == 1 && has_unit_stride(); }
    [[nodiscard]] bool has_unit_stride() const { return geometry.reduced.back().input_stride == 1; }
    /// The elements of one row of the columns patterns.
    [[nodiscard]] u64 row_elements() const { return geometry.kept.back().size * group; }
};

/// The members that the kernels take are described in kernels/reduce.
struct Tiling : TileGrid {
    u64 width = 1;
    u64 lanes = 1;
    u64 tile_outputs = 1;
    u64 pitch = 1;
    u64 rows_per_pass = 1;
    u64 line_outputs = 1;
    u64 last_row = 0;
    u64 safe_rows = 0;

    u64 run = 1;
    bool aligned = false;
    bool skewed = false;
    bool narrow = false;

    u64 index_bytes = 4;
    u64 state_bytes = 0;
    u64 merge_block_size = 0;
};

Tiling tile(const Setting& setting, const Split& split, const Schedule& schedule);

/// The block sizes that a search tries.
std::vector<u64> block_sizes(const Constraints& constraints, const Device& device);

/// The largest power of two that divides `threads`: the largest thread group of a block.
constexpr u64 largest_thread_group(u64 threads) { return threads & (~threads + 1); }

inline std::span<const Axis> row_axes(const Geometry& geometry, u64 run) {
    return std::span(geometry.reduced).first(geometry.reduced.size() - (run > 1 ? 1 : 0));
}

inline bool is_columns(Pattern pattern) {
    return pattern != Pattern::rows && pattern != Pattern::short_rows && pattern != Pattern::strided_rows;
}

} // namespace splitplan::reduce
