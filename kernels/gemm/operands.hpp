#pragma once

#include "kernels/gemm/routing.hpp"

namespace splitplan::kernels {

/// Whether a row has several scales, so that they are read along with K.
template <class Config>
inline constexpr bool has_groups = Config::group_size != 0;

/// A tile's rows of x, of w and of any scales, from the start of a segment on.
template <class Config>
class TileOperands {
    using Index = typename Config::Index;
    using Place = TilePlace<Config>;

    static constexpr u64 matrices = greater<u64>(Config::experts, 1);
    static constexpr u32 group = has_groups<Config> ? Config::group_size : 1;
    static constexpr u64 scale_rows = divide_up<u64>(Config::n, Config::group_rows);

public:
    using XRows = typename Place::XRows;
    using WRows = RowRun<typename Config::Stored, Config::k / Config::packed, Config::tile_n, Config::packed>;
    using ScaleRows = RowRun<typename Config::Scale, has_groups<Config> ? divide_up<u64>(Config::k, group) : 1,
                             scale_rows_of(Config::tile_n, Config::group_rows), group, (Config::group_rows > 1)>;

    static constexpr u64 scale_count = matrices * scale_rows * ScaleRows::length;

    /// Whether other tiles will read the same rows.
    static constexpr bool shares_x = TileColumns<Config>::tiles > 1;
    static constexpr bool shares_w = Place::shares_w;

    XRows x;
    WRows w;
    ScaleRows scales{};

    SPLITPLAN_FN TileOperands(const GemmParameters<Config>& parameters, const Place& place, Index position)
        : x(place.x_rows(parameters, position)),
          w{parameters.w + (u64{place.expert} * Config::n + place.columns.first) * WRows::length +
                position / Config::packed,
            parameters.w + matrices * Config::n * WRows::length},
          rows_before_(static_cast<u32>(place.columns.first % Config::group_rows)) {
        if constexpr (is_quantised<Config>) {
            const u64 first = place.expert * scale_rows + place.columns.first / Config::group_rows;
            scales = {parameters.scales() + first * ScaleRows::length + (has_groups<Config> ? position / group : 0),
                      parameters.scales() + scale_count, scale_row(Config::tile_n - 1) + 1};
        }
    }

    /// Among `scales`, for a row of `w`. Rows past the tile stand for its last.
    [[nodiscard]] SPLITPLAN_FN u32 scale_row(u32 row) const {
        return (rows_before_ + lesser<u32>(row, Config::tile_n - 1)) / Config::group_rows;
    }

private:
    u32 rows_before_; ///< That share the scales of the tile's first.
};

} // namespace splitplan::kernels
