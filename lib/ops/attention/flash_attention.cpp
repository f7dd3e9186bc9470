#include "lib/ops/attention/flash_attention.hpp"

#include <cmath>

namespace splitplan::attention {

namespace {

constexpr u64 most_splits = 128;
constexpr u64 query_tile = 64;

u64 key_block(u64 head_dim) {
    if (head_dim <= 64) {
        return 256;
    }
    return head_dim <= 128 ? 128 : 64;
}

/// For one query token it takes a group's heads as query rows, unless a window is in force.
u64 work_items(const Problem& problem) {
    const bool folds = problem.tokens() == 1 && problem.keys_of(problem.kv_len) == problem.kv_len;
    return problem.batch * (folds ? problem.kv_heads * ceil_div(problem.group(), query_tile) : problem.heads);
}

} // namespace

// Single precision, as in the original, so that near ties fall the same way.
u64 flash_attention_splits(u64 items, u64 slots, u64 key_blocks) {
    if (items == 0 || static_cast<float>(items) >= 0.8F * static_cast<float>(slots)) {
        return 1;
    }
    std::vector<float> efficiencies;
    for (u64 splits = 1; splits <= std::min({most_splits, slots, std::max<u64>(key_blocks, 1)}); ++splits) {
        const bool shortens_chunk = splits == 1 || ceil_div(key_blocks, splits) != ceil_div(key_blocks, splits - 1);
        const float waves = static_cast<float>(items * splits) / static_cast<float>(slots);
        efficiencies.push_back(shortens_chunk ? waves / std::ceil(waves) : 0);
    }
    const double enough = 0.85 * std::ranges::max(efficiencies);
    const auto first = std::ranges::find_if(efficiencies, [&](float each) { return each >= enough; });
    return static_cast<u64>(first - efficiencies.begin()) + 1;
}

Split flash_attention_split(const Problem& problem, const Constraints& constraints, const Device& device) {
    const u64 length = split_length(problem);
    const u64 block = key_block(problem.head_dim);
    const u64 key_blocks = ceil_div(length, block);
    const u64 splits = flash_attention_splits(work_items(problem), 2 * device.compute_units, key_blocks);
    if (const u64 limit = constraints.max_splits.value_or(0); limit != 0 && splits > limit) {
        refuse("max_splits: policy 'flash-attention' makes {} splits; raise max_splits or use policy 'auto'", splits);
    }
    Constraints dictated = constraints;
    dictated.chunk = splits == 1 ? ceil_multiple(std::max<u64>(length, 1), constraints.align.value_or(1), "align")
                                 : ceil_div(key_blocks, splits) * block;
    if (constraints.chunk.value_or(*dictated.chunk) != *dictated.chunk) {
        refuse("chunk: policy 'flash-attention' makes chunks of {}; leave chunk out or use policy 'auto'",
               *dictated.chunk);
    }
    return SplitRule(length, dictated).near(splits, 1);
}

} // namespace splitplan::attention
