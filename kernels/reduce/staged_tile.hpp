#pragma once

// Copies a block's tile to shared memory in full vectors, whatever the length and alignment of the rows in it.
// `Config` has the tile's `pitch` in elements, the largest tensor's `span`, `block`, `unroll` and `aligned`.

#include "kernels/core/vector.hpp"
#include "kernels/reduce/config.hpp"

namespace splitplan::kernels {

/// The elements of the tile that starts at `offset`, in a tensor that has `span`.
template <class Config, class Index>
SPLITPLAN_FN u32 tile_elements(Index offset, Index span) {
    return static_cast<u32>(is_variable<Config> ? lesser<Index>(Config::pitch, span - offset)
                                                : clipped<Config::pitch, Config::span>(offset));
}

/// Vectors may run on past the tile, but the tensor's last few elements are copied one by one.
template <class Config, bool Kept, bool Aligned, int Unroll, class Input, class Index>
SPLITPLAN_FN void stage_vectors(const Input* input, Index offset, Index span, Input* tile) {
    using Pending = PendingVector<Input, Aligned, Kept>;
    constexpr u32 width = vector_width<Input>;
    const Input* const source = input + offset;
    const u32 elements = tile_elements<Config>(offset, span);
    const Index readable = span - offset;
    const Index safe = readable - lesser<Index>(readable, Pending::overread);
    const auto vectors = static_cast<u32>(lesser<Index>(divide_up(elements, width), safe / width));
    const u32 thread = thread_index().x;
    const u32 single = vectors * width + thread;
    const bool has_single = (!Aligned || span % width != 0 || !Config::aligned) && single < elements;
    PendingElement<Input> pending_single;
    if (has_single) {
        pending_single.load(source + single);
    }
    SPLITPLAN_UNROLL_BY(1)
    for (u32 batch = 0; batch < Config::unroll; batch += Unroll) {
        const u32 first = batch * Config::block + thread;
        const auto left = static_cast<i32>(vectors - first);
        const auto* const from = source + first * width;
        auto* const to = reinterpret_cast<FullVector<Input>*>(tile) + first;
        Pending pending[Unroll];
        SPLITPLAN_UNROLL
        for (int at = 0; at < Unroll; ++at) {
            if (at * Config::block < left) {
                pending[at].load(from + at * Config::block * width);
            }
        }
        SPLITPLAN_UNROLL
        for (int at = 0; at < Unroll; ++at) {
            if (at * Config::block < left) {
                to[at * Config::block] = pending[at].vector();
            }
        }
    }
    if (has_single) {
        tile[single] = pending_single.vector()[0];
    }
}

/// The tile that starts `offset` elements into the input. The whole block must call it, and then pass a barrier.
/// `Kept` lines do not leave the cache early, which suits a kernel that writes as much as it reads.
template <class Config, bool Kept, class Input, class Index>
SPLITPLAN_FN void stage_tile(const Input* input, Index offset, Index span, Input* tile) {
    if (misalignment(Config::aligned ? input : input + offset) == 0) {
        stage_vectors<Config, Kept, true, Config::unroll>(input, offset, span, tile);
    } else {
        stage_vectors<Config, Kept, false, unaligned_unroll<Config>>(input, offset, span, tile);
    }
}

} // namespace splitplan::kernels
