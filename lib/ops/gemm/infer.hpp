#pragma once

#include "lib/ops/inference.hpp"

namespace splitplan::gemm {

/// The files are x and w, then any scales, then any expert ids. Their types cannot tell the format.
void infer(Inference& inference);

} // namespace splitplan::gemm
