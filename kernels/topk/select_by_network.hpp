#pragma once

// A thread selects from a row by itself. It keeps the best entries sorted in registers, and merges each run of new ones
// into them with a fixed network of comparisons.

#include "kernels/topk/ranking.hpp"

namespace splitplan::kernels {

/// `Size` entries, a power of two, in registers. Once they are sorted the highest is first.
template <class Entry, u32 Size>
struct EntryRun {
    Entry at[Size];

    /// Batcher's odd-even merge sort.
    template <u32 Sorted = 1>
    SPLITPLAN_FN void sort() {
        if constexpr (Sorted < Size) {
            merge_neighbours<Sorted, Sorted>();
            sort<2 * Sorted>();
        }
    }

    /// Keeps the higher half of two sorted runs, which as it is taken here falls and then rises.
    SPLITPLAN_FN void merge(const EntryRun& other) {
        SPLITPLAN_UNROLL
        for (u32 low = 0; low < Size; ++low) {
            at[low] = greater(at[low], other.at[Size - 1 - low]);
        }
        sort_bitonic<Size / 2>();
    }

private:
    SPLITPLAN_FN void order(u32 first, u32 second) {
        const Entry a = at[first];
        const Entry b = at[second];
        const bool swaps = a < b;
        at[first] = swaps ? b : a;
        at[second] = swaps ? a : b;
    }

    template <u32 Sorted, u32 Apart>
    SPLITPLAN_FN void merge_neighbours() {
        if constexpr (Apart != 0) {
            SPLITPLAN_UNROLL
            for (u32 low = 0; low + Apart < Size; ++low) {
                if (((low & Apart) == 0) == (Apart == Sorted) && low / (2 * Sorted) == (low + Apart) / (2 * Sorted)) {
                    order(low, low + Apart);
                }
            }
            merge_neighbours<Sorted, Apart / 2>();
        }
    }

    template <u32 Apart>
    SPLITPLAN_FN void sort_bitonic() {
        if constexpr (Apart != 0) {
            SPLITPLAN_UNROLL
            for (u32 low = 0; low < Size; ++low) {
                if ((low & Apart) == 0) {
                    order(low, low + Apart);
                }
            }
            sort_bitonic<Apart / 2>();
        }
    }
};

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
    static constexpr u32 in_flight = 16;
    static constexpr u32 pitch = odd_pitch(Config::length);

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        const u32 lane = thread_index().x % wave;
        const Index own = block_number<Index>(Config::grid_x, Config::grid_y) * Config::block + thread_index().x;
        if ((Config::staged ? own - lane : own) >= parameters.rows()) {
            return;
        }
        if constexpr (Config::staged) {
            run_staged(parameters, own - lane, lane);
        } else {
            const TopKRow<Config> row(parameters, own);
            const Run best = select([&](Position position) { return Ranking::key_of(row[position]); });
            Element values[k];
            SPLITPLAN_UNROLL
            for (u32 rank = 0; rank < k; ++rank) {
                values[rank] = row[Ranking::position_in(best.at[rank])];
            }
            SPLITPLAN_UNROLL
            for (u32 rank = 0; rank < k; ++rank) {
                row.write(rank, Ranking::position_in(best.at[rank]), values[rank]);
            }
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
            Element elements[batch] = {};
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < batch; ++at) {
                if (const u32 flat = (first + at) * wave + lane; flat < rows * count) {
                    elements[at] = Config::dense ? parameters.input[first_row * count + flat]
                                                 : TopKRow<Config>(parameters, first_row + flat / count)[flat % count];
                }
            }
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < batch; ++at) {
                if (const u32 flat = (first + at) * wave + lane; count % batch == 0 || first + at < count) {
                    words[flat + flat / count * (pitch - count)] = reinterpret_bits<Key>(elements[at]);
                }
            }
        }
        wave_barrier();
        const Run best = select([&](Position position) {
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
            if (row < rows) {
                const u32 position = positions[flat + row * (odd_pitch(k) - k)];
                TopKRow<Config>(parameters, first_row + row)
                    .write(flat % k, position, reinterpret_bits<Element>(words[row * pitch + position]));
            }
        });
    }

    template <class KeyAt>
    static SPLITPLAN_FN Run select(KeyAt key_at) {
        constexpr u32 step = greater(size, in_flight);
        constexpr auto first_step = static_cast<u32>((length - 1) % step + 1);
        Run best;
        take<first_step, true>(best, 0, key_at);
        SPLITPLAN_UNROLL_BY(1)
        for (Position first = first_step; first != length; first += step) {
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
