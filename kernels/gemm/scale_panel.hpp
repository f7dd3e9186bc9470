#pragma once

#include "kernels/gemm/operands.hpp"
#include "kernels/gemm/panel.hpp"

namespace splitplan::kernels {

/// A tile's scales on their way through shared memory, a step at a time. Zeros follow the segment's last.
///
/// A step has only a few of each row. Asynchronous copies take the aligned words that hold them, so a staged row may
/// start with a lead, which is the same in every step. Otherwise they wait in registers one by one. If they are
/// `Aligned`, the tensor starts on a word.
template <class Config, bool Aligned>
class ScalePanel {
    using Source = typename TileOperands<Config>::ScaleRows;
    using Scale = typename Config::Scale;
    using Index = typename Config::Index;

    static constexpr u32 step_scales = Config::step / Source::span;
    static constexpr u32 step_words = step_scales * sizeof(Scale) / 4;
    static constexpr u32 pitch = scale_pitch(4 * step_words);
    static constexpr u32 word_weights = 4 / sizeof(Scale) * Source::span;
    static constexpr bool segments_start_on_words =
        Aligned && Source::length * sizeof(Scale) % 4 == 0 &&
        (Config::most_segments == 1 || (Config::line.chunk | Config::line.pitch) % word_weights == 0);
    static constexpr bool has_leads = has_async_copies && sizeof(Scale) < 4 && !segments_start_on_words;
    static constexpr bool may_end_in_word =
        has_leads && !(Aligned && TileOperands<Config>::scale_count * sizeof(Scale) % 4 == 0);
    static constexpr u32 held_count =
        has_groups<Config> ? divide_up<u32>(Source::count * step_scales, Config::block) : 1;

public:
    struct Held {
        Vector<Scale, 1> scales[held_count];
    };

    explicit SPLITPLAN_FN ScalePanel(const Source& source) : source_(source) {}

    /// As `Panel::fetch`.
    template <bool Whole, class Copies>
    SPLITPLAN_FN void fetch(Copies& copies, u8* stage, Index done, u32 left) const {
        constexpr u32 words = step_words + u32{has_leads};
        constexpr u32 lanes = words > 2 ? 4 : words; // For each row.
        constexpr u32 pass_rows = Config::block / lanes;
        constexpr u32 turns = divide_up(words, lanes);
        const u32 thread = thread_index().x % Config::block;
        const u32 lead = lead_of(thread / lanes); // Rows that are a multiple of four apart have the same.
        const u32 end =
            lead + (Whole ? step_scales : lesser(divide_up(left, Source::span), u32{step_scales})) * u32{sizeof(Scale)};
        const u8* const from = reinterpret_cast<const u8*>(source_.at(thread / lanes) + done / Source::span) - lead;
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < divide_up(Source::count, pass_rows) * turns; ++at) {
            const u32 rows = at / turns * pass_rows;
            const u32 byte = 4 * (thread % lanes + at % turns * lanes);
            const u32 bytes = lesser(greater(end, byte) - byte, 4U);
            const u32 row = thread / lanes + rows;
            if (row < Source::count && source_.has(row) && byte < (Whole ? end : 4 * words)) {
                copy_word(copies, row_in(stage, row) + byte,
                          from + (Whole || bytes != 0 ? byte : 0) + rows * Source::length * sizeof(Scale), bytes);
            }
        }
    }

    [[nodiscard]] SPLITPLAN_FN Held load(Index done, u32 left) const {
        Held held{};
        for_each_held([&](u32 at, u32 row, u32 number) {
            if (number * Source::span < left) {
                held.scales[at] = Vector<Scale, 1>::at(source_.at(row) + done / Source::span + number);
            }
        });
        return held;
    }

    SPLITPLAN_FN void store(const Held& held, u8* stage) const {
        for_each_held([&](u32 at, u32 row, u32 number) {
            reinterpret_cast<Scale*>(row_in(stage, row))[number] = held.scales[at][0];
        });
    }

    /// Scale `number + ahead` of a row's step, where `ahead` is a constant.
    [[nodiscard]] SPLITPLAN_FN Vector<Scale, 1> read(const u8* stage, u32 row, u32 number, u32 ahead) const {
        const u32 own = row * pitch + lead_of(row) + number * u32{sizeof(Scale)};
        return Vector<Scale, 1>::at(reinterpret_cast<const Scale*>(stage + stage_layout<Config>.scales_offset + own) +
                                    ahead);
    }

private:
    static SPLITPLAN_FN u8* row_in(u8* stage, u32 row) {
        return stage + (stage_layout<Config>.scales_offset + row * pitch);
    }

    /// The word that holds the tensor's end cannot be read whole.
    template <class Copies>
    SPLITPLAN_FN void copy_word(Copies& copies, u8* to, const u8* from, u32 bytes) const {
        if (may_end_in_word && bytes % 4 != 0 && from + 4 > reinterpret_cast<const u8*>(source_.end)) {
            SPLITPLAN_UNROLL_BY(1)
            for (u32 at = 0; at < 4; ++at) {
                to[at] = at < bytes ? from[at] : 0;
            }
        } else {
            copies.template start_piece<4>(to, from, bytes);
        }
    }

    [[nodiscard]] SPLITPLAN_FN u32 lead_of(u32 row) const {
        constexpr auto excess = static_cast<u32>(Source::length * sizeof(Scale) % 4);
        return has_leads ? (static_cast<u32>(reinterpret_cast<u64>(source_.first)) + row * excess) % 4 : 0;
    }

    template <class Body>
    SPLITPLAN_FN void for_each_held(Body body) const {
        SPLITPLAN_UNROLL
        for (u32 at = 0; has_groups<Config> && at < held_count; ++at) {
            const u32 place = thread_index().x % Config::block + at * Config::block;
            if (place / step_scales < Source::count && source_.has(place / step_scales)) {
                body(at, place / step_scales, place % step_scales);
            }
        }
    }

    Source source_;
};

} // namespace splitplan::kernels
