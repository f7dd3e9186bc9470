#include "lib/cost/draws.hpp"
#include "lib/ops/topk/cost.hpp"

namespace splitplan::topk {

/// A matrix of any aspect ratio, mostly along its rows, of which up to a quarter is kept.
Problem calibration_problem(const Problem& /*kind*/, u64 bytes, Draws& draws) {
    Problem problem;
    problem.dtype = draws.pick({DType::f32, DType::f32, DType::f16, DType::bf16});
    const u64 elements = bytes / size_of(problem.dtype);
    const u64 length = draws.size(4, elements);
    problem.k = draws.size(1, std::min(length / 4, max_k));
    const bool along = !draws.one_in(4);
    problem.shape = along ? std::vector{elements / length, length} : std::vector{length, elements / length};
    problem.axes = {along ? 1 : 0};
    return problem;
}

} // namespace splitplan::topk
