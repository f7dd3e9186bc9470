#pragma once

#include "kernels/core/matrix_tile.hpp"
#include "kernels/gemm/config.hpp"
#include "kernels/platform/group_pipeline.hpp"
#include "kernels/platform/held_copies.hpp"

namespace splitplan::kernels {

template <class Config>
inline constexpr StageLayout stage_layout{
    Config::tile_m,
    Config::tile_n,
    Config::group_rows,
    {Config::step / Config::packed * sizeof(typename Config::Stored), Config::step * sizeof(typename Config::Element),
     Config::group_size == 0 ? 0 : Config::step / greater(Config::group_size, 1) * u32{sizeof(typename Config::Scale)}},
    Config::matrix == MatrixUnit::wgmma};

/// Without `wgmma`, or aligned rows and registers for it, the same waves take `mma`.
template <class Config, bool Aligned>
inline constexpr bool multiplies_in_groups =
    Config::matrix == MatrixUnit::wgmma && Aligned && has_group_multiply &&
    has_group_registers(Config::block, Config::thread_group_m* Config::thread_group_n / 32);

/// Where the vectors lie that the four lanes of a row read at once. Staged vectors are swizzled to suit, so that lanes
/// meet in no bank. Or `wgmma` reads them itself.
enum class Reads : u8 {
    neighbours,
    two_apart,
    four_apart,
    by_groups,
    by_groups_in_fours, ///< Each 16 rows are staged in the order that gives a lane the sums of four neighbours.
};

/// A tile's rows of x or of w on their way through shared memory, a step at a time.
///
/// The block copies rows that are `Aligned` piece by piece. Of others it copies whole aligned vectors, so a staged row
/// starts with a lead: the bytes that share a vector, and so an allocation, with its first element. Readers shift it
/// out. Rows lie one after another, except that `wgmma` wants them K-tile by K-tile.
template <class Config, class Source, bool Aligned, bool Reused, Reads Pattern = Reads::two_apart>
class Panel {
    static constexpr u32 rows = Source::count;

public:
    using Element = typename Source::Element;
    using Index = typename Config::Index;

    static constexpr u32 step_bytes = Config::step / Source::span * sizeof(Element);
    static constexpr u32 slack = Aligned ? 0 : row_slack;
    static constexpr bool in_groups = Pattern == Reads::by_groups || Pattern == Reads::by_groups_in_fours;
    static constexpr u32 pitch = in_groups ? k_tile_bytes : step_bytes + slack;
    static constexpr u32 k_tile_pitch =
        (in_groups ? round_up(rows, Pattern == Reads::by_groups ? 8U : 16U) : 1) * k_tile_bytes;

    /// The most copies that a thread makes for a step: those of the step itself, then those of the slack.
    static constexpr u32 step_slots = divide_up<u32>(rows * step_bytes / 16, Config::block);
    static constexpr u32 slots = step_slots + (Aligned ? 0 : divide_up<u32>(rows, Config::block));

    /// `offset` is its place in a stage.
    SPLITPLAN_FN Panel(const Source& source, u32 offset) : source_(source), offset_(offset) {}

    /// Starts the copies of the step after `done` positions, of which `left` belong to the segment; zeros follow those
    /// as far as they are read. Where it is `Whole`, the segment must cover the step and the slack.
    template <bool Whole, class Copies>
    SPLITPLAN_FN void fetch(Copies&& copies, u8* stage, Index done, u32 left) const {
        const u64 origin = u64{done / Source::span} * sizeof(Element);
        const u32 left_bytes = left / Source::span * u32{sizeof(Element)};
        copy_columns<Whole, 0, step_bytes / piece>(copies, stage + offset_, origin, left_bytes);
        if constexpr (!Aligned) {
            copy_columns<Whole, step_bytes / 16, 1>(copies, stage + offset_, origin, left_bytes);
        }
    }

    [[nodiscard]] SPLITPLAN_FN const u8* row_in(const u8* stage, u32 row) const {
        return stage + (offset_ + row * pitch);
    }

    /// Vector `vector + ahead` of a step, where `ahead` is a constant. Rows past the tile stand for its last.
    [[nodiscard]] SPLITPLAN_FN FullVector<Element> read(const u8* stage, u32 row, u32 vector, u32 ahead) const {
        row = lesser(row, rows - 1);
        const u8* const start = row_in(stage, row);
        if constexpr (Aligned) {
            const u32 place = swizzled(row, vector + ahead % period);
            return *reinterpret_cast<const FullVector<Element>*>(start + 16 * place + 16 * (ahead - ahead % period));
        } else {
            const u32 lead = lead_of(start_of(Source::gathered ? row : row % vector_width<Element>)); // Leads repeat.
            const u32* const words = reinterpret_cast<const u32*>(start + (16 * vector + lead / 4 * 4)) + 4 * ahead;
            FullVector<Element> result;
            SPLITPLAN_UNROLL
            for (int word = 0; word < 4; ++word) {
                result.words.at[word] =
                    sizeof(Element) == 4 ? words[word] : funnel_shift_right(words[word], words[word + 1], lead % 4 * 8);
            }
            return result;
        }
    }

private:
    static constexpr u64 row_bytes = Source::length * sizeof(Element);
    static constexpr u32 piece = Aligned ? Config::piece : 16;           ///< The bytes of one copy.
    static constexpr u32 period = Pattern == Reads::four_apart ? 16 : 8; ///< Of the swizzle, in vectors.

    /// What a thread group reads of a row in a turn, at most.
    static constexpr u32 turn_bytes =
        greater(k_tile_bytes, u32{sizeof(Element)} * Config::packed / Source::span * run_bytes);
    static constexpr Fetch kind =
        !Aligned || !Config::on_lines ? Fetch::ragged : (Reused ? Fetch::reused : Fetch::once);

    static SPLITPLAN_FN u32 lead_of(u64 address) { return Aligned ? 0 : static_cast<u32>(address % 16); }

    [[nodiscard]] SPLITPLAN_FN u64 start_of(u32 row) const { return reinterpret_cast<u64>(source_.at(row)); }

    /// Of each eight staged rows, a lane of a `wgmma` has the sums of one pair.
    static SPLITPLAN_FN u32 place_of(u32 row) {
        return Pattern == Reads::by_groups_in_fours ? (row & ~14U) | (row & 2U) << 2 | (row & 12U) >> 1 : row;
    }

    /// Eight lanes read at once: one vector of eight rows, or with `mma` four of two. The slack spreads unaligned rows.
    static SPLITPLAN_FN u32 swizzled(u32 row, u32 vector) {
        if constexpr (!Aligned) {
            return vector;
        } else if constexpr (Pattern == Reads::neighbours) {
            return vector ^ (row % 2 * 4 + row / 2 % 4);
        } else {
            return vector ^ row % 8 ^ (Pattern == Reads::four_apart ? vector / 8 % 2 * 2 : 0);
        }
    }

    /// One piece's copy, of which the first `bytes` belong to the row's lead and segment.
    struct Copy {
        u8* to;
        u64 from;
        u32 bytes;
    };

    /// Copies `Count` pieces of each row from number `First` on.
    template <bool Whole, u32 First, u32 Count, class Copies>
    // NOLINTNEXTLINE(readability-non-const-parameter): the copies write the rows.
    SPLITPLAN_FN void copy_columns(Copies& copies, u8* panel, u64 origin, u32 left_bytes) const {
        static_assert(Config::block % Count == 0);
        constexpr u32 pass_rows = Config::block / Count;
        constexpr u32 passes = divide_up(rows, pass_rows);
        const u32 thread = thread_index().x % Config::block; // The bound lets the compiler drop most tests of a row.
        const u32 own_row = thread / Count;
        const u32 byte = piece * (First + thread % Count);
        if (Copies::writes && !Whole && !in_groups && byte >= round_up(left_bytes, turn_bytes) + slack) {
            return;
        }
        // Terms that are constant once the loop is unrolled are kept apart.
        const auto copy_in = [&](u32 pass) {
            const u32 row = pass * pass_rows;
            const u64 further = Source::gathered ? 0 : row * row_bytes;
            const u32 excess = lead_of(further);
            const u64 start = start_of(own_row + (Source::gathered ? row : 0)) + origin + excess;
            const u32 lead = lead_of(start);
            const u32 bytes = Whole ? piece : lesser(greater(left_bytes + lead, byte) - byte, u32{piece});
            const u32 near = Pattern == Reads::by_groups_in_fours ? row % 16 : 0;
            const u32 place = place_of(own_row + near);
            return Copy{panel +
                            (byte / k_tile_bytes * k_tile_pitch + place * pitch +
                             16 * (swizzled(place + (row - near) % 8, byte / 16) % 8) + byte % 16) +
                            (row - near) * pitch,
                        start - lead + (bytes == 0 ? 0 : byte) + (further - excess), bytes};
        };
        const auto crosses_end = [&](const Copy& copy) {
            return !Whole && !Aligned && copy.bytes != 0 && copy.from + 16 > reinterpret_cast<u64>(source_.end);
        };

        const auto exists = [&](u32 pass) {
            return own_row + pass * pass_rows < rows && source_.has(own_row + pass * pass_rows);
        };

        bool any_crosses = false;
        // A kernel takes the registers of its hungriest path, so one that expects aligned rows skimps on the other.
        repeat<passes, Aligned == Config::aligned ? passes : 1>([&](u32 pass) {
            const Copy copy = copy_in(pass);
            if (exists(pass)) {
                any_crosses |= crosses_end(copy);
                if constexpr (piece < 16) {
                    copies.template start_piece<piece>(copy.to, reinterpret_cast<const u8*>(copy.from), copy.bytes);
                } else if (!crosses_end(copy)) {
                    copies.template start<kind>((First == 0 ? 0 : step_slots) + pass, copy.to,
                                                reinterpret_cast<const u8*>(copy.from), copy.bytes);
                }
            }
        });
        SPLITPLAN_UNROLL_BY(1)
        for (u32 pass = 0; Copies::writes && any_crosses && exists(pass); ++pass) {
            if (crosses_end(copy_in(pass))) {
                copy_elements(copy_in(pass));
            }
        }
    }

    /// For the vector that holds the tensor's end, which cannot be read whole.
    static SPLITPLAN_FN void copy_elements(const Copy& copy) {
        FullVector<Element> vector{};
        SPLITPLAN_UNROLL
        for (int at = 0; at < vector_width<Element> - 1; ++at) {
            if (at * sizeof(Element) < copy.bytes) {
                vector.set(at, reinterpret_cast<const Element*>(copy.from)[at]);
            }
        }
        *reinterpret_cast<FullVector<Element>*>(copy.to) = vector;
    }

    Source source_;
    u32 offset_;
};

} // namespace splitplan::kernels
