#pragma once

#include "kernels/core/float8.hpp"
#include "kernels/core/numbers.hpp"
#include "kernels/core/vector.hpp"
#include "kernels/gemm/config.hpp"
#include "kernels/platform/packed_halves.hpp"

namespace splitplan::kernels {

/// Turns quantised weights into halves of x's type, exactly, in one to three instructions each.
///
/// Codes are put in the low bits of a half, where it is linear in them, and one multiply makes that a normal number.
/// What that leaves of the power of two is `factor`, which goes on the sums. Packed codes come out in the order that
/// masks find them in, and x is `arranged` in the same.
template <class Config>
class Decoder {
    using Element = typename Config::Element;
    using Scale = typename Config::Scale;
    static constexpr WeightFormat format = Config::format;

    static constexpr bool bfloat = is_same<Element, bf16>;
    static constexpr int fraction_bits = bfloat ? 7 : 10;
    static constexpr int bias = bfloat ? 127 : 15;

    /// A scale can take over most of an e2m1's multiply. In f16 that makes the least weights subnormal, which MI200
    /// would flush.
    static constexpr bool multiplies_once = bfloat || (format == WeightFormat::nvfp4 && Config::wave == 32);

    /// Of `factor`. That of nvfp4 keeps its multipliers finite, and that of mxfp4 its weights.
    static constexpr int exponent = format == WeightFormat::int4 || format == WeightFormat::int8 ? fraction_bits - 1
                                    : format == WeightFormat::mxfp4                              ? 3
                                    : format == WeightFormat::nvfp4 && multiplies_once           ? 7
                                                                                                 : 0;

    /// The largest e8m0 whose multiplier is finite. It is 16, so checkpoints seldom have more.
    static constexpr u32 largest_usual_code = 128 + exponent;

public:
    /// Whether a weight times its scale is exact in a half. Other scales go on the sums of their groups.
    static constexpr bool scales_weights = format == WeightFormat::nvfp4 || (format == WeightFormat::mxfp4 && bfloat);
    static constexpr f32 factor = 1 << exponent;

    /// Whether there are scales too large for a multiplier. Weights that have one need `with_excess`.
    static constexpr bool has_excesses = format == WeightFormat::mxfp4 && bfloat;

    /// The numbered eight of a vector's weights. `multiplier` is their scale's, if that goes on the weights.
    static SPLITPLAN_FN FullVector<Element> decode(const Words<4>& codes, u32 number, u32 multiplier) {
        FullVector<Element> weights;
        SPLITPLAN_UNROLL
        for (u32 pair = 0; pair < 4; ++pair) {
            if constexpr (Config::packed == 1) {
                weights.words.at[pair] = decode_bytes(codes.at[2 * number + pair / 2], pair % 2 != 0);
            } else if constexpr (format == WeightFormat::int4) {
                const int shift = pair % 2 == 0 ? 0 : 4;
                weights.words.at[pair] =
                    decode_integers(codes.at[number] >> (pair / 2 * 8) & 0x000f000fU << shift, shift, shift, 3);
            } else {
                weights.words.at[pair] = decode_e2m1(codes.at[number], pair, multiplier);
            }
        }
        return weights;
    }

    /// Pair number `part` of the numbered eight of a vector's weights, where pairs are neighbours.
    static SPLITPLAN_FN u32 decode_pair(const Words<4>& codes, u32 number, u32 part, u32 multiplier) {
        const u32* const words = codes.at;
        if constexpr (Config::packed == 1) {
            return decode_bytes(pick_bytes(words[2 * number], words[2 * number + 1], 0x10 + 0x22 * part), false);
        } else if constexpr (format == WeightFormat::int4) {
            return decode_integers(pick_bytes(words[number], 0, 0x1111 * part) & 0x00f0000fU, 0, 4, 3);
        } else {
            const u32 places = 0x40 + 0x11 * part;
            const u32 bytes =
                pair_halves(pick_bytes(words[0], words[2], places), pick_bytes(words[1], words[3], places), false);
            // The second codes of the low half change places with the first codes of the high half.
            return decode_e2m1(bytes ^ ((bytes ^ bytes >> 12) & 0xf0f0U) * 0x1001U, number, multiplier);
        }
    }

    static SPLITPLAN_FN FullVector<Element> arranged(const FullVector<Element>& x) {
        const u32* const words = x.words.at;
        return Config::packed == 1 ? x
                                   : FullVector<Element>{{{
                                         pair_halves(words[0], words[2], false),
                                         pair_halves(words[0], words[2], true),
                                         pair_halves(words[1], words[3], false),
                                         pair_halves(words[1], words[3], true),
                                     }}};
    }

    static SPLITPLAN_FN f32 value_of(Vector<Scale, 1> scale) {
        if constexpr (format == WeightFormat::mxfp4) {
            // The least power is subnormal, and the last code is NaN: both have the first bit of the fraction.
            const u32 code = scale.words.at[0];
            return reinterpret_bits<f32>(code << 23 | (code - 1 < 254 ? 0 : 1U << 22));
        } else {
            return widen(scale[0]);
        }
    }

    /// A scale as `decode` takes it.
    static SPLITPLAN_FN u32 multiplier_of(Vector<Scale, 1> scale) {
        if constexpr (format == WeightFormat::nvfp4) {
            const u32 pair = float8_pair_to_halves<Scale, bfloat>(scale.words.at[0] * 0x101);
            return multiplies_once ? multiply_pairs<bfloat>(pair, powers_of_two(bias - 1 - exponent)) : pair;
        } else {
            return powers_of_two(static_cast<int>(lesser(scale.words.at[0], u32{largest_usual_code})) - 1 - exponent);
        }
    }

    static SPLITPLAN_FN bool has_excess(Vector<Scale, 1> scale) { return scale.words.at[0] > largest_usual_code; }

    static SPLITPLAN_FN u32 with_excess(u32 pair, Vector<Scale, 1> scale) {
        const u32 code = greater(scale.words.at[0], u32{largest_usual_code});
        return multiply_pairs<bfloat>(pair,
                                      code == 255 ? ~0U : powers_of_two(static_cast<int>(code - largest_usual_code)));
    }

private:
    static SPLITPLAN_FN constexpr u32 powers_of_two(int power) {
        return (static_cast<u32>(bias + power) << fraction_bits) * 0x10001U;
    }

    static SPLITPLAN_FN u32 decode_bytes(u32 word, bool high) {
        if constexpr (format == WeightFormat::int8) {
            return decode_integers(spread_bytes(word ^ 0x80808080U, high), 0, 0, 7);
        } else {
            return float8_pair_to_halves<f8e4m3, bfloat>(high ? word >> 16 : word);
        }
    }

    /// Of two codes that lie so many bits up in their halves, and are offset by 2^`offset`.
    static SPLITPLAN_FN u32 decode_integers(u32 codes, int low_shift, int high_shift, int offset) {
        const u32 factors = (powers_of_two(bias - low_shift) & 0xffffU) | powers_of_two(bias - high_shift) << 16;
        return multiply_add_pairs<bfloat>(codes, factors, powers_of_two(offset - exponent) | 0x80008000U);
    }

    static SPLITPLAN_FN u32 decode_e2m1(u32 word, u32 pair, u32 multiplier) {
        const u32 first = multiplies_once ? multiplier : powers_of_two(bias - 1 - exponent);
        const u32 weights = multiply_pairs<bfloat>(place_e2m1(word, pair), first);
        return scales_weights && !multiplies_once ? multiply_pairs<bfloat>(weights, multiplier) : weights;
    }

    /// A pair's signs are shifted to the top of the halves, and its other bits to the end of the exponent. That leaves
    /// room for the bits of a second pair, so two share most of the work.
    static SPLITPLAN_FN u32 place_e2m1(u32 word, u32 pair) {
        constexpr u32 apart = bfloat ? 4 : 8;
        constexpr u32 down = 13 - fraction_bits;
        const u32 later = (12 - 4 * pair) & apart;
        const u32 up = 12 - 4 * pair - later;
        const u32 both = select_bits<(0x8000U | 0x8000U >> apart) * 0x10001U>(
            word << up, up == 0 ? word >> down : word << (up - down));
        return both << later & (0x8000U | 0x7000U >> down) * 0x10001U;
    }
};

} // namespace splitplan::kernels
