#pragma once

// What the planner tells the kernels of top-k, and the sizes that both work out. `Index`, `length`, `splits`, `chunk`,
// `tiles` and the grid are as in kernels/reduce/config.hpp, and `outputs` counts rows.
//
//   Ranking          the order of the elements; see ranking.hpp
//   Kept             `Axes` of the rows, whose results are offsets in both outputs
//   stride, result_stride    from one element of a row to the next: in the input, and in the outputs
//   variable_rows    whether a call says how many of the rows it has
//   k
//   width            elements of a vector; 1 where vectors are not used
//   group            elements of a group, of which a first launch leaves the best key; 0 without that launch
//   subgroup         the same for a second, finer level of keys; 0 without one
//   most_groups      that a row has at any alignment
//   row_maxima       keys that a row has in the workspace
//   by_vectors       whether vectors are selected before elements are
//   slices           blocks that share a row's results
//   bitonic          whether they are sorted by a network or by merging
//   run, lanes       of a network: the entries that it sorts, and the threads that share a row
//   staged, dense    whether a wave moves its rows through shared memory, and whether they lie end to end
//   side, unroll     of the first launch: rows side by side in a block, and loads that a thread has in flight

#include "kernels/reduce/config.hpp"

namespace splitplan::kernels {

/// The bits of an entry that hold its position.
SPLITPLAN_FN constexpr u32 entry_position_bits(u64 element_bytes, u64 length) {
    if (element_bytes <= 2 && length < u64{1} << 16) {
        return 16;
    }
    return length < u64{1} << 31 ? 32 : 64;
}

SPLITPLAN_FN constexpr u32 topk_entry_bytes(u64 element_bytes, u64 length) {
    const u64 bytes = element_bytes + entry_position_bits(element_bytes, length) / 8;
    return bytes <= 4 ? 4 : (bytes <= 8 ? 8 : 16);
}

/// How many more than it needs a selection may keep. The less exact it must be, the fewer passes it takes.
SPLITPLAN_FN constexpr u32 selection_slack(u32 needed) { return needed / 8 + 8; }

/// The most that each step of a selection of `k` keeps.
SPLITPLAN_FN constexpr u32 selection_room(u32 k) { return k + selection_slack(k); }

/// The most entries that a block sorts, for `results` of `k`. A network takes a power of two, and a wave at least.
SPLITPLAN_FN constexpr u32 sorting_room(u32 k, u32 results, bool bitonic, u32 wave) {
    if (!bitonic) {
        return results == k ? selection_room(k) : results + 2 * selection_slack(results);
    }
    u32 size = wave;
    while (size < results) {
        size *= 2;
    }
    return size;
}

/// The threads that sort `size` entries with a network. More to a thread take fewer shuffles.
SPLITPLAN_FN constexpr u32 bitonic_threads(u32 size, u32 block, u32 wave) {
    u32 threads = wave;
    while (2 * threads <= block && size / threads > 8) {
        threads *= 2;
    }
    return threads;
}

inline constexpr u32 radix_bits = 8;
inline constexpr u32 radix_bins = 1U << radix_bits;

/// A selecting block's shared memory starts with these bytes, which its two lists follow.
inline constexpr u32 selection_scratch_bytes = 4 * radix_bins + 640;

/// A list is sorted in runs of this many entries first, and has room for whole runs.
inline constexpr u32 first_sorted_run = 16;

SPLITPLAN_FN constexpr u32 long_list_bytes(u32 k, u32 entry_bytes) {
    return round_up(selection_room(k), first_sorted_run) * entry_bytes;
}

/// It holds the ids of a step, or the entries that are `sorted`.
SPLITPLAN_FN constexpr u32 short_list_bytes(u32 k, u32 sorted, u32 entry_bytes) {
    const u32 id_bytes = entry_bytes <= 8 ? 4 : 8;
    return greater(selection_room(k) * id_bytes, round_up(sorted, first_sorted_run) * entry_bytes);
}

/// The items of a step that a thread keeps in registers. One with more reads them again in each pass,
SPLITPLAN_FN constexpr u32 most_held_items(u64 element_bytes, u64 block) {
    return (block <= 512 ? 32U : 24U) / (element_bytes <= 4 ? 1 : 2);
}

/// so many slots of `width` items at a time.
SPLITPLAN_FN constexpr u32 streamed_slots(u32 width) { return lesser(8U, 16 / width); }

/// How many of its `elements` a block's last step reads with one load. A few are better spread over all its threads.
SPLITPLAN_FN constexpr u32 element_slot_width(u64 elements, u32 width, u32 block) {
    return 2 * elements >= u64{width} * block ? width : 1;
}

/// Keys from one lane's part of a row to the next in shared memory. An odd pitch spreads the lanes over the banks.
SPLITPLAN_FN constexpr u32 odd_pitch(u64 keys) { return static_cast<u32>(keys | 1); }

SPLITPLAN_FN constexpr u32 staged_row_words(u64 length, u32 k) { return odd_pitch(length) + odd_pitch(k); }

/// A tournament's key has a value to spare for a taken element. Floats have one already.
SPLITPLAN_FN constexpr u32 tournament_key_bytes(u64 element_bytes, bool integer) {
    return static_cast<u32>(greater<u64>(integer ? 2 * element_bytes : element_bytes, 4));
}

/// A wave's shared memory: the row's keys, then the winners' positions.
SPLITPLAN_FN constexpr u32 tournament_bytes(u64 length, u32 k, u32 wave, u32 key_bytes) {
    return round_up(wave * odd_pitch(divide_up<u64>(length, wave)) * key_bytes + 4 * k, 16U);
}

template <class Config>
struct TopKBuffers {
    using Element = typename Config::Ranking::Element;

    const Element* input;
    Element* values;
    i64* indices;
    u8* workspace;
};

template <class Config, bool VariableRows = Config::variable_rows>
struct TopKParameters : TopKBuffers<Config> {
    [[nodiscard]] SPLITPLAN_FN typename Config::Index rows() const { return Config::outputs; }
};

template <class Config>
struct TopKParameters<Config, true> : TopKBuffers<Config> {
    u64 live_rows;

    [[nodiscard]] SPLITPLAN_FN typename Config::Index rows() const {
        return static_cast<typename Config::Index>(live_rows);
    }
};

/// One row of the input and of the outputs.
template <class Config>
class TopKRow {
    using Index = typename Config::Index;
    using Element = typename Config::Ranking::Element;

public:
    SPLITPLAN_FN TopKRow(const TopKParameters<Config>& parameters, Index row) {
        const Location<Index> location = Config::Kept::locate(row);
        first_ = parameters.input + location.input;
        values_ = parameters.values + location.result;
        indices_ = parameters.indices + location.result;
    }

    [[nodiscard]] SPLITPLAN_FN const Element* first() const { return first_; }
    SPLITPLAN_FN Element operator[](Index position) const { return first_[position * Config::stride]; }

    /// The value is read again, since a key keeps neither the sign of a zero nor the bits of a NaN.
    SPLITPLAN_FN void write(u32 rank, Index position, Element value) const {
        values_[rank * Config::result_stride] = value;
        indices_[rank * Config::result_stride] = static_cast<i64>(position);
    }
    SPLITPLAN_FN void write(u32 rank, Index position) const { write(rank, position, (*this)[position]); }

private:
    const Element* first_;
    Element* values_;
    i64* indices_;
};

} // namespace splitplan::kernels
