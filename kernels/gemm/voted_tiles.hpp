#pragma once

#include "kernels/gemm/routed_place.hpp"
#include "kernels/platform/selection.hpp"

namespace splitplan::kernels {

/// The first `tile_m` of some choices.
template <class Config>
struct VotedBand {
    using Mask = Conditional<(Config::m * Config::top_k > 32), u64, u32>;

    u32 first;
    Mask members; ///< A bit for each choice from `first` on.

    [[nodiscard]] SPLITPLAN_FN bool has(u32 row) const { return from(row) != 0; }
    [[nodiscard]] SPLITPLAN_FN u32 choice(u32 row) const {
        const Mask rest = from(row);
        return first + (rest == 0 ? 0 : highest_bit(rest & (0 - rest)));
    }

    /// Drops the lowest `count` of the members, where that is below `tile_m`.
    [[nodiscard]] SPLITPLAN_FN Mask from(u32 count) const {
        Mask rest = members;
        SPLITPLAN_UNROLL
        for (u32 dropped = 1; dropped < Config::tile_m; ++dropped) {
            rest &= rest - (dropped <= count ? 1 : 0);
        }
        return rest;
    }
};

/// The tiles of a product with few choices. Every choice has a band's tiles, but they are empty unless a band starts
/// with it. A wave finds that out by a vote, with no barrier.
template <class Config>
class VotedTiles {
    using Band = VotedBand<Config>;
    using Mask = typename Band::Mask;

public:
    using Index = typename Config::Index;
    using Place = RoutedPlace<Config, Band>;

    explicit SPLITPLAN_FN VotedTiles(const GemmParameters<Config>& parameters) : choices_(parameters) {}

    [[nodiscard]] SPLITPLAN_FN Index count() const { return choices_.count() * column_tiles; }

    /// The whole wave must call it.
    [[nodiscard]] SPLITPLAN_FN Place place(Index tile) const {
        const auto first = static_cast<u32>(tile / column_tiles);
        const TileColumns<Config> columns(tile % column_tiles);
        const u32 bucket = choices_.bucket_of(first);
        if constexpr (Config::m == 1) {
            return {columns, bucket, {first, 1}};
        } else {
            const Mask alike = choices_in(bucket);
            const u64 before = alike & ((Mask{1} << first) - 1);
            const u32 rank = count_bits(static_cast<u32>(before)) + count_bits(static_cast<u32>(before >> 32));
            return {columns, bucket, {first, rank % Config::tile_m == 0 ? alike >> first : 0}};
        }
    }

private:
    static constexpr Index column_tiles = TileColumns<Config>::tiles;

    [[nodiscard]] SPLITPLAN_FN Mask choices_in(u32 bucket) const {
        Mask alike = 0;
        SPLITPLAN_UNROLL
        for (u32 first = 0; first < Config::m * Config::top_k; first += Config::wave) {
            const u32 choice = first + thread_index().x % Config::wave;
            const u32 own = choices_.bucket_of(lesser(choice, choices_.count() - 1));
            alike |= static_cast<Mask>(wave_ballot(choice < choices_.count() && own == bucket)) << first;
        }
        return alike;
    }

    Choices<Config> choices_;
};

} // namespace splitplan::kernels
