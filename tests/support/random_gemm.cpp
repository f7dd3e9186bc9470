#include "support/random_gemm.hpp"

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

Problem RandomGemm::next() {
    gemm::Problem product;
    product.dtype = std::array{DType::f16, DType::bf16, DType::f32}.at(below(3));
    product.m = size_up_to(150);
    const u64 room = most_products_ / ceil_multiple(product.m, 8);
    product.n = size_up_to(std::max<u64>(room / 100, 1));
    const u64 longest = std::max<u64>(room / ceil_multiple(product.n, 16), 1);
    const u64 multiple = std::array<u64, 3>{1, 8, 64}.at(below(3));
    product.k = ceil_multiple(below(4) == 0 ? size_up_to(longest) : 1 + below(longest), multiple);
    return complete(Problem{.constraints = choose_constraints(product.k), .operation = product});
}

} // namespace splitplan::test
