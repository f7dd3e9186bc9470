#pragma once

// Hints that keep memory busy while a block has nothing of its own in flight.

#include "kernels/attention/tensors.hpp"

namespace splitplan::kernels {

inline constexpr u32 prefetched_sector_bytes = 32;

/// The lanes that prefetch a row: a power of two, so that a block is whole rows.
SPLITPLAN_FN constexpr u32 lanes_per_prefetched_row(u32 sectors) {
    u32 lanes = 1;
    while (2 * lanes <= sectors && lanes < 16) {
        lanes *= 2;
    }
    return lanes;
}

/// Brings the first of some keys of one KV head into the last cache: a row for every few threads, `Turns` times. The
/// constructor only starts to read the block table.
template <class Config, int Turns>
class KeyPrefetch {
public:
    SPLITPLAN_FN KeyPrefetch(const AttentionParameters<Config>& parameters, u32 sequence, u32 kv_head, KeyRange keys)
        : parameters_(parameters), table_(parameters, sequence), sequence_(sequence), kv_head_(kv_head), keys_(keys) {
        SPLITPLAN_UNROLL
        for (int turn = 0; turn < Turns; ++turn) {
            pages_[turn] = key_of(turn) < keys.end ? table_.page_of(key_of(turn)) : 0;
        }
    }

    SPLITPLAN_FN void issue() const {
        SPLITPLAN_UNROLL
        for (int turn = 0; turn < Turns; ++turn) {
            if (key_of(turn) < keys_.end) {
                const u32 row = table_.row_of(key_of(turn), pages_[turn]);
                prefetch_row<KeyInput<Config>>(row);
                if constexpr (!Config::latent) {
                    prefetch_row<ValueInput<Config>>(row);
                }
            }
        }
    }

private:
    static constexpr u32 sector = prefetched_sector_bytes;
    static constexpr u32 row_lanes = lanes_per_prefetched_row(KeyInput<Config>::bytes / sector);

    [[nodiscard]] SPLITPLAN_FN u32 key_of(int turn) const {
        return keys_.begin + turn * (Config::block / row_lanes) + pinned(thread_index().x) / row_lanes;
    }

    template <class Input>
    SPLITPLAN_FN void prefetch_row(u32 row) const {
        const u32 own = pinned(thread_index().x) % row_lanes * sector;
        const u8* const first =
            Input::tensor(parameters_) + Input::origin(parameters_.extents, sequence_, kv_head_) + own;
        SPLITPLAN_UNROLL
        for (u32 byte = 0; byte < Input::bytes; byte += row_lanes * sector) {
            if (byte + row_lanes * sector <= Input::bytes || byte + own < Input::bytes) {
                prefetch(first + Input::offset(row) + byte);
            }
        }
    }

    const AttentionParameters<Config>& parameters_;
    PageTable<Config> table_;
    u32 sequence_, kv_head_;
    KeyRange keys_;
    u32 pages_[Turns];
};

/// Memory would idle while blocks find their ranges, above all with lengths on the device. The first keys of each
/// sequence are the likeliest to be live, so blocks start by fetching those, for whoever needs them. `number` counts
/// the blocks of the KV head.
template <class Config>
SPLITPLAN_FN KeyPrefetch<Config, 2> head_start(const AttentionParameters<Config>& parameters, u32 kv_head, u32 number) {
    const AttentionExtents& extents = parameters.extents;
    const auto place = extents.batch.divide(number);
    const u32 first = place.quotient * extents.head_start_keys;
    return {parameters,
            place.remainder,
            kv_head,
            {first, lesser(first + extents.head_start_keys, extents.limits.capacity)}};
}

/// No key of a paged cache can be read before its entry of the table, so that trip to memory starts at once. Until it
/// ends, the pool's first pages are as good a guess as any.
template <class Config>
SPLITPLAN_FN void prefetch_table_and_pool(const AttentionParameters<Config>& parameters) {
    constexpr u64 most_entries = 1 << 16;
    const AttentionExtents& extents = parameters.extents;
    const u64 byte = (u64{block_index().x} * Config::block + thread_index().x) * prefetched_sector_bytes;
    if (byte / 4 < lesser(extents.batch.value * extents.table_width, most_entries)) {
        prefetch(parameters.block_table() + byte / 4);
    }
    const u32 half = extents.pool_start_bytes / 2; // A small grid has too few threads for a sector each.
    SPLITPLAN_UNROLL
    for (u32 turn = 0; turn < 2 && byte < half; ++turn) {
        prefetch(KeyInput<Config>::tensor(parameters) + turn * half + byte);
        if constexpr (!Config::latent) {
            prefetch(ValueInput<Config>::tensor(parameters) + turn * half + byte);
        }
    }
}

} // namespace splitplan::kernels
