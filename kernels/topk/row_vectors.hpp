#pragma once

// A row as aligned vectors. The first starts `skew` elements before the row, so a row of any address and length is read
// 16 bytes at a time, but for its two ends. Vectors, and any other runs of elements, are numbered from that start.

#include "kernels/topk/ranking.hpp"

namespace splitplan::kernels {

/// A number that lies outside every row.
template <class Position>
SPLITPLAN_FN constexpr Position no_position() {
    return ~Position{0};
}

template <class Config>
class RowVectors {
    using Ranking = typename Config::Ranking;
    using Element = typename Ranking::Element;
    using Key = typename Ranking::Key;
    using Position = typename Ranking::Position;
    static constexpr u32 width = Config::width;
    static constexpr auto length = static_cast<Position>(Config::length);
    static_assert(length + 1 >= 2 * width, "a row must have a whole vector at any address");

public:
    SPLITPLAN_FN explicit RowVectors(const TopKRow<Config>& row)
        : skew_(width == 1 ? 0 : misalignment(row.first())), start_(row.first() - skew_) {}

    [[nodiscard]] SPLITPLAN_FN u32 skew() const { return skew_; }

    /// Whether a vector lies partly in the row.
    [[nodiscard]] SPLITPLAN_FN bool is_ragged() const { return width > 1 && (skew_ != 0 || length % width != 0); }

    /// How many runs of `size` elements hold the row.
    [[nodiscard]] SPLITPLAN_FN Position count_of(Position size) const {
        return divide_up<Position>(length + skew_, size);
    }

    /// Whether a run of `Size` elements lies wholly in the row.
    template <u32 Size>
    [[nodiscard]] SPLITPLAN_FN bool is_whole(Position number) const {
        return number - first_whole<Size>() < (length + skew_) / Size - first_whole<Size>();
    }

    /// An element or a vector. For one that is not whole it reads the first that is, so a batch of loads has no branch.
    template <u32 Size>
    [[nodiscard]] SPLITPLAN_FN Vector<Element, Size> load(Position number) const {
        const Position whole = is_whole<Size>(number) ? number : first_whole<Size>();
        if constexpr (Size == 1) {
            return Vector<Element, 1>::filled(start_[static_cast<typename Config::Index>(whole) * Config::stride]);
        } else {
            return {load_vector(reinterpret_cast<const Words<4>*>(start_) + whole)};
        }
    }

    /// The key of the best element of each vector, or 0 if it is outside the row. The whole wave must call it.
    template <u32 Count>
    SPLITPLAN_FN void read(const Position (&numbers)[Count], Key (&keys)[Count]) const {
        Vector<Element, width> vectors[Count];
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Count; ++at) {
            vectors[at] = load<width>(numbers[at]);
        }
        const Position tail = (length + skew_) / width;
        const Ends ends = is_ragged() ? read_ends(tail) : Ends{};
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Count; ++at) {
            keys[at] = is_whole<width>(numbers[at]) ? Ranking::key_of(vectors[at]) : 0;
        }
        if (is_ragged()) {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Count; ++at) {
                keys[at] |= (numbers[at] == 0 ? ends.head : 0) | (numbers[at] == tail ? ends.tail : 0);
            }
        }
    }

private:
    struct Ends {
        Key head, tail;
    };

    template <u32 Size>
    [[nodiscard]] SPLITPLAN_FN Position first_whole() const {
        return divide_up(skew_, Size);
    }

    /// The first lanes read the elements of the first vector, and the others those of vector `tail`.
    [[nodiscard]] SPLITPLAN_FN Ends read_ends(Position tail) const {
        const u32 lane = thread_index().x % Config::wave;
        const bool in_head = lane < width;
        const Position number = (in_head ? 0 : tail * width) + lane % width;
        const Key loaded = Ranking::key_of(load<1>(number)[0]);
        const Key key = is_whole<1>(number) ? loaded : 0;
        return {highest_in_lanes<Config::wave>(in_head ? key : 0), highest_in_lanes<Config::wave>(in_head ? 0 : key)};
    }

    u32 skew_;
    const Element* start_;
};

} // namespace splitplan::kernels
