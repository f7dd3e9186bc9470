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
    choose_model(problem);
    if (problem.batch * problem.tokens() * problem.heads * problem.head_dim > most_elements_) {
        problem.batch = 2;
    }
    choose_lengths(problem);
    choose_options(problem);
    choose_strides(problem);
    return complete(Problem{.constraints = choose_constraints(), .operation = problem});
}

void RandomAttention::choose_model(attention::Problem& problem) {
    if (one_in(3)) {
        problem.q_len = problem.heads > 32 ? 2 : one_of({1, 2, 3, 4, 8, 16});
    }
    if (one_in(4)) {
        problem.latent = !one_in(3);
        problem.kv_heads = 1;
        problem.head_dim = one_in(3) ? 8 * (1 + below(72)) : 576;
        problem.v_head_dim = problem.head_dim == 576 ? 512 : 8 * (1 + below(problem.head_dim / 8));
        problem.dtype = problem.dtype == DType::f32 && !problem.latent ? DType::f16 : problem.dtype;
    } else if (one_in(5)) {
        problem.v_head_dim = one_of({8, 64, 128, 8 * (1 + below(40))});
    }
    if (problem.dtype != DType::f32 && one_in(4)) {
        problem.kv_dtype = one_in(3) ? DType::f8e4m3fnuz : DType::f8e4m3;
        problem.k_scale = one_in(2) ? 1 : 0.03;
        problem.v_scale = one_in(2) ? 1 : -1.7;
    }
    problem.sinks = one_in(4);
}

/// The axes but the last are shuffled, and have gaps that are mostly whole vectors.
std::vector<u64> RandomAttention::strides_for(const std::vector<u64>& shape) {
    std::vector<std::size_t> axes;
    for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) {
        axes.insert(axes.begin() + static_cast<std::ptrdiff_t>(below(axis + 1)), axis);
    }
    std::vector<u64> strides(shape.size(), 1);
    u64 span = shape.back();
    for (const std::size_t axis : axes) {
        strides[axis] = span + one_of({0, 0, 0, 0, 16, 16, 64, 3});
        span = strides[axis] * shape[axis];
    }
    return strides;
}

void RandomAttention::choose_strides(attention::Problem& problem) {
    if (one_in(3)) {
        const std::vector<Buffer> buffers = buffers_of(complete(Problem{.operation = problem}));
        problem.q_strides = strides_for(buffers[0].shape);
        problem.k_strides = strides_for(buffers[1].shape);
        problem.v_strides = problem.latent ? std::nullopt : std::optional(strides_for(buffers[2].shape));
    }
}

void RandomAttention::choose_lengths(attention::Problem& problem) {
    const u64 a_key =
        problem.batch * problem.kv_heads * ceil_div(problem.tokens() * problem.group(), 8) * problem.head_dim;
    problem.kv_len = 1 + below(std::max<u64>(most_elements_ / a_key, 40));
    if (one_in(4)) {
        return;
    }
    std::vector<u64>& lengths = problem.kv_lens.emplace();
    while (lengths.size() < problem.batch) {
        const u64 any = below(problem.kv_len + 1);
        lengths.push_back(one_of({0, std::min(any, below(16)), problem.kv_len, any / 16 * 16, any / 8, any, any}));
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
