#pragma once

// Where one thread's part of a chunk lies, and how its vectors are read and written.

#include "kernels/core/vector.hpp"
#include "kernels/normalisation/config.hpp"
#include "kernels/normalisation/rules.hpp"

namespace splitplan::kernels {

/// How a vector moves: in one access; in words that are shifted, where only the output is aligned; by the element; or
/// in one access to shared memory.
enum class VectorAccess : u8 { whole, skewed, by_element, staged };

/// The rows from `first` that a block takes side by side. Those from `end` on are spare.
template <class Config>
struct RowRange {
    const typename Config::Rule::Element* input;
    typename Config::Rule::Element* output;
    typename Config::Index first, end;
};

template <class Config, VectorAccess Access>
class RowPart {
public:
    using Element = typename Config::Rule::Element;
    using Index = typename Config::Index;
    using Elements = Vector<Element, Config::width>;

    static constexpr int rows = Config::across ? Config::width : 1;  ///< That a vector holds elements of,
    static constexpr int depth = Config::across ? 1 : Config::width; ///< and how many of each.
    static constexpr bool skewed = Access == VectorAccess::skewed;
    /// How many of the elements outside the vectors a lane may have.
    static constexpr int edge_turns =
        skewed ? static_cast<int>(divide_up<u64>(lesser<u64>(most_skewed_edges(depth), Config::chunk), Config::lanes))
               : 0;

    SPLITPLAN_FN RowPart(const RowRange<Config>& range, const WorkRange<Index>& work)
        : lane_(thread_index().x / Config::side % Config::lanes), begin_(work.begin) {
        constexpr u32 group_threads = Config::side * Config::lanes;
        const u32 group = group_threads == Config::block ? 0 : thread_index().x / group_threads;
        first_row_ = range.first + (group * Config::side + thread_index().x % Config::side) * rows;
        constexpr bool has_spare_rows = is_variable<Config> || Config::outputs % Config::tile_outputs != 0 ||
                                        Config::tile_outputs % rows_per_turn<Config> != 0;
        const bool live = !has_spare_rows || first_row_ < range.end;
        const Location<Index> location = Config::Kept::locate(live ? first_row_ : 0);
        input_ = range.input + location.input;
        output_ = range.output + location.result;

        const Index count = live ? work.count : 0;
        if constexpr (skewed) {
            head_ = static_cast<u32>(lesser<Index>((depth - misalignment(output_ + begin_)) % depth, count));
            const Index rest = count - head_;
            vectors_ = (rest - lesser<Index>(rest, PendingVector<Element, false>::overread)) / depth;
            edges_ = static_cast<u32>(count - vectors_ * depth);
        } else {
            vectors_ = count / depth;
        }
    }

    [[nodiscard]] SPLITPLAN_FN u32 lane() const { return lane_; }
    [[nodiscard]] SPLITPLAN_FN Index first_row() const { return first_row_; }
    [[nodiscard]] SPLITPLAN_FN bool starts_rows() const { return lane_ == 0 && begin_ == 0; }
    [[nodiscard]] SPLITPLAN_FN const Element* input() const { return input_; }
    [[nodiscard]] SPLITPLAN_FN Element* output() const { return output_; }

    /// Whether vector `at` of a batch lies in the chunk. Those that do come first.
    [[nodiscard]] SPLITPLAN_FN bool has_vector(Index batch, int at) const { return number(batch, at) < vectors_; }

    /// In 64 bits the sum cannot wrap, so its second term becomes a constant offset of the instruction.
    [[nodiscard]] SPLITPLAN_FN u64 position(Index batch, int at) const { return first_position(batch) + ahead(at); }

    [[nodiscard]] SPLITPLAN_FN bool has_edge(int turn) const { return edge(turn) < edges_; }
    [[nodiscard]] SPLITPLAN_FN Index edge_position(int turn) const {
        return begin_ + edge(turn) + (edge(turn) < head_ ? 0 : vectors_ * depth);
    }

    /// The vectors of a batch, with `filler` in those past the chunk.
    SPLITPLAN_FN void load(Index batch, Element filler, Elements (&vectors)[Config::unroll]) const {
        if constexpr (skewed) {
            if (misalignment(input_) != misalignment(output_)) {
                load_shifted(batch, filler, vectors);
                return;
            }
        }
        SPLITPLAN_UNROLL
        for (int at = 0; at < Config::unroll; ++at) {
            vectors[at] = Elements::filled(filler);
            if (has_vector(batch, at)) {
                vectors[at] = read(batch, at);
            }
        }
    }

    SPLITPLAN_FN void store(Index batch, int at, const Elements& vector) const {
        if constexpr (Access == VectorAccess::by_element || Config::width == 1) {
            SPLITPLAN_UNROLL
            for (int slot = 0; slot < Config::width; ++slot) {
                output_[locate(batch, at, slot).result] = vector[slot];
            }
        } else {
            *reinterpret_cast<Elements*>(output_ + locate(batch, at, 0).result) = vector;
        }
    }

private:
    static constexpr int factors = Config::Rule::factors;
    static constexpr bool has_few_loads = factors < 2 && Config::turns * Config::unroll * (1 + factors) <= 8;

    [[nodiscard]] SPLITPLAN_FN Index number(Index batch, int at) const {
        return (batch * Config::unroll + at) * Config::lanes + lane_;
    }
    [[nodiscard]] SPLITPLAN_FN u32 edge(int turn) const { return turn * Config::lanes + lane_; }

    [[nodiscard]] SPLITPLAN_FN Index first_position(Index batch) const {
        return begin_ + head_ + number(batch, 0) * depth;
    }
    static SPLITPLAN_FN u64 ahead(int at) { return u64{Config::lanes * depth} * at; }

    /// Of element `slot` of a vector, from the first row's start.
    [[nodiscard]] SPLITPLAN_FN Location<u64> locate(Index batch, int at, int slot) const {
        using Reduced = typename Config::Reduced;
        const u64 along = ahead(at) + slot % depth;
        const u64 row = slot / depth;
        // Along a single axis, offsets add up as positions do.
        const Location<u64> constant = Reduced::locate(Reduced::rank == 1 ? along : 0);
        const Location<Index> first =
            Reduced::locate(first_position(batch) + static_cast<Index>(Reduced::rank == 1 ? 0 : along));
        return {first.input + constant.input + row, first.result + constant.result + row};
    }

    /// Not `load_once`: lines that leave the cache first slow a kernel that also writes. `load_vector` is a little
    /// faster than a plain load, but NVIDIA's assembler spaces out a long run of them, and each gap is a trip to
    /// memory.
    [[nodiscard]] SPLITPLAN_FN Elements read(Index batch, int at) const {
        const Element* const first = input_ + locate(batch, at, 0).input;
        if constexpr (Access == VectorAccess::by_element) {
            Elements vector{};
            SPLITPLAN_UNROLL
            for (int slot = 0; slot < Config::width; ++slot) {
                vector.set(slot, input_[locate(batch, at, slot).input]);
            }
            return vector;
        } else if constexpr (Elements::bytes == 16 && Access != VectorAccess::staged && has_few_loads) {
            return {load_vector(first)};
        } else {
            return Elements::at(first);
        }
    }

    SPLITPLAN_FN void load_shifted(Index batch, Element filler, Elements (&vectors)[Config::unroll]) const {
        PendingVector<Element, false> pending[Config::unroll];
        SPLITPLAN_UNROLL
        for (int at = 0; at < Config::unroll; ++at) {
            pending[at].load_if(has_vector(batch, at), input_ + position(batch, at), filler);
        }
        SPLITPLAN_UNROLL
        for (int at = 0; at < Config::unroll; ++at) {
            vectors[at] = pending[at].vector();
        }
    }

    u32 lane_;
    Index begin_;
    Index first_row_;
    const Element* input_;
    Element* output_;
    Index vectors_;
    u32 head_ = 0;
    u32 edges_ = 0; ///< The head and the tail.
};

} // namespace splitplan::kernels
