#pragma once

// How any kernel's blocks can divide a problem that splits an axis. A block takes a tile of the outputs and one chunk
// of the axis, a step at a time; a tile is written as its outputs along each of `outputs`, then that step.

#include "splitplan/plan/arithmetic.hpp"

#include <vector>

namespace splitplan {

struct Tiles {
    std::string_view form;      ///< A tile's sizes, in words.
    u64 batches = 1;            ///< Parts of the problem that share no block.
    std::vector<u64> outputs;   ///< Of one batch.
    std::vector<u64> lengths;   ///< Of the axis, where they differ; each stands for an equal share of the batches.
    u64 shared_bytes = 0;       ///< What a block reads at one position of the axis, whatever its outputs,
    u64 bytes_each = 0;         ///< and for each unit of each of its output sizes.
    u64 partial_bytes = 0;      ///< One output's result for one split.
    double last_side_share = 1; ///< Of `bytes_each`, along the last output size, whose operand may be narrower.
};

} // namespace splitplan
