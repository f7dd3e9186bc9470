#pragma once

#include "lib/ops/normalisation/setting.hpp"

namespace splitplan::normalisation {

/// The ways to lay a block over the rows that are worth trying: a pattern, a block size, lanes and a width, and for
/// `short_rows` the unroll too. `chunk` is the one that the constraints give a row which is split as little as may be.
std::vector<Schedule> block_shapes(const Setting& setting, u64 chunk);

} // namespace splitplan::normalisation
