#pragma once

// What a lane of the direct mainloop loads for one turn.

#include "kernels/gemm/thread_group_sums.hpp"

namespace splitplan::kernels {

/// How a lane gets a vector.
enum class Loading : u8 {
    aligned,        ///< In one load, or one for each piece.
    shifted,        ///< In the aligned words that hold it, so it must not be near the segment's end.
    elements,       ///< One by one.
    elements_slowly ///< The same in a loop, which takes little code and few registers.
};

/// Position `first + ahead` of a segment, where `ahead` is a constant. All from `end` on is zeros.
template <class Index>
struct Reach {
    Index first;
    u32 ahead;
    Index end;
    bool is_within = false; ///< Known when it is compiled.

    [[nodiscard]] SPLITPLAN_FN Reach moved(u32 own, u32 further) const {
        return {first + own, ahead + further, end, is_within};
    }
    [[nodiscard]] SPLITPLAN_FN bool is_live() const { return is_within || first + ahead < end; }

    template <class Rows>
    [[nodiscard]] SPLITPLAN_FN const typename Rows::Element* in(const Rows& rows, u32 row) const {
        return rows.at(row) + first / Rows::span + ahead / Rows::span;
    }
};

/// One vector on its way from memory.
///
/// Rows that are aligned to less than a vector are read a piece at a time. A lane's pieces are spread over its turn,
/// the same in x as in w, so that neighbouring lanes read neighbouring pieces.
template <class Config, class Rows, bool Reused, Loading How>
class VectorLoad {
    using T = typename Rows::Element;
    using Position = Reach<typename Config::Index>;

    static constexpr u32 pieces = How == Loading::aligned ? 16 / Config::piece : 1;
    static constexpr bool whole = How == Loading::shifted || (How == Loading::aligned && pieces == 1);

public:
    /// Starts to load vector `vector + ahead` of the turn. Rows past the tile stand for its last.
    SPLITPLAN_FN void start(const Rows& rows, u32 row, const Position& turn, u32 vector, u32 ahead) {
        constexpr u32 width = vector_width<T> * Rows::span;
        const Position reach = turn.moved(vector * (width / pieces), ahead * width);
        row = lesser(row, Rows::count - 1);
        if constexpr (whole) {
            loaded_.load_if(rows.has(row) && reach.is_live(), reach.in(rows, row), {});
        } else if constexpr (How == Loading::aligned) {
            loaded_ = {};
            SPLITPLAN_UNROLL
            for (u32 piece = 0; piece < pieces; ++piece) {
                const Position own = reach.moved(0, piece * (Config::step / Config::slices / pieces));
                if (rows.has(row) && own.is_live()) {
                    load_piece(own.in(rows, row), loaded_.words.at + piece * (4 / pieces));
                }
            }
        } else {
            loaded_ = {};
            repeat<4, How == Loading::elements ? 4 : 1>([&](u32 word) {
                const u32* const words = loaded_.words.at;
                loaded_.words = {{words[1], words[2], words[3], gather_word(rows, row, reach, word)}};
            });
        }
    }

    [[nodiscard]] SPLITPLAN_FN FullVector<T> vector() const {
        if constexpr (whole) {
            return loaded_.vector();
        } else {
            return loaded_;
        }
    }

private:
    static SPLITPLAN_FN void load_piece(const T* address, u32* words) {
        if constexpr (pieces == 2) {
            const Words<2> loaded = load_two_words(address);
            words[0] = loaded.at[0];
            words[1] = loaded.at[1];
        } else {
            words[0] = load_word(address);
        }
    }

    static SPLITPLAN_FN u32 gather_word(const Rows& rows, u32 row, const Position& reach, u32 word) {
        constexpr u32 count = 4 / sizeof(T);
        Vector<T, count> elements{};
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < count; ++at) {
            const Position own = reach.moved(0, (word * count + at) * Rows::span);
            if (rows.has(row) && own.is_live()) {
                elements.set(static_cast<int>(at), *own.in(rows, row));
            }
        }
        return elements.words.at[0];
    }

    Conditional<whole, PendingVector<T, How == Loading::aligned, Reused>, FullVector<T>> loaded_;
};

template <class Config, Loading How>
class XLoads {
    using Sums = ThreadGroupSums<Config>;
    using Operands = TileOperands<Config>;
    static constexpr u32 count = Sums::x_rows * Sums::x_vectors;

public:
    struct Vectors {
        FullVector<typename Config::Element> at[count];
    };

    SPLITPLAN_FN void start(const Operands& operands, const Reach<typename Config::Index>& turn) {
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < count; ++at) {
            loads_[at].start(operands.x, ThreadGroup<Config>::first_row() + Sums::x_row_of(at / Sums::x_vectors), turn,
                             Sums::first_x_vector(), Sums::x_vector_after(at % Sums::x_vectors));
        }
    }

    [[nodiscard]] SPLITPLAN_FN Vectors vectors() const {
        Vectors result;
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < count; ++at) {
            result.at[at] = Sums::arranged(loads_[at].vector());
        }
        return result;
    }

private:
    VectorLoad<Config, typename Operands::XRows, Operands::shares_x, How> loads_[count];
};

/// With their scales.
template <class Config, Loading How>
class WLoads {
    using Sums = ThreadGroupSums<Config>;
    using Operands = TileOperands<Config>;
    using Scale = Vector<typename Config::Scale, 1>;

public:
    struct Turn {
        const WLoads& loads;
        const typename XLoads<Config, How>::Vectors& x_vectors;

        [[nodiscard]] SPLITPLAN_FN FullVector<typename Config::Stored> w(u32 row) const {
            return loads.w_[row].vector();
        }
        [[nodiscard]] SPLITPLAN_FN FullVector<typename Config::Element> x(u32 row, u32 number) const {
            return x_vectors.at[row * Sums::x_vectors + number];
        }
        [[nodiscard]] SPLITPLAN_FN Scale scale(u32 line, u32 group) const {
            return loads.scales_[line * Sums::line_scales + group];
        }
    };

    SPLITPLAN_FN void start(const Operands& operands, const Reach<typename Config::Index>& turn, u32 pass) {
        const u32 first = ThreadGroup<Config>::first_column(pass);
        SPLITPLAN_UNROLL
        for (u32 row = 0; row < Sums::w_rows; ++row) {
            w_[row].start(operands.w, first + Sums::w_row_of(row), turn, Sums::first_vector(), 0);
        }
        if constexpr (has_groups<Config>) {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Sums::scale_lines * Sums::line_scales; ++at) {
                const u32 line = at / Sums::line_scales;
                const u32 row = operands.scale_row(first + Sums::scale_row_of(line));
                const auto own = turn.moved(Sums::scale_position(line), at % Sums::line_scales * Config::group_size);
                scales_[at] = own.is_live() ? Scale::at(own.in(operands.scales, row)) : Scale{};
            }
        }
    }

private:
    VectorLoad<Config, typename Operands::WRows, Operands::shares_w, How> w_[Sums::w_rows];
    Scale scales_[greater(Sums::scale_lines * Sums::line_scales, 1U)];
};

} // namespace splitplan::kernels
