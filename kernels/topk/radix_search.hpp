#pragma once

// A block's search for about the highest so many of its values. Each pass counts them into bins and goes on with the
// bin that the cut is in. The bins span just the values that are left, so high bits that they share cost no pass.

#include "kernels/platform/shared_atomics.hpp"
#include "kernels/topk/ranking.hpp"

namespace splitplan::kernels {

struct SelectionScratch {
    static constexpr u32 most_waves = 32;
    static constexpr u32 lists = 12;

    Words<radix_bins + 4> bins; ///< The one past the last takes all other values, which is quicker than a branch.
    Words<4> chosen;            ///< A bin, the items above it, and the items in it.
    u64 wave_ranges[2 * most_waves];
    u32 list_counts[lists];

    static SPLITPLAN_FN SelectionScratch& of_block() { return *reinterpret_cast<SelectionScratch*>(shared_memory()); }
};
static_assert(sizeof(SelectionScratch) <= selection_scratch_bytes);

/// A search among unsigned values, of which `above` are higher than `high`. The whole block must call each function.
/// `values.for_each(visit)` calls `visit(value, counts)` for each of a thread's values.
template <class Config, class Value>
struct RadixSearch {
    static constexpr u32 wave = Config::wave;
    static constexpr u32 waves = Config::block / wave;

    Value low, high;
    u32 above = 0;
    u32 within = 0; ///< From `low` to `high`, once a pass has counted them.

    /// Takes the lowest of the threads' `own_low` and the highest of their `own_high`, and clears the bins.
    SPLITPLAN_FN void agree_on_range(Value own_low, Value own_high) {
        SelectionScratch& scratch = SelectionScratch::of_block();
        const u32 thread = thread_index().x;
        SPLITPLAN_UNROLL
        for (u32 first = 0; first < radix_bins / 4; first += Config::block) {
            if (first + thread < radix_bins / 4) {
                reinterpret_cast<Words<4>*>(&scratch.bins)[first + thread] = {};
            }
        }
        low = ~highest_in_lanes<wave>(static_cast<Value>(~own_low));
        high = highest_in_lanes<wave>(own_high);
        auto* const ranges = reinterpret_cast<Value*>(scratch.wave_ranges);
        if (waves > 1 && thread % wave == 0) {
            ranges[thread / wave * 2] = ~low;
            ranges[thread / wave * 2 + 1] = high;
        }
        block_barrier();
        if constexpr (waves > 1) {
            low = ~highest_in_lanes<wave>(ranges[thread % wave % waves * 2]);
            high = highest_in_lanes<wave>(ranges[thread % wave % waves * 2 + 1]);
        }
    }

    /// Shrinks the range to the values in it, of which there must be one. Those outside wrap to larger distances.
    template <class Values>
    SPLITPLAN_FN void tighten(const Values& values) {
        Value to_lowest = high - low;
        Value to_highest = high - low;
        values.for_each([&](Value value, bool counts) {
            to_lowest = counts ? lesser<Value>(to_lowest, value - low) : to_lowest;
            to_highest = counts ? lesser<Value>(to_highest, high - value) : to_highest;
        });
        agree_on_range(low + to_lowest, high - to_highest);
    }

    /// From a range that was just agreed on, goes on until at least `need` and at most `room` values are `low` or
    /// higher. False if that would part equal values, which `low` then is.
    template <class Values>
    SPLITPLAN_FN bool narrow(const Values& values, u32 need, u32 room) {
        SelectionScratch& scratch = SelectionScratch::of_block();
        while (low != high) {
            const Value span = high - low;
            const u32 shift = greater(highest_bit(span) + 1, radix_bits) - radix_bits;
            values.for_each([&](Value value, bool counts) {
                const u32 bin = counts && value - low <= span ? static_cast<u32>((value - low) >> shift) : radix_bins;
                shared_add(&scratch.bins.at[bin], 1);
            });
            block_barrier();
            if (thread_index().x < wave) {
                choose_bin(need - above);
            }
            block_barrier();
            const Words<4> chosen = scratch.chosen;
            low += Value{chosen.at[0]} << shift;
            high = low + lesser<Value>(high - low, (Value{1} << shift) - 1);
            above += chosen.at[1];
            within = chosen.at[2];
            if (within <= room - above) {
                return true;
            }
            if (shift == 0) {
                return false;
            }
            tighten(values);
        }
        block_barrier(); // The next search writes the ranges that a slow wave may still be reading.
        return false;
    }

private:
    /// Finds the bin of the `need`th highest value. Lane 0 has the lowest bins.
    static SPLITPLAN_FN void choose_bin(u32 need) {
        constexpr u32 each = radix_bins / wave;
        SelectionScratch& scratch = SelectionScratch::of_block();
        const u32 lane = thread_index().x;
        const Words<each> counts = reinterpret_cast<const Words<each>*>(&scratch.bins)[lane];
        u32 from_bin[each + 1] = {}; // The values in this lane's bins, from each one up.
        SPLITPLAN_UNROLL
        for (u32 bin = each; bin > 0; --bin) {
            from_bin[bin - 1] = from_bin[bin] + counts.at[bin - 1];
        }
        u32 higher = 0;
        u32 total = from_bin[0];
        SPLITPLAN_UNROLL
        for (u32 distance = 1; distance < wave; distance *= 2) {
            const u32 other = shuffle_xor(total, static_cast<int>(distance));
            higher += (lane & distance) == 0 ? other : 0;
            total += other;
        }
        if (higher < need && need <= higher + from_bin[0]) {
            Words<4> chosen{{0, from_bin[1], counts.at[0]}};
            SPLITPLAN_UNROLL
            for (u32 bin = 1; bin < each; ++bin) {
                if (need - higher <= from_bin[bin]) {
                    chosen = {{bin, from_bin[bin + 1], counts.at[bin]}};
                }
            }
            scratch.chosen = {{lane * each + chosen.at[0], higher + chosen.at[1], chosen.at[2]}};
        }
    }
};

} // namespace splitplan::kernels
