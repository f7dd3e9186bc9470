#pragma once

#include "lib/ops/attention/problem.hpp"
#include "lib/ops/inference.hpp"

namespace splitplan::attention {

/// The layout that the keys name, by any of its names.
std::optional<Layout> layout_in(const Keys& keys);

/// Works out a problem's sizes, types and options from its input files.
void infer_from_files(Inference& inference);

} // namespace splitplan::attention
