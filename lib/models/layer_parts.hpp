#pragma once

// The parts of each kind of block, fused and shared among GPUs as serving engines do it: the first weight of a pair by
// its outputs, and the second by its inputs.

#include "lib/models/blocks.hpp"
#include "lib/models/part_list.hpp"

namespace splitplan::model {

void add_attention(PartList& parts, const BlockReader& blocks);

/// Linear attention, or a state-space block.
void add_recurrence(PartList& parts, Mixer mixer);

void add_feed_forward(PartList& parts, const BlockReader& blocks);

} // namespace splitplan::model
