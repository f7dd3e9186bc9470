#pragma once

// Sorting networks within a thread.

#include "kernels/platform/platform.hpp"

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
        sort_bitonic();
    }

    /// Sorts a run that falls and then rises, or any rotation of one.
    SPLITPLAN_FN void sort_bitonic() { halve<Size / 2>(); }

private:
    /// Wide entries are swapped by the word. As a maximum and a minimum they would be compared twice.
    SPLITPLAN_FN void order(u32 first, u32 second) {
        const bool swaps = at[first] < at[second];
        auto high = reinterpret_bits<Words<word_count<Entry>>>(at[first]);
        auto low = reinterpret_bits<Words<word_count<Entry>>>(at[second]);
        SPLITPLAN_UNROLL
        for (int word = 0; word < word_count<Entry>; ++word) {
            const u32 a = high.at[word];
            const u32 b = low.at[word];
            high.at[word] = swaps ? b : a;
            low.at[word] = swaps ? a : b;
        }
        at[first] = reinterpret_bits<Entry>(high);
        at[second] = reinterpret_bits<Entry>(low);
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
    SPLITPLAN_FN void halve() {
        if constexpr (Apart != 0) {
            SPLITPLAN_UNROLL
            for (u32 low = 0; low < Size; ++low) {
                if ((low & Apart) == 0) {
                    order(low, low + Apart);
                }
            }
            halve<Apart / 2>();
        }
    }
};

} // namespace splitplan::kernels
