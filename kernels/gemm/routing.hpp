#pragma once

#include "kernels/gemm/sorted_tiles.hpp"
#include "kernels/gemm/voted_tiles.hpp"

namespace splitplan::kernels {

/// Has the `count()` of a launch's tiles, and the `place(tile)` of each. The whole block must make it.
template <class Config>
using TilesOf = Conditional<Config::experts == 0, DenseTiles<Config>,
                            Conditional<routing_layout<Config>.is_sorted, SortedTiles<Config>, VotedTiles<Config>>>;

template <class Config>
using TilePlace = typename TilesOf<Config>::Place;

} // namespace splitplan::kernels
