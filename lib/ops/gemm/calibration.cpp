#include "lib/cost/draws.hpp"
#include "lib/ops/gemm/cost.hpp"

namespace splitplan::gemm {

/// Rows of w are whole cache lines, whole vectors, or neither. One problem in four is quantised.
Problem calibration_problem(const Problem& /*kind*/, u64 bytes, Draws& draws) {
    Problem problem;
    problem.dtype = draws.pick({DType::f16, DType::f16, DType::bf16, DType::bf16, DType::f32});
    if (problem.dtype != DType::f32 && draws.one_in(3)) {
        problem.weight_format =
            draws.pick({WeightFormat::fp8, WeightFormat::fp8_block, WeightFormat::int4, WeightFormat::mxfp4});
    }
    const WeightLayout layout(problem);
    const u64 elements = layout.weights_in(bytes);
    const u64 length = draws.size(std::max<u64>(elements >> 17, 128), std::min<u64>(elements / 16, 1 << 17));
    problem.k = ceil_multiple(length, layout.is_quantised() ? 128 : draws.pick<u64>({1, 8, 128, 128}));
    problem.m = draws.size(1, 64);
    problem.n = ceil_div(elements, problem.k);
    return complete(problem);
}

} // namespace splitplan::gemm
