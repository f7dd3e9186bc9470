#pragma once

// The order of a row's elements. A *key* is an unsigned integer that is higher for a better value; both zeros share
// one, as do all NaNs. An *entry* is a key above an inverted position, so no two are equal, and the higher one comes
// first in the result. No element's entry is 0.

#include "kernels/core/numbers.hpp"
#include "kernels/core/thread_group.hpp"
#include "kernels/core/vector.hpp"
#include "kernels/platform/selection.hpp"
#include "kernels/topk/config.hpp"

namespace splitplan::kernels {

template <u64 Bytes>
using UnsignedOfBytes = Conditional<Bytes <= 2, Conditional<Bytes == 1, u8, u16>,
                                    Conditional<Bytes <= 4, u32, Conditional<Bytes <= 8, u64, u128>>>;

template <class In, bool Smallest, u64 Length>
struct TopKRanking {
    using Element = In;
    using StoredKey = UnsignedOfBytes<sizeof(In)>;
    using Key = Conditional<sizeof(In) == 8, u64, u32>;
    using Entry = UnsignedOfBytes<topk_entry_bytes(sizeof(In), Length)>;
    static constexpr u32 position_bits = entry_position_bits(sizeof(In), Length);
    using Position = Conditional<position_bits == 64, u64, u32>;

    /// No element has a lower key.
    static constexpr Key least_key = is_float<In> ? 1 : 0;

    static SPLITPLAN_FN Key key_of(Element element) {
        constexpr Key sign = Key{1} << (8 * sizeof(In) - 1);
        constexpr Key flip = Smallest ? sign | (sign - 1) : 0;
        const Key bits = reinterpret_bits<StoredKey>(element);
        if constexpr (!is_float<In>) {
            return bits ^ (is_signed_integer<In> ? sign : 0) ^ flip;
        } else if constexpr (is_same<In, f32>) {
            const u32 plain = canonical_bits(element);
            const u32 key = plain ^ (static_cast<u32>(static_cast<i32>(plain) >> 31) | sign);
            return Smallest ? 0 - key : key;
        } else {
            constexpr u32 fraction_bits = is_same<In, bf16> ? 7 : (is_same<In, f16> ? 10 : 52);
            constexpr Key infinity = sign - (Key{1} << fraction_bits);
            const Key size = bits & (sign - 1);
            const Key signed_size = size > infinity ? infinity + 1 : (bits >= sign ? 0 - size : size);
            return Smallest ? sign - signed_size : sign + signed_size;
        }
    }

    /// That of the best element.
    template <int Width>
    static SPLITPLAN_FN Key key_of(const Vector<In, Width>& vector) {
        constexpr bool bfloat = is_same<In, bf16>;
        if constexpr (Width == 8 && is_half<In> && compares_pairs<bfloat>) {
            const u32 pair = better_of_pairs<bfloat, Smallest>(
                better_of_pairs<bfloat, Smallest>(vector.words.at[0], vector.words.at[1]),
                better_of_pairs<bfloat, Smallest>(vector.words.at[2], vector.words.at[3]));
            return key_of(In{static_cast<u16>(better_of_pairs<bfloat, Smallest>(pair, pair >> 16))});
        } else if constexpr (Width == 4 && is_same<In, f32> && !Smallest) {
            return key_of(max_or_nan(max_or_nan(vector[0], vector[1]), max_or_nan(vector[2], vector[3])));
        } else if constexpr (Width >= 8 && is_integer<In>) {
            return key_of_narrow_integers(vector.words);
        } else {
            Key best = 0;
            SPLITPLAN_UNROLL
            for (int at = 0; at < Width; ++at) {
                best = greater(best, key_of(vector[at]));
            }
            return best;
        }
    }

    static SPLITPLAN_FN Entry entry_of(Key key, Position position) {
        return static_cast<Entry>(key) << position_bits | (position ^ last_position);
    }
    static SPLITPLAN_FN Key key_in(Entry entry) { return static_cast<Key>(entry >> position_bits); }
    static SPLITPLAN_FN Position position_in(Entry entry) { return ~static_cast<Position>(entry) & last_position; }

private:
    /// Two at a time. The high byte of a half decides, whatever the low one is.
    static SPLITPLAN_FN Key key_of_narrow_integers(const Words<4>& words) {
        const u32 flip = key_of(In{0}) * (sizeof(In) == 1 ? 0x01010101U : 0x00010001U);
        u32 pair = 0;
        SPLITPLAN_UNROLL
        for (const u32 word : words.at) {
            const u32 keys = word ^ flip;
            pair = max_of_halves(pair, sizeof(In) == 1 ? max_of_halves(keys, keys << 8) : keys);
        }
        return greater(pair, pair << 16) >> (32 - 8 * sizeof(In));
    }

    static constexpr Position last_position = ~Position{0} >> (8 * sizeof(Position) - position_bits);
};

template <class Unsigned>
struct HighestOf {
    static SPLITPLAN_FN Unsigned merge(Unsigned a, Unsigned b) { return greater(a, b); }
};

/// Gives each of `Lanes` neighbouring lanes the highest of their values. The whole wave must call it.
template <int Wave, int Lanes = Wave, class Unsigned>
SPLITPLAN_FN Unsigned highest_in_lanes(Unsigned value) {
    if constexpr (Lanes == Wave && has_wave_max<Wave>) {
        auto words = reinterpret_bits<Words<word_count<Unsigned>>>(value);
        bool leading = true;
        SPLITPLAN_UNROLL
        for (int word = word_count<Unsigned> - 1; word >= 0; --word) {
            const u32 own = words.at[word];
            words.at[word] = wave_max(leading ? own : 0);
            leading = leading && own == words.at[word];
        }
        return reinterpret_bits<Unsigned>(words);
    } else {
        return merge_by_shuffle<HighestOf<Unsigned>, Lanes>(value);
    }
}

} // namespace splitplan::kernels
