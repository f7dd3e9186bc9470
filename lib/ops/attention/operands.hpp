#pragma once

// The shapes and strides of a problem's tensors.

#include "splitplan/plan/attention/attention.hpp"
#include "splitplan/plan/plan.hpp"

namespace splitplan::attention {

/// Refuses strides that do not suit their tensor, and drops those that are the default. The rest must be complete.
void complete_strides(Problem& problem);

Buffer query_buffer(const Problem& problem);
Buffer key_buffer(const Problem& problem);
/// A latent cache's is `key_buffer`.
Buffer value_buffer(const Problem& problem);
std::vector<Buffer> buffers_of(const Problem& problem);

/// In elements. A row is one token's, for one head.
struct RowStrides {
    u64 outer = 0; ///< Between sequences, or between the pages of a paged cache.
    u64 token = 0;
    u64 head = 0;
};
RowStrides query_strides(const Problem& problem);
RowStrides cache_strides(const Problem& problem, const Buffer& cache);

/// Whether two indices may name the same element.
bool may_overlap_itself(const Buffer& buffer);

/// The bytes that one key takes in the cache, for one KV head.
u64 bytes_per_key(const Problem& problem);

/// The type that the multiplies take their operands in. An 8-bit cache is widened to f16, which takes the fewest
/// instructions.
inline DType operand_dtype(const Problem& problem) { return problem.kv_dtype ? DType::f16 : problem.dtype; }

} // namespace splitplan::attention
