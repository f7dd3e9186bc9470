#pragma once

// Where a tile lies in x, w and y, for a product with one matrix. routed_place.hpp has the same for experts.

#include "kernels/gemm/config.hpp"

namespace splitplan::kernels {

/// Where a tile lies along m or n. The last one is moved back to end with the tensor, so that no load needs a test;
/// the outputs that it then shares with the one before are that one's to write.
template <class Index, Index Length, u32 Tile>
struct TileSpan {
    static constexpr auto tiles = divide_up<Index>(Length, Tile);

    Index first;
    u32 shared;

    explicit SPLITPLAN_FN TileSpan(Index number)
        : first(Length % Tile == 0 ? number * Tile : lesser<Index>(number * Tile, Length - Tile)),
          shared(static_cast<u32>(number * Tile - first)) {}
};

template <class Config>
using TileColumns = TileSpan<typename Config::Index, Config::n, Config::tile_n>;

/// `Count` neighbouring rows of a tensor, from some position of K on. Each element serves `Span` positions. Where it is
/// `Partial`, only the first `present` of them exist.
template <class T, u64 Length, u32 Count, u32 Span = 1, bool Partial = false>
struct RowRun {
    using Element = T;
    static constexpr u64 length = Length;
    static constexpr u32 count = Count;
    static constexpr u32 span = Span;
    static constexpr bool gathered = false;

    const T* first;
    const T* end; ///< Of the tensor.
    u32 present = Count;

    [[nodiscard]] SPLITPLAN_FN bool has(u32 row) const { return !Partial || row < present; }
    [[nodiscard]] SPLITPLAN_FN const T* at(u32 row) const { return first + row * Length; }
};

template <class Config>
class DensePlace {
    using Index = typename Config::Index;
    using Parameters = GemmParameters<Config>;
    using Rows = TileSpan<Index, Config::m, Config::tile_m>;
    static constexpr bool partial = Config::variable_batch;

public:
    using XRows = RowRun<typename Config::Element, Config::k, Config::tile_m, 1, partial>;

    static constexpr Index most_tiles = Rows::tiles * TileColumns<Config>::tiles;
    static constexpr bool shares_w = Rows::tiles > 1; ///< Whether other tiles will read the same rows.
    static constexpr u32 expert = 0;

    TileColumns<Config> columns;

    /// Tiles are numbered along m first, so that those that read the same w run together.
    SPLITPLAN_FN DensePlace(Index tile, Index tokens)
        : columns(tile / Rows::tiles), rows_(tile % Rows::tiles),
          present_(static_cast<u32>(lesser<Index>(tokens - lesser(tokens, rows_.first), Config::tile_m))) {}

    [[nodiscard]] SPLITPLAN_FN bool has_products() const { return !partial || rows_.shared < present_; }
    [[nodiscard]] SPLITPLAN_FN bool writes(u32 row) const {
        return row >= rows_.shared && (!partial || row < present_);
    }
    [[nodiscard]] SPLITPLAN_FN Index y_row(u32 row) const { return rows_.first + row; }

    [[nodiscard]] SPLITPLAN_FN XRows x_rows(const Parameters& parameters, Index position) const {
        return {parameters.x + u64{rows_.first} * Config::k + position,
                parameters.x + u64{parameters.tokens()} * Config::k, present_};
    }

private:
    Rows rows_;
    u32 present_;
};

template <class Config>
class DenseTiles {
public:
    using Index = typename Config::Index;
    using Place = DensePlace<Config>;

    explicit SPLITPLAN_FN DenseTiles(const GemmParameters<Config>& parameters) : tokens_(parameters.tokens()) {}

    static SPLITPLAN_FN Index count() { return Place::most_tiles; }
    [[nodiscard]] SPLITPLAN_FN Place place(Index tile) const { return {tile, tokens_}; }

private:
    Index tokens_;
};

} // namespace splitplan::kernels
