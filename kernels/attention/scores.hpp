#pragma once

// From the products of queries and keys to base-2 scores. A lane holds them as tiles of four.

#include "kernels/attention/softmax.hpp"
#include "kernels/attention/tensors.hpp"

namespace splitplan::kernels {

/// A score's row within the block, and its key within the step.
struct ScorePlace {
    u32 row, key;
};

/// Scales and caps a step's products, and gives -inf to keys that a row must not see. `place(tile, sum)` is a
/// `ScorePlace`.
template <class Config, int Tiles, class Place>
SPLITPLAN_FN void scale_and_mask(f32 (&scores)[Tiles][4], const AttentionExtents& extents, const AttentionTask& task,
                                 u32 first_key, Place place) {
    SPLITPLAN_UNROLL
    for (int at = 0; at < 4 * Tiles; ++at) {
        f32& score = scores[at / 4][at % 4];
        score *= reinterpret_bits<f32>(extents.scale);
        if constexpr (Config::capped) {
            score = reinterpret_bits<f32>(extents.cap) * hyperbolic_tangent(score);
        }
    }
    constexpr u32 later_tokens = Config::tokens - 1;
    const u32 step_end = first_key + Config::unroll * tile_keys;
    const bool all_see_all =
        step_end <= task.keys.end && (later_tokens == 0 || (step_end + later_tokens <= task.length &&
                                                            first_key + extents.token_window >= task.length));
    if (Tiles * Config::tokens > 2 && all_see_all) { // A few selections cost less than the branch.
        return;
    }
    SPLITPLAN_UNROLL
    for (int at = 0; at < 4 * Tiles; ++at) {
        const ScorePlace own = place(at / 4, at % 4);
        bool seen = own.key < task.keys.end - first_key;
        if constexpr (later_tokens != 0) {
            // The key's distance from the token's own. It wraps around for a later key.
            const u32 token = (task.first_row + own.row) / Config::group;
            seen = seen && task.length - Config::tokens + token - first_key - own.key < extents.token_window;
        }
        f32& score = scores[at / 4][at % 4];
        score = seen ? score : lowest<f32>();
    }
}

} // namespace splitplan::kernels
