#include "support/random_attention.hpp"

#include "splitplan/plan/planner.hpp"

namespace splitplan::test {

Problem RandomAttention::next() {
    attention::Problem problem;
    problem.batch = one_in(8) ? 33 + below(40) : 1 + below(6);
    problem.kv_heads = one_of({1, 1, 2, 3});
    const u64 group = one_of({1, 1, 2, 4, 6, 7, 8, 9, 16, 17, 71});
    problem.heads = problem.kv_heads * group;
    problem.head_dim = one_in(2) ? 8 * (1 + below(32)) : one_of({64, 80, 96, 128, 256});
    problem.dtype = one_in(2) ? DType::f16 : DType::bf16;
    problem.dtype = one_in(8) ? DType::f32 : problem.dtype;
    if (problem.batch * problem.heads * problem.head_dim > most_elements_) {
        problem.batch = 2;
    }
    choose_lengths(problem);
    choose_options(problem);
    return complete(Problem{.constraints = choose_constraints(), .operation = problem});
}

void RandomAttention::choose_lengths(attention::Problem& problem) {
    const u64 a_key = problem.batch * problem.kv_heads * ceil_div(problem.group(), 8) * problem.head_dim;
    problem.kv_len = 1 + below(std::max<u64>(most_elements_ / a_key, 40));
    if (one_in(4)) {
        return;
    }
    std::vector<u64>& lengths = problem.kv_lens.emplace();
    while (lengths.size() < problem.batch) {
        const u64 any = below(problem.kv_len + 1);
        lengths.push_back(one_of({0, problem.kv_len, any / 16 * 16, any / 8, any, any}));
    }
}

void RandomAttention::choose_options(attention::Problem& problem) {
    problem.layout = static_cast<attention::Layout>(below(3));
    if (problem.paged()) {
        problem.page_size = one_of({1, 5, 16, 16, 64, 100});
    }
    problem.window = one_in(4) ? std::optional(1 + below(problem.kv_len + 5)) : std::nullopt;
    problem.softcap = one_in(5) ? std::optional(static_cast<double>(one_of({1, 50, 10'000}))) : std::nullopt;
    problem.scale = one_in(4) ? std::optional(one_in(4) ? -0.3 : 1.0) : std::nullopt;
    problem.device_lengths = one_in(3);
    problem.lse = one_in(2);
}

Constraints RandomAttention::choose_constraints() {
    Constraints constraints;
    switch (below(12)) {
    case 0:
        constraints.policy = Policy::padded;
        constraints.splits = 1 + below(9);
        break;
    case 1:
        constraints.policy = Policy::factor;
        constraints.min_size = 8;
        break;
    case 2:
        constraints.policy = Policy::flash_attention;
        break;
    case 3:
        constraints.chunk = 1 + most_elements_ / 4096 + below(40);
        break;
    default:
        break;
    }
    return constraints;
}

} // namespace splitplan::test
