#pragma once

// One thread's running reductions down the `Width` columns of a vector. The vector of turn `t` stands for position
// `first + t * Step`; turns must rise.

#include "kernels/reduce/reductions.hpp"
#include "kernels/reduce/vector_folder.hpp"

namespace splitplan::kernels {

template <class Reduction, int Width, u32 Step, class Index>
class ColumnFolder {
    using Input = typename Reduction::Input;

public:
    SPLITPLAN_FN explicit ColumnFolder(Index first) : first_(first) {}

    SPLITPLAN_FN void add(const Vector<Input, Width>& vector, Index turn) {
        const auto elements = unpacked(vector);
        SPLITPLAN_UNROLL
        for (int column = 0; column < Width; ++column) {
            columns_[column].add(Vector<Unpacked<Input>, 1>::filled(elements[column]), first_ + turn * Step);
        }
    }

    [[nodiscard]] SPLITPLAN_FN auto state(int column) const { return columns_[column].state(); }

private:
    Index first_;
    VectorFolder<Reduction, 1> columns_[Width];
};

/// Bytes arrive faster than they can be folded one by one. For up to this many turns, a sum, or a byte with its turn,
/// fits 16 bits, so one instruction works on two columns.
inline constexpr u64 max_paired_turns = 256;

/// Columns 0 and 2 of each word in one register, and 1 and 3 in another.
struct BytePairs {
    [[nodiscard]] SPLITPLAN_FN u32 half(int column) const {
        return (column % 2 == 0 ? even[column / 4] : odd[column / 4]) >> (column % 4 / 2 * 16) & 0xffffU;
    }

    u32 even[4] = {};
    u32 odd[4] = {};
};

template <class Reduction, class Index>
class PairedSums {
    using Input = typename Reduction::Input;
    static constexpr u32 bias = is_signed_integer<Input> ? 0x80 : 0;

public:
    SPLITPLAN_FN explicit PairedSums(Index /*first*/) {}

    SPLITPLAN_FN void add(const FullVector<Input>& vector, Index /*turn*/) {
        SPLITPLAN_UNROLL
        for (int word = 0; word < 4; ++word) {
            const u32 bytes = vector.words.at[word] ^ (bias * 0x01010101U);
            sums_.even[word] += bytes & 0x00ff00ffU;
            sums_.odd[word] += (bytes >> 8) & 0x00ff00ffU;
        }
        excess_ += bias;
    }

    [[nodiscard]] SPLITPLAN_FN auto state(int column) const {
        return convert<typename Reduction::State>(static_cast<Widened<Input>>(sums_.half(column) - excess_));
    }

private:
    BytePairs sums_;
    u32 excess_ = 0;
};

/// Each half holds a byte's rank above its inverted turn, as `PackedArgSelect`'s word does with the position.
template <class Reduction, u32 Step, class Index>
class PairedArgSelect {
    using Input = typename Reduction::Input;

public:
    SPLITPLAN_FN explicit PairedArgSelect(Index first) : first_(static_cast<u32>(first)) {
        add(FullVector<Input>::filled(Reduction::neutral()), 0);
    }

    SPLITPLAN_FN void add(const FullVector<Input>& vector, Index turn) {
        const u32 flip = ((Reduction::lift(0, 0) >> 16) ^ static_cast<u32>(turn)) * 0x00010001U;
        SPLITPLAN_UNROLL
        for (int word = 0; word < 4; ++word) {
            const u32 bytes = vector.words.at[word];
            best_.even[word] = max_of_halves(best_.even[word], ((bytes << 8) & 0xff00ff00U) ^ flip);
            best_.odd[word] = max_of_halves(best_.odd[word], (bytes & 0xff00ff00U) ^ flip);
        }
    }

    [[nodiscard]] SPLITPLAN_FN u32 state(int column) const {
        const u32 half = best_.half(column);
        const u32 inverted_position = (half & 0xffU) * Step + (Reduction::position_mask - first_ - 0xffU * Step);
        return (half >> 8 << 24) + inverted_position;
    }

private:
    u32 first_;
    BytePairs best_;
};

/// The cheapest of the folders above for a reduction of at most `Turns` turns.
template <class Reduction, int Width, u32 Step, u64 Turns, class Index>
SPLITPLAN_FN constexpr auto make_column_folder(Index first) {
    constexpr bool pairs = is_one_of<typename Reduction::Input, u8, i8> && Width == 16 && Turns <= max_paired_turns;
    if constexpr (pairs && Reduction::form == Form::integer_sum) {
        return PairedSums<Reduction, Index>(first);
    } else if constexpr (pairs && Reduction::form == Form::packed_position) {
        return PairedArgSelect<Reduction, Step, Index>(first);
    } else if constexpr (Reduction::form == Form::bfloat_product && Width != 1) {
        return BFloatProducts<Reduction, Width, true>();
    } else if constexpr (Reduction::form == Form::moments) {
        return ColumnMoments<Reduction, Width>();
    } else {
        return ColumnFolder<Reduction, Width, Step, Index>(first);
    }
}

} // namespace splitplan::kernels
