#include "lib/ops/gemm/weight_layout.hpp"

namespace splitplan::gemm {

WeightLayout::WeightLayout(const Problem& problem) : type(problem.dtype), size(size_of(type)) {
    const auto store = [&](DType weights, DType scales, u64 group) {
        type = weights;
        size = 1;
        packed = weights == DType::u8 ? 2 : 1;
        scale_type = scales;
        group_size = group;
    };
    switch (problem.weight_format) {
    case WeightFormat::none:
        break;
    case WeightFormat::fp8:
        store(DType::f8e4m3, DType::f32, 0);
        break;
    case WeightFormat::int8:
        store(DType::i8, DType::f32, 0);
        break;
    case WeightFormat::fp8_block:
        store(DType::f8e4m3, DType::f32, 128);
        group_rows = 128;
        break;
    case WeightFormat::int4:
        store(DType::u8, problem.dtype, problem.group_size.value_or(128));
        break;
    case WeightFormat::mxfp4:
        store(DType::u8, DType::u8, 32);
        break;
    case WeightFormat::nvfp4:
        store(DType::u8, DType::f8e4m3, 16);
        break;
    }
}

} // namespace splitplan::gemm
