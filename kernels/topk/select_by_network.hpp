#pragma once

// A thread selects from a row by itself. It keeps the best entries sorted in registers, and merges each run of new ones
// into them with a fixed network of comparisons.

#include "kernels/topk/entry_run.hpp"
#include "kernels/topk/ranking.hpp"

namespace splitplan::kernels {

template <class Config>
struct SelectByNetwork {
    using Parameters = TopKParameters<Config>;
    using Index = typename Config::Index;
    using Ranking = typename Config::Ranking;
    using Element = typename Ranking::Element;
    using Key = typename Ranking::Key;
    using Position = typename Ranking::Position;
    static constexpr u32 wave = Config::wave;
    static constexpr u32 k = Config::k;
    static constexpr u32 size = Config::run;
    using Run = EntryRun<typename Ranking::Entry, size>;
    static constexpr auto length = static_cast<Position>(Config::length);
    static constexpr u32 tile_rows = Config::block / Config::lanes;
    static constexpr u32 in_flight = 16;
    static constexpr u32 pitch = odd_pitch(Config::length);

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        const u32 lane = thread_index().x % wave;
        const Index first_row = block_number<Index>(Config::grid_x, Config::grid_y) * tile_rows +
                                (Config::lanes == 1 ? thread_index().x - lane : 0);
        if (first_row >= parameters.rows()) {
            return;
        }
        if constexpr (Config::staged) {
            run_staged(parameters, first_row, lane);
        } else {
            run_across(parameters, first_row + lane);
        }
    }

    /// With several `lanes`, each wave of the block takes a share of the same rows.
    static SPLITPLAN_FN void run_across(const Parameters& parameters, Index number) {
        const u32 share = Config::lanes == 1 ? 0 : thread_index().x / wave;
        const TopKRow<Config> row(parameters, lesser<Index>(number, parameters.rows() - 1));
        Run best = select(share, [&](Position position) { return Ranking::key_of(row[position]); });
        if constexpr (Config::lanes > 1) {
            merge_shares(best, share);
        }
        if (share != 0 || number >= parameters.rows()) {
            return;
        }
        constexpr u32 batch = lesser(k, in_flight);
        SPLITPLAN_UNROLL
        for (u32 first = 0; first < k; first += batch) {
            Element values[batch];
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < batch; ++at) {
                values[at] = row[Ranking::position_in(best.at[lesser(first + at, k - 1)])];
            }
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < batch; ++at) {
                if (first + at < k) {
                    row.write(first + at, Ranking::position_in(best.at[first + at]), values[at]);
                }
            }
        }
    }

    /// In each round the upper half of the waves that are left hand their runs to the lower half.
    static SPLITPLAN_FN void merge_shares(Run& best, u32 share) {
        auto* const entries = reinterpret_cast<typename Ranking::Entry*>(shared_memory()) + thread_index().x % wave;
        SPLITPLAN_UNROLL_BY(1)
        for (u32 half = Config::lanes / 2; half != 0; half /= 2) {
            if (share / half == 1) {
                SPLITPLAN_UNROLL
                for (u32 at = 0; at < size; ++at) {
                    entries[((share - half) * size + at) * wave] = best.at[at];
                }
            }
            block_barrier();
            if (share < half) {
                Run other;
                SPLITPLAN_UNROLL
                for (u32 at = 0; at < size; ++at) {
                    other.at[at] = entries[(share * size + at) * wave];
                }
                best.merge(other);
            }
            block_barrier();
        }
    }

    /// The wave reads its rows along their length, and writes its results so. Its shared memory holds the elements, a
    /// word each, and then the results' positions.
    static SPLITPLAN_FN void run_staged(const Parameters& parameters, Index first_row, u32 lane) {
        Key* const words =
            reinterpret_cast<Key*>(shared_memory()) + (thread_index().x - lane) * staged_row_words(length, k);
        const auto rows = static_cast<u32>(lesser<Index>(parameters.rows() - first_row, wave));
        constexpr auto count = static_cast<u32>(length);
        constexpr u32 batch = divide_up(count, divide_up(count, 2 * in_flight));
        SPLITPLAN_UNROLL_BY(1)
        for (u32 first = 0; first < count; first += batch) {
            const u32 own = first * wave + lane;
            const Element* const dense = parameters.input + first_row * count + own;
            const auto left = static_cast<i32>(rows * count - own);
            Element elements[batch] = {};
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < batch; ++at) {
                if (const u32 flat = own + at * wave; static_cast<i32>(at * wave) < left) {
                    elements[at] = Config::dense ? dense[at * wave]
                                                 : TopKRow<Config>(parameters, first_row + flat / count)[flat % count];
                }
            }
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < batch; ++at) {
                if (count % batch == 0 || first + at < count) {
                    (words + own)[at * wave + (own + at * wave) / count * (pitch - count)] =
                        reinterpret_bits<Key>(elements[at]);
                }
            }
        }
        wave_barrier();
        const Run best = select(0, [&](Position position) {
            return Ranking::key_of(reinterpret_bits<Element>(words[lane * pitch + position]));
        });

        u32* const positions = reinterpret_cast<u32*>(words + wave * pitch);
        SPLITPLAN_UNROLL
        for (u32 rank = 0; rank < k; ++rank) {
            positions[lane * odd_pitch(k) + rank] = static_cast<u32>(Ranking::position_in(best.at[rank]));
        }
        wave_barrier();
        repeat<k, 8>([&](u32 turn) {
            const u32 flat = turn * wave + lane;
            const u32 row = flat / k;
            const u32 position = positions[flat + row * (odd_pitch(k) - k)];
            const auto value = reinterpret_bits<Element>(words[row * pitch + position]);
            const TopKRow<Config> results(parameters, first_row + row);
            if (row < rows) {
                results.write(flat % k, position, value);
            }
        });
    }

    template <class KeyAt>
    static SPLITPLAN_FN Run select(u32 share, KeyAt key_at) {
        constexpr u32 step = greater(size, in_flight);
        constexpr auto first_step = static_cast<u32>((length - 1) % step + 1);
        Run best{};
        if (share == Config::lanes - 1) {
            take<first_step, true>(best, 0, key_at);
        }
        SPLITPLAN_UNROLL_BY(1)
        for (Position first = first_step + share * step; first < length; first += Config::lanes * step) {
            take<step, false>(best, first, key_at);
        }
        return best;
    }

    template <u32 Count, bool Starts, class KeyAt>
    static SPLITPLAN_FN void take(Run& best, Position first, KeyAt key_at) {
        Run runs[divide_up(Count, size)] = {};
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Count; ++at) {
            runs[at / size].at[at % size] = Ranking::entry_of(key_at(first + at), first + at);
        }
        SPLITPLAN_UNROLL
        for (u32 number = 0; number < divide_up(Count, size); ++number) {
            runs[number].sort();
            if (Starts && number == 0) {
                best = runs[0];
            } else {
                best.merge(runs[number]);
            }
        }
    }
};

} // namespace splitplan::kernels
