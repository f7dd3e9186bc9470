#pragma once

// With `Config::variable`, the sizes in `Config` are those of the largest batch, and a call says how much of it is
// there. The outputs that are there come first. Without it, all that follows is a constant.

#include "kernels/reduce/work_range.hpp"

namespace splitplan::kernels {

template <class Config, class = const bool>
inline constexpr bool is_variable = false;
template <class Config>
inline constexpr bool is_variable<Config, decltype(Config::variable)> = Config::variable;

/// A launch's arguments.
template <bool Variable>
struct LiveSizes {};

template <>
struct LiveSizes<true> {
    u64 outputs, span, tiles;
};

template <class Config, bool Variable>
SPLITPLAN_FN typename Config::Index live_outputs(const LiveSizes<Variable>& sizes) {
    if constexpr (Variable) {
        return static_cast<typename Config::Index>(sizes.outputs);
    } else {
        return Config::outputs;
    }
}

template <class Config, bool Variable>
SPLITPLAN_FN typename Config::Index live_span(const LiveSizes<Variable>& sizes) {
    if constexpr (Variable) {
        return static_cast<typename Config::Index>(sizes.span);
    } else {
        return Config::span;
    }
}

/// How many of the `Each` outputs from `first`, a multiple of `Each`, are there.
template <class Config, u64 Each, bool Variable, class Index>
SPLITPLAN_FN u32 outputs_from(const LiveSizes<Variable>& sizes, Index first) {
    return static_cast<u32>(Variable ? lesser<Index>(Each, live_outputs<Config>(sizes) - first)
                                     : clipped<Each, Config::outputs>(first));
}

/// `find_work_range` in a grid that ends with the last tile that is there, so its splits must come fastest.
template <class Config, BlockOrder Order, bool Variable, class Index>
SPLITPLAN_FN bool find_live_work(const LiveSizes<Variable>& sizes, WorkRange<Index>& work) {
    if constexpr (Variable) {
        return find_work_range<Config, BlockOrder::splits_fastest>(work) &&
               (sizeof(Index) == 4 || work.tile < sizes.tiles);
    } else {
        return find_work_range<Config, Order>(work);
    }
}

} // namespace splitplan::kernels
