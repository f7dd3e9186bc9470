#pragma once

// The tiles of a product with experts. Each block sorts the choices by expert for itself, so no launch comes before,
// and the grid does not depend on the ids. A tile is a band of choices by `tile_n` rows of its expert.

#include "kernels/gemm/tile_place.hpp"
#include "kernels/platform/shared_atomics.hpp"

namespace splitplan::kernels {

template <class Config>
inline constexpr RoutingLayout routing_layout{Config::experts, Config::m, Config::top_k, Config::tile_m};

/// The choices of a band, which are its rows of y.
template <class Config>
struct Band {
    u32 first; ///< Among the sorted choices.
    u32 size;

    static SPLITPLAN_FN u16* sorted() {
        return reinterpret_cast<u16*>(shared_memory() + Config::routing_offset + routing_layout<Config>.choices_offset);
    }

    [[nodiscard]] SPLITPLAN_FN bool has(u32 row) const { return Config::tile_m == 1 || row < size; }

    /// Rows past the band stand for its last.
    [[nodiscard]] SPLITPLAN_FN u32 choice(u32 row) const {
        return Config::m == 1 ? first : sorted()[first + lesser(row, size - 1)];
    }
};

/// A band's rows of x, as `RowRun` has neighbouring ones.
template <class Config>
struct GatheredRows {
    using Element = typename Config::Element;
    static constexpr u64 length = Config::k;
    static constexpr u32 count = Config::tile_m;
    static constexpr u32 span = 1;
    static constexpr bool gathered = true;

    const Element* first; ///< In the tensor's first row.
    const Element* end;
    Band<Config> band;

    [[nodiscard]] SPLITPLAN_FN bool has(u32 row) const { return band.has(row); }
    [[nodiscard]] SPLITPLAN_FN const Element* at(u32 row) const {
        return first + band.choice(row) / (Config::x_per_expert ? 1 : Config::top_k) * length;
    }
};

template <class Config>
struct RoutedPlace {
    using Index = typename Config::Index;
    using XRows = GatheredRows<Config>;

    /// The few tiles that do share it run at the same time.
    static constexpr bool shares_w = false;

    TileColumns<Config> columns;
    u32 expert;
    Band<Config> band;

    [[nodiscard]] SPLITPLAN_FN bool has_products() const { return expert < Config::experts; }
    [[nodiscard]] SPLITPLAN_FN bool writes(u32 row) const { return band.has(row); }
    [[nodiscard]] SPLITPLAN_FN Index y_row(u32 row) const { return band.choice(row); }

    [[nodiscard]] SPLITPLAN_FN XRows x_rows(const GemmParameters<Config>& parameters, Index position) const {
        const u64 rows = u64{parameters.tokens()} * (Config::x_per_expert ? Config::top_k : 1);
        return {parameters.x + position, parameters.x + rows * Config::k, band};
    }
};

template <class Config>
class RoutedTiles {
public:
    using Index = typename Config::Index;
    using Place = RoutedPlace<Config>;

    /// The whole block must call it. It overwrites the start of shared memory.
    explicit SPLITPLAN_FN RoutedTiles(const GemmParameters<Config>& parameters)
        : ids_(parameters.expert_ids()), choices_(static_cast<u32>(parameters.tokens()) * Config::top_k) {
        if constexpr (Config::m > 1) {
            sort_choices();
        }
    }

    [[nodiscard]] SPLITPLAN_FN Index count() const {
        return (Config::m == 1 ? choices_ : starts()[buckets].band) * column_tiles;
    }

    /// An expert's tiles are numbered along its bands first, so that those that read the same w run together.
    [[nodiscard]] SPLITPLAN_FN Place place(Index tile) const {
        const auto number = static_cast<u32>(tile / column_tiles);
        if constexpr (Config::m == 1) {
            return {TileColumns<Config>(tile % column_tiles), bucket_of(number), {number, 1}};
        } else {
            const u32 expert = band_experts()[number];
            const Start start = starts()[expert];
            const Start end = starts()[expert + 1];
            const u32 bands = end.band - start.band;
            Index column = tile - start.band * column_tiles;
            u32 first = start.choice;
            if (bands > 1) {
                first += static_cast<u32>(column % bands) * Config::tile_m;
                column /= bands;
            }
            return {TileColumns<Config>(column), expert, {first, lesser<u32>(end.choice - first, Config::tile_m)}};
        }
    }

private:
    static constexpr RoutingLayout layout = routing_layout<Config>;
    static constexpr Index column_tiles = TileColumns<Config>::tiles;
    static constexpr u32 buckets = Config::experts + 1;

    /// How many of each come before an expert's. As a word, two add up field by field.
    struct alignas(4) Start {
        u16 choice, band;
    };

    static SPLITPLAN_FN Start* starts() { return reinterpret_cast<Start*>(shared_memory() + Config::routing_offset); }
    static SPLITPLAN_FN u16* band_experts() {
        return reinterpret_cast<u16*>(shared_memory() + Config::routing_offset + layout.experts_offset);
    }
    static SPLITPLAN_FN u32* counts() { return reinterpret_cast<u32*>(shared_memory()); }
    static SPLITPLAN_FN u16* unsorted() { return reinterpret_cast<u16*>(shared_memory() + layout.unsorted_offset); }

    [[nodiscard]] SPLITPLAN_FN u32 bucket_of(u32 choice) const {
        return lesser<u32>(load_word(ids_ + choice), Config::experts);
    }

    /// Calls `body(choice, bucket)` for this thread's choices, of which the first has `own_bucket`. Then the block
    /// meets.
    template <class Body>
    SPLITPLAN_FN void for_each_choice(u32 own_bucket, Body body) const {
        constexpr bool one_each = Config::m * Config::top_k <= Config::block;
        SPLITPLAN_UNROLL_BY(1)
        for (u32 choice = thread_index().x; choice < choices_; choice += Config::block) {
            body(choice, one_each ? own_bucket : bucket_of(choice));
        }
        block_barrier();
    }

    /// A counting sort. Its atomics leave an expert's choices in any order, but all blocks must cut the same bands from
    /// them, so the last pass ranks them.
    SPLITPLAN_FN void sort_choices() const {
        const u32 thread = thread_index().x;
        const u32 own_bucket = thread < choices_ ? bucket_of(thread) : 0;
        for (u32 bucket = thread; bucket < buckets; bucket += Config::block) {
            counts()[bucket] = 0;
        }
        block_barrier();
        for_each_choice(own_bucket, [](u32 /*choice*/, u32 bucket) { shared_add(counts() + bucket, 1); });
        if (thread < Config::wave) {
            find_starts(thread);
        }
        block_barrier();
        for_each_choice(own_bucket, [](u32 choice, u32 bucket) {
            unsorted()[starts()[bucket].choice + shared_add(counts() + bucket, ~0U) - 1] = static_cast<u16>(choice);
        });
        for_each_choice(own_bucket, [](u32 choice, u32 bucket) {
            const Start start = starts()[bucket];
            const u32 end = starts()[bucket + 1].choice;
            u32 rank = 0;
            SPLITPLAN_UNROLL_BY(1)
            for (u32 other = start.choice; other < end; ++other) {
                rank += unsorted()[other] < choice ? 1 : 0;
            }
            Band<Config>::sorted()[start.choice + rank] = static_cast<u16>(choice);
            if (rank % Config::tile_m == 0) {
                band_experts()[start.band + rank / Config::tile_m] = static_cast<u16>(bucket);
            }
        });
    }

    /// One wave's prefix sum over the experts.
    static SPLITPLAN_FN void find_starts(u32 lane) {
        constexpr auto each = divide_up<u32>(buckets + 1, Config::wave);
        const auto size_of = [](u32 bucket) {
            const u32 count = bucket < buckets ? counts()[bucket] : 0;
            return count | divide_up<u32>(count, Config::tile_m) << 16;
        };
        u32 total = 0;
        repeat<each, 16>([&](u32 turn) { total += size_of(lane * each + turn); });
        u32 before = 0;
        SPLITPLAN_UNROLL
        for (u32 distance = 1; distance < Config::wave; distance *= 2) {
            const u32 other = shuffle_xor(total, static_cast<int>(distance));
            before += (lane & distance) != 0 ? other : 0;
            total += other;
        }
        repeat<each, 16>([&](u32 turn) {
            const u32 bucket = lane * each + turn;
            if (bucket <= buckets) {
                starts()[bucket] = reinterpret_bits<Start>(before);
            }
            before += size_of(bucket);
        });
    }

    const u32* ids_;
    u32 choices_;
};

template <class Config>
using TilesOf = Conditional<Config::experts == 0, DenseTiles<Config>, RoutedTiles<Config>>;

template <class Config>
using TilePlace = typename TilesOf<Config>::Place;

} // namespace splitplan::kernels
