#pragma once

#include "kernels/gemm/routed_place.hpp"
#include "kernels/platform/shared_atomics.hpp"

namespace splitplan::kernels {

/// Neighbours among the choices in shared memory, which are sorted by expert.
template <class Config>
struct SortedBand {
    u32 first; ///< Among the sorted choices.
    u32 size;

    static SPLITPLAN_FN u16* sorted() {
        return reinterpret_cast<u16*>(shared_memory() + Config::routing_offset + routing_layout<Config>.choices_offset);
    }

    [[nodiscard]] SPLITPLAN_FN bool has(u32 row) const { return row == 0 || row < size; }

    /// Rows past the band stand for its last.
    [[nodiscard]] SPLITPLAN_FN u32 choice(u32 row) const { return sorted()[first + lesser(row, size - 1)]; }
};

/// The tiles of a product with many choices. All are numbered in a row, however many bands there are.
template <class Config>
class SortedTiles {
public:
    using Index = typename Config::Index;
    using Place = RoutedPlace<Config, SortedBand<Config>>;

    /// The whole block must call it. It overwrites the start of shared memory.
    explicit SPLITPLAN_FN SortedTiles(const GemmParameters<Config>& parameters) : choices_(parameters) {
        sort_choices();
    }

    static SPLITPLAN_FN Index count() { return starts()[buckets].band * column_tiles; }

    /// An expert's tiles are numbered along its bands first, so that those that read the same w run together.
    static SPLITPLAN_FN Place place(Index tile) {
        const u32 expert = band_experts()[tile / column_tiles];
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

private:
    static constexpr RoutingLayout layout = routing_layout<Config>;
    static constexpr Index column_tiles = TileColumns<Config>::tiles;
    static constexpr u32 buckets = Config::experts + 1;

    /// Ranking is a chain of reads of shared memory, as long as an expert has choices.
    static constexpr u32 ranked_at_once = Config::m * Config::top_k > 4 * Config::experts ? 8 : 1;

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

    /// Calls `body(choice, bucket)` for this thread's choices, of which the first has `own_bucket`. Then the block
    /// meets.
    template <class Body>
    SPLITPLAN_FN void for_each_choice(u32 own_bucket, Body body) const {
        constexpr bool one_each = Config::m * Config::top_k <= Config::block;
        SPLITPLAN_UNROLL_BY(1)
        for (u32 choice = thread_index().x; choice < choices_.count(); choice += Config::block) {
            body(choice, one_each ? own_bucket : choices_.bucket_of(choice));
        }
        block_barrier();
    }

    /// A counting sort. Its atomics leave an expert's choices in any order, but all blocks must cut the same bands from
    /// them, so the last pass ranks them.
    SPLITPLAN_FN void sort_choices() const {
        const u32 thread = thread_index().x;
        const u32 own_bucket = thread < choices_.count() ? choices_.bucket_of(thread) : 0;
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
            for (u32 first = start.choice; first < end; first += ranked_at_once) {
                SPLITPLAN_UNROLL
                for (u32 other = 0; other < ranked_at_once; ++other) {
                    rank += first + other < end && unsorted()[first + other] < choice ? 1 : 0;
                }
            }
            SortedBand<Config>::sorted()[start.choice + rank] = static_cast<u16>(choice);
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

    Choices<Config> choices_;
};

} // namespace splitplan::kernels
