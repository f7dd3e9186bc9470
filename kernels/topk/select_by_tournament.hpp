#pragma once

// A wave selects from a row of at most wave x wave elements, one result a round. Each lane stands for a segment of the
// row with that segment's best key. The best lane wins the round, and the whole wave then searches its segment for the
// winner and for the runner-up. Segments and lanes run backwards, so that of equal keys the highest lane's is first.

#include "kernels/topk/ranking.hpp"

namespace splitplan::kernels {

template <class Config>
struct SelectByTournament {
    using Parameters = TopKParameters<Config>;
    using Index = typename Config::Index;
    using Ranking = typename Config::Ranking;
    using Element = typename Ranking::Element;
    /// 0 is a taken element, or none.
    using Key = UnsignedOfBytes<tournament_key_bytes(sizeof(Element), is_integer<Element>)>;
    static constexpr u32 wave = Config::wave;
    static constexpr auto length = static_cast<u32>(Config::length);
    static constexpr u32 segment = divide_up(length, wave);
    static constexpr u32 pitch = odd_pitch(segment);
    static constexpr u32 last = segment * wave - 1;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        const u32 lane = thread_index().x % wave;
        const u32 own_wave = Config::block == wave ? 0 : thread_index().x / wave;
        const Index number = block_number<Index>(Config::grid_x, Config::grid_y) * (Config::block / wave) + own_wave;
        if (number >= parameters.rows()) {
            return;
        }
        const TopKRow<Config> row(parameters, number);
        Key* const keys =
            reinterpret_cast<Key*>(shared_memory() + own_wave * tournament_bytes(length, Config::k, wave, sizeof(Key)));
        u32* const winners = reinterpret_cast<u32*>(keys + wave * pitch);

        stage(row, keys, lane);
        wave_barrier();
        Key best = 0;
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < segment; ++at) {
            best = greater(best, keys[lane * pitch + at]);
        }
        wave_barrier();
        repeat<Config::k, 8>([&](u32 rank) { best = play_round(best, keys, winners + rank, lane); });
        wave_barrier();
        for (u32 rank = lane; rank < Config::k; rank += wave) {
            row.write(rank, last - winners[rank]);
        }
    }

    static SPLITPLAN_FN void stage(const TopKRow<Config>& row, Key* keys, u32 lane) {
        constexpr u32 in_flight = divide_up(segment, divide_up<u32>(segment, sizeof(Key) <= 4 ? 32 : 16));
        SPLITPLAN_UNROLL
        for (u32 first = 0; first < segment; first += in_flight) {
            Element elements[in_flight] = {};
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < in_flight; ++at) {
                if (const u32 position = (first + at) * wave + lane; position < length) {
                    elements[at] = row[position];
                }
            }
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < in_flight; ++at) {
                const u32 position = (first + at) * wave + lane;
                const Key key = Key{Ranking::key_of(elements[at])} + (1 - Ranking::least_key);
                if (first + at < segment) {
                    keys[slot_of((segment - 1 - first - at) * wave, wave - 1 - lane)] = position < length ? key : 0;
                }
            }
        }
    }

    /// Where the key numbered `whole_waves + rest` from the end lies.
    static SPLITPLAN_FN u32 slot_of(u32 whole_waves, u32 rest) {
        const u32 segments =
            wave % segment == 0 ? whole_waves / segment + rest / segment : (whole_waves + rest) / segment;
        return whole_waves + rest + segments * (pitch - segment);
    }

    /// Returns the lane's new best key. After the first scan, a key is only ever touched by one lane.
    static SPLITPLAN_FN Key play_round(Key best, Key* keys, u32* winner, u32 lane) {
        const Key top = highest_in_lanes<wave>(best);
        const u32 leader = highest_bit(wave_ballot(best == top));
        if constexpr (segment == 1) {
            if (lane == leader) {
                *winner = lane;
            }
            return lane == leader ? 0 : best;
        } else {
            Key* const own = keys + leader * pitch + lane;
            Key key = lane < segment ? *own : 0;
            if (wave_ballot(key == top) >> lane == 1) {
                *own = key = 0;
                *winner = leader * segment + lane;
            }
            const Key runner_up = highest_in_lanes<wave>(key);
            return lane == leader ? runner_up : best;
        }
    }
};

} // namespace splitplan::kernels
