#pragma once

#include "splitplan/plan/gemm/gemm.hpp"

namespace splitplan::gemm {

/// How a problem's `weight_format` lays out one matrix and its scales.
struct WeightLayout {
    explicit WeightLayout(const Problem& problem);

    [[nodiscard]] bool is_quantised() const { return scale_type.has_value(); }

    /// Whether a row has several scales, so that they are read along with K.
    [[nodiscard]] bool has_groups() const { return group_size != 0; }

    /// Of so many weights of a row.
    [[nodiscard]] u64 bytes(u64 weights) const { return weights / packed * size; }
    [[nodiscard]] u64 scales(u64 weights) const { return has_groups() ? ceil_div(weights, group_size) : 1; }
    [[nodiscard]] u64 scale_bytes(u64 weights) const { return scale_type ? bytes_of(*scale_type, scales(weights)) : 0; }
    [[nodiscard]] u64 weights_in(u64 row_bytes) const { return row_bytes / size * packed; }

    DType type;     ///< Of w's elements.
    u64 size;       ///< Of each, in bytes.
    u64 packed = 1; ///< Weights in each.
    std::optional<DType> scale_type;
    u64 group_size = 0; ///< Weights of a row that share a scale; 0 for all.
    u64 group_rows = 1; ///< Rows that share it.
};

} // namespace splitplan::gemm
