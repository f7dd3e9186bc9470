#pragma once

// A row as aligned vectors. The first starts `skew` elements before the row, so a row of any address and length is read
// 16 bytes at a time, but for its two ends.

#include "kernels/topk/ranking.hpp"

namespace splitplan::kernels {

template <class Config>
class RowVectors {
    using Ranking = typename Config::Ranking;
    using Element = typename Ranking::Element;
    using Key = typename Ranking::Key;
    using Position = typename Ranking::Position;
    static constexpr u32 width = Config::width;
    static constexpr auto length = static_cast<Position>(Config::length);

public:
    /// The number of no vector.
    static constexpr Position none = ~Position{0};

    SPLITPLAN_FN explicit RowVectors(const TopKRow<Config>& row)
        : row_(row), skew_(width == 1 ? 0 : misalignment(row.first())) {}

    [[nodiscard]] SPLITPLAN_FN u32 skew() const { return skew_; }

    /// How many runs of `size` elements, counted from the first vector, hold the row.
    [[nodiscard]] SPLITPLAN_FN Position count_of(Position size) const {
        return divide_up<Position>(length + skew_, size);
    }

    /// The key of the best element of each vector, or 0 if it is outside the row. The whole wave must call it.
    template <u32 Count>
    SPLITPLAN_FN void read(const Position (&numbers)[Count], Key (&keys)[Count]) const {
        const Position first_whole = skew_ == 0 ? 0 : 1;
        const Position end_whole = (length + skew_) / width;
        const auto is_whole = [&](u32 at) {
            return numbers[at] - first_whole < greater(end_whole, first_whole) - first_whole;
        };
        Vector<Element, width> vectors[Count] = {};
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Count; ++at) {
            if (is_whole(at)) {
                vectors[at] = load(numbers[at]);
            }
        }
        const bool ragged = width > 1 && (skew_ != 0 || length % width != 0);
        const Ends ends = ragged ? read_ends(end_whole) : Ends{};
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < Count; ++at) {
            keys[at] = is_whole(at) ? Ranking::key_of(vectors[at]) : 0;
        }
        if (ragged) {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Count; ++at) {
                keys[at] |= (numbers[at] == 0 ? ends.head : 0) | (numbers[at] == end_whole ? ends.tail : 0);
            }
        }
    }

private:
    struct Ends {
        Key head, tail;
    };

    [[nodiscard]] SPLITPLAN_FN Vector<Element, width> load(Position number) const {
        if constexpr (width == 1) {
            return Vector<Element, 1>::filled(row_[number]);
        } else {
            return {load_vector(row_.first() - skew_ + u64{number} * width)};
        }
    }

    /// A lane for each element of the first vector and of vector `tail`.
    [[nodiscard]] SPLITPLAN_FN Ends read_ends(Position tail) const {
        const u32 lane = thread_index().x % Config::wave;
        const bool in_head = lane < width;
        const Position position = (in_head ? 0 : tail * width) + lane % width - skew_;
        const Key key = lane < 2 * width && position < length ? Ranking::key_of(row_[position]) : 0;
        return {highest_in_lanes<Config::wave>(in_head ? key : 0), highest_in_lanes<Config::wave>(in_head ? 0 : key)};
    }

    TopKRow<Config> row_;
    u32 skew_;
};

} // namespace splitplan::kernels
