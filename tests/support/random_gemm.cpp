#include "support/random_gemm.hpp"

#include "lib/ops/gemm/weight_layout.hpp"
#include "splitplan/plan/planner.hpp"

#include <bit>

namespace splitplan::test {

u64 RandomGemm::size_up_to(u64 most) {
    const u64 least = u64{1} << below(static_cast<u64>(std::bit_width(most)));
    return std::min(least + below(least), most);
}

Constraints RandomGemm::choose_constraints(u64 length) {
    Constraints constraints;
    switch (below(12)) {
    case 0:
        constraints.policy = Policy::factor;
        break;
    case 1:
        constraints.policy = Policy::padded;
        constraints.splits = 1 + below(9);
        break;
    case 2:
        constraints.chunk = 1 + length / 7 + below(length);
        break;
    case 3:
        constraints.batch_invariant = true;
        break;
    case 4:
        constraints.block_size = 64 * (1 + below(8));
        break;
    case 5:
    case 6:
        constraints.finish = Finish::single_launch;
        break;
    default:
        break;
    }
    return constraints;
}

void RandomGemm::choose_sizes(gemm::Problem& product, u64 matrices, u64 group) {
    const u64 room = most_products_ / ceil_multiple(product.m, 8) / matrices;
    product.n = size_up_to(std::max<u64>(room / 100, 1));
    const u64 longest = std::max<u64>(room / ceil_multiple(product.n, 16), 1);
    const u64 multiple = std::max(std::array<u64, 3>{1, 8, 64}.at(below(3)), group);
    product.k = ceil_multiple(below(4) == 0 ? size_up_to(longest) : 1 + below(longest), multiple);
}

Problem RandomGemm::next() {
    gemm::Problem product;
    product.dtype = std::array{DType::f16, DType::bf16, DType::f32}.at(below(3));
    product.m = size_up_to(150);
    choose_sizes(product, 1, 1);
    return complete(Problem{.constraints = choose_constraints(product.k), .operation = product});
}

Problem RandomGemm::next_with_format_or_experts() {
    using gemm::WeightFormat;
    gemm::Problem product;
    product.weight_format = static_cast<WeightFormat>(below(names_of(WeightFormat{}).size()));
    const bool quantised = product.weight_format != WeightFormat::none;
    product.dtype = std::array{DType::f16, DType::bf16, DType::f32}.at(below(quantised ? 2 : 3));
    product.out_dtype = below(3) == 0 ? DType::f32 : product.dtype;
    if (product.weight_format == WeightFormat::int4) {
        product.group_size = 32 << below(3);
    }
    product.weight_scale = product.weight_format == WeightFormat::nvfp4 ? 0.3 : 1;
    product.m = size_up_to(80);
    if (!quantised || below(3) == 0) {
        product.experts = size_up_to(70);
        product.top_k = size_up_to(4);
        product.x_per_expert = below(2) == 0;
    }
    const gemm::WeightLayout layout(product);
    choose_sizes(product, product.top_k.value_or(1), layout.packed == 1 ? 1 : layout.group_size);
    Constraints constraints = choose_constraints(product.k);
    if (layout.has_groups()) {
        constraints.align = layout.group_size;
        constraints.chunk =
            constraints.chunk ? std::optional(ceil_multiple(*constraints.chunk, layout.group_size)) : std::nullopt;
    }
    return complete(Problem{.constraints = constraints, .operation = product});
}

} // namespace splitplan::test
