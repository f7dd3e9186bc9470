#pragma once

// Which tile and which chunk a block works on. kernels/reduce/config.hpp describes the sizes.

#include "kernels/platform/platform.hpp"

namespace splitplan::kernels {

/// How many of the `Each` things that start at `first` come before `Total`, where `first` is a multiple of `Each`.
template <u64 Each, u64 Total, class Index>
SPLITPLAN_FN Index clipped(Index first) {
    if constexpr (Total % Each == 0 || Total < Each) {
        return static_cast<Index>(lesser(Each, Total));
    } else {
        return lesser(static_cast<Index>(Each), static_cast<Index>(Total) - first);
    }
}

/// One block's work range: positions `[begin, begin + count)` of a tile. It is empty where padding fills a whole chunk.
template <class Index>
struct WorkRange {
    Index tile, split, begin, count;

    [[nodiscard]] SPLITPLAN_FN Index end() const { return begin + count; }
};

enum class BlockOrder : u8 { splits_fastest, tiles_fastest };

template <class Config, class Index>
SPLITPLAN_FN WorkRange<Index> work_range_of(Index tile, Index split) {
    const Index begin = split * Config::chunk;
    if constexpr ((Config::splits - 1) * Config::chunk < Config::length) {
        return {tile, split, begin, clipped<Config::chunk, Config::length>(begin)};
    } else {
        const auto start = lesser<Index>(begin, Config::length);
        return {tile, split, start, lesser<Index>(Config::chunk, Config::length - start)};
    }
}

/// False for the spare blocks that round a grid up to a box.
template <class Config, BlockOrder Order, class Index>
SPLITPLAN_FN bool find_work_range(WorkRange<Index>& work) {
    const auto block = block_number<Index>(Config::grid_x, Config::grid_y);
    if constexpr (Config::splits == 1) {
        work = {Config::tiles == 1 ? 0 : block, 0, 0, Config::length};
    } else {
        constexpr bool splits_fastest = Order == BlockOrder::splits_fastest;
        const Index tile = Config::tiles == 1 ? 0 : (splits_fastest ? block / Config::splits : block % Config::tiles);
        work =
            work_range_of<Config, Index>(tile, splits_fastest ? block - tile * Config::splits : block / Config::tiles);
    }
    return sizeof(Index) == 4 || block < Config::tiles * Config::splits;
}

} // namespace splitplan::kernels
