#pragma once

#include "lib/models/notes.hpp"
#include "lib/models/parts.hpp"
#include "splitplan/plan/dtype.hpp"

namespace splitplan::model {

enum class Coding : std::uint8_t { integer, floating, table };

/// How a checkpoint stores the values of a weight or a cache.
struct Scheme {
    Coding coding = Coding::floating;
    u64 bits = 16;
    u64 group = 0;      ///< The values of a row that share a scale; 0 for all.
    u64 group_rows = 1; ///< The rows that share it, where there are groups.
    bool has_zero_points = false;

    [[nodiscard]] bool is_quantised() const { return bits <= 8; }

    bool operator==(const Scheme&) const = default;
};

inline constexpr Scheme fp8_scheme{Coding::floating, 8};
inline constexpr Scheme fp8_block_scheme{Coding::floating, 8, 128, 128};
inline constexpr Scheme int8_scheme{Coding::integer, 8};
inline constexpr Scheme int4_scheme{Coding::integer, 4, 128};
inline constexpr Scheme mxfp4_scheme{Coding::floating, 4, 32};
inline constexpr Scheme nvfp4_scheme{Coding::floating, 4, 16};

Scheme scheme_of(WeightFormat format);

/// Where gemm or attention has no such format, these give the nearest in size, and add a note.
Storage storage_for(const Scheme& scheme, Notes& notes);
std::optional<DType> cache_dtype_for(const Scheme& scheme, Notes& notes);

} // namespace splitplan::model
