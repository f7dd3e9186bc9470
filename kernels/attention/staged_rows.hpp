#pragma once

// Rows of q, K or V on their way through shared memory. Lanes could load the tile multiply's operands straight from
// device memory, but neighbouring lanes would then read different rows, which is slower than whole cache lines.

#include "kernels/attention/memory.hpp"
#include "kernels/attention/tensors.hpp"
#include "kernels/core/matrix_tile.hpp"
#include "kernels/platform/held_copies.hpp"

namespace splitplan::kernels {

/// A row or a column as two terms that share no bit. The first is a constant once loops are unrolled, so that a lane
/// works out few addresses.
struct LaneIndex {
    int common;
    u32 own;
};

/// Eight lanes copy a row, or more where that would leave some with no row.
SPLITPLAN_FN constexpr u32 lanes_per_staged_row(u32 rows, u32 copiers) {
    u32 lanes = 8;
    while (2 * lanes * rows <= copiers) {
        lanes *= 2;
    }
    return lanes;
}

/// `Rows` rows of an `Input`, which a wave or a block of `Copiers` threads copies. They lie in panels: the first
/// `panel_row_bytes` of every row, then the next.
template <class Config, class Input, u32 Rows, u32 Copiers>
class StagedRows {
public:
    using Element = typename Input::Element;
    using Strip = Vector<Element, strip_width>;

    static constexpr u32 row_lanes = lanes_per_staged_row(Rows, Copiers);
    static constexpr int rows_at_once = Copiers / row_lanes;
    static constexpr int lane_rows = (Rows + rows_at_once - 1) / rows_at_once;
    static constexpr u32 panel_bytes = Rows * panel_row_bytes;
    static constexpr u32 bytes = Rows * staged_row_bytes(Input::width, sizeof(Element));
    static constexpr u32 row_slots = divide_up(Input::bytes, 16 * row_lanes);
    static constexpr u32 slots = lane_rows * row_slots; ///< The most copies that a lane makes.

    explicit SPLITPLAN_FN StagedRows(u8* memory) : memory_(memory) {}

    [[nodiscard]] SPLITPLAN_FN u8* memory() const { return memory_; }

    /// The rows that this lane helps to copy.
    static SPLITPLAN_FN u32 row_of(u32 number) {
        return number * rows_at_once + thread_index().x % Copiers / row_lanes;
    }

    /// Copies the rows `sources` of the tensor, counted from byte `origin`. Rows from `live_rows` on become zeros, but
    /// their sources must be valid.
    template <Fetch Kind, class Copies>
    SPLITPLAN_FN void fetch(Copies& copies, const u8* tensor, u64 origin, const u32 (&sources)[lane_rows],
                            u32 live_rows) const {
        if (__builtin_expect(!Input::aligned || misalignment(tensor) != 0, 0)) {
            if constexpr (Copies::writes) {
                fetch_elements(tensor + origin, sources, live_rows);
            }
            return;
        }
        fetch_rows<Kind>(copies, tensor + origin, sources, live_rows);
    }

    /// A strip of a row, where `strip.own` is below `Lanes`. From element `Width` on it is zero.
    template <int Lanes, u32 Width = Input::width>
    [[nodiscard]] SPLITPLAN_FN Strip read(LaneIndex row, LaneIndex strip) const {
        constexpr int strips = Width / strip_width;
        Strip result{};
        if (strip.common + Lanes <= strips || strip.common + strip.own < strips) {
            if constexpr (sizeof(Strip) < 16) {
                result =
                    *reinterpret_cast<const Strip*>(place(row, {strip.common / 2, strip.own / 2}) + strip.own % 2 * 8);
            } else {
                constexpr int vectors = sizeof(Strip) / 16;
                SPLITPLAN_UNROLL
                for (int vector = 0; vector < vectors; ++vector) {
                    const u8* const address = place(row, {strip.common * vectors + vector, strip.own * vectors});
                    const auto words = *reinterpret_cast<const Words<4>*>(address);
                    SPLITPLAN_UNROLL
                    for (int word = 0; word < 4; ++word) {
                        result.words.at[4 * vector + word] = words.at[word];
                    }
                }
            }
        }
        return result;
    }

    /// `load_matrices` of `Vectors` neighbouring vectors from `first` on, where `first.own` is below `Span`. Each is
    /// taken of `32 / Vectors` rows from `first_row` on. Past the rows' end they are zero.
    template <int Vectors, int Span>
    [[nodiscard]] SPLITPLAN_FN Words<4> read_matrices(LaneIndex first_row, LaneIndex first) const {
        constexpr u32 rows = 32 / Vectors;
        const u32 lane = thread_index().x % 32;
        const bool is_whole = first.common - first.common % 4 + Span <= row_vectors;
        const u32 vector = first.own + lane / rows;
        const LaneIndex column =
            is_whole ? LaneIndex{first.common, vector} : LaneIndex{0, lesser(first.common + vector, row_vectors - 1)};
        Words<4> words = load_matrices<Config::wave>(place({first_row.common, first_row.own + lane % rows}, column));
        SPLITPLAN_UNROLL
        for (u32 matrix = 0; matrix < 4 && !is_whole; ++matrix) {
            words.at[matrix] = first.common + first.own + 8 * matrix / rows < row_vectors ? words.at[matrix] : 0;
        }
        return words;
    }

    /// Where a vector of a row lies.
    [[nodiscard]] SPLITPLAN_FN u8* place(LaneIndex row, LaneIndex vector) const {
        const u32 own =
            vector.own / 8 * panel_bytes + row.own * panel_row_bytes + 16 * (vector.own % 8 ^ swizzle(row.own));
        const u32 flipped = 16 * (vector.common % 8 ^ swizzle(row.common));
        return memory_ + (own ^ flipped) + (vector.common / 8 * panel_bytes + row.common * panel_row_bytes);
    }

private:
    static constexpr u32 row_vectors = Input::bytes / 16;

    /// Each row has its vectors in another order, so that eight lanes meet in no bank, whether they read one vector
    /// of eight rows, four of two neighbouring rows, or two of every second row. `wgmma` has an order of its own.
    static SPLITPLAN_FN u32 swizzle(u32 row) {
        return Config::matrix == MatrixUnit::wgmma ? row % 8 : (row & 6) ^ (row & 1) * 5;
    }

    template <Fetch Kind, class Copies>
    SPLITPLAN_FN void fetch_rows(Copies& copies, const u8* origin, const u32 (&sources)[lane_rows],
                                 u32 live_rows) const {
        const u32 copier = pinned(thread_index().x) % Copiers;
        const u32 own = copier % row_lanes;
        const u8* const first = origin + 16 * own;
        SPLITPLAN_UNROLL
        for (int number = 0; number < lane_rows; ++number) {
            const u8* const from = first + Input::offset(sources[number]);
            const LaneIndex row{number * rows_at_once, copier / row_lanes};
            const bool has_row = row.common + rows_at_once <= int{Rows} || row.common + row.own < Rows;
            SPLITPLAN_UNROLL
            for (int slot = 0; slot < int{row_slots}; ++slot) {
                const int vector = slot * row_lanes;
                if (has_row && (vector + row_lanes <= row_vectors || vector + own < row_vectors)) {
                    copies.template start<Kind>(number * row_slots + slot, place(row, {vector, own}),
                                                from + 16 * vector, row.common + row.own < live_rows ? 16 : 0);
                }
            }
        }
    }

    /// For rows that are aligned only to their elements. The loops stay rolled, to keep this rare path small.
    SPLITPLAN_FN void fetch_elements(const u8* first, const u32 (&sources)[lane_rows], u32 live_rows) const {
        constexpr u32 width = vector_width<Element>;
        SPLITPLAN_UNROLL_BY(1)
        for (int number = 0; number < lane_rows; ++number) {
            u32 source = 0;
            SPLITPLAN_UNROLL
            for (int each = 0; each < lane_rows; ++each) {
                source = each == number ? sources[each] : source; // An index would put the array in memory.
            }
            const auto* const from = reinterpret_cast<const Element*>(first + Input::offset(source));
            const u32 row = pinned(row_of(number));
            SPLITPLAN_UNROLL_BY(1)
            for (u32 element = pinned(thread_index().x % row_lanes); element < Input::width && row < Rows;
                 element += row_lanes) {
                auto* const vector = reinterpret_cast<Element*>(place({0, row}, {0, element / width}));
                vector[element % width] = row < live_rows ? from[element] : Element{};
            }
        }
    }

    u8* memory_;
};

/// A block's query rows, in whole tiles.
template <class Config, u32 Copiers>
class StagedQueries : public StagedRows<Config, QueryInput<Config>, Config::query_rows, Copiers> {
    using Input = QueryInput<Config>;
    using Rows = StagedRows<Config, Input, Config::query_rows, Copiers>;

public:
    // NOLINTNEXTLINE(readability-non-const-parameter): the copies write there.
    explicit SPLITPLAN_FN StagedQueries(u8* memory) : Rows(memory) {}

    template <class Copies>
    SPLITPLAN_FN void fetch_for(Copies&& copies, const AttentionParameters<Config>& parameters,
                                const AttentionTask& task) const {
        u32 sources[Rows::lane_rows];
        SPLITPLAN_UNROLL
        for (int number = 0; number < Rows::lane_rows; ++number) {
            sources[number] = task.first_row + lesser(Rows::row_of(number), task.rows - 1);
        }
        Rows::template fetch<Fetch::reused>(copies, Input::tensor(parameters),
                                            Input::origin(parameters.extents, task.sequence, task.kv_head), sources,
                                            task.rows);
    }

    /// Without asynchronous copies. NVRTC refuses to instantiate a generic lambda, so call it in a discarded branch.
    SPLITPLAN_FN void store_for(const AttentionParameters<Config>& parameters, const AttentionTask& task) const {
        HeldCopies<Rows::slots, 0>().store([&](auto copies) { fetch_for(copies, parameters, task); });
    }
};

} // namespace splitplan::kernels
