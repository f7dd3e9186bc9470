#pragma once

#include "splitplan/plan/launch.hpp"

#include <span>
#include <vector>

namespace splitplan {

/// The strides of C order with no gaps, in elements. They saturate. An empty axis counts as one, as in NumPy and
/// PyTorch.
std::vector<u64> dense_strides(std::span<const u64> shape);

/// Also for a contiguous buffer, which states none.
std::vector<u64> explicit_strides(const Buffer& buffer);

} // namespace splitplan
