#include "lib/ops/gemm/problem.hpp"

#include "lib/ops/gemm/weight_layout.hpp"

#include <cmath>

namespace splitplan::gemm {

namespace {

void complete_types(Problem& problem) {
    if (problem.dtype != DType::f16 && problem.dtype != DType::bf16 && problem.dtype != DType::f32) {
        refuse("dtype: gemm does not take {}; use f16, bf16 or f32, and weight_format for quantised weights",
               name_of(problem.dtype));
    }
    if (problem.out_dtype == problem.dtype) {
        problem.out_dtype.reset();
    }
    if (problem.out_dtype.value_or(DType::f32) != DType::f32) {
        refuse("out_dtype: a product of {} cannot give {}; use f32, or leave it out", name_of(problem.dtype),
               name_of(output_type(problem)));
    }
}

void complete_format(Problem& problem) {
    const std::string_view format = name_of(problem.weight_format);
    const WeightLayout layout(problem);
    const u64 group = layout.group_size;
    if (layout.is_quantised() && problem.dtype == DType::f32) {
        refuse("dtype: weight_format {} takes an x of f16 or bf16, not f32", format);
    }
    if (problem.weight_format == WeightFormat::int4) {
        if (group != 32 && group != 64 && group != 128) {
            refuse("group_size: int4 takes 32, 64 or 128, not {}", group);
        }
        problem.group_size = group;
    } else if (const auto given = std::exchange(problem.group_size, std::nullopt); given.value_or(group) != group) {
        refuse("group_size: only int4 has a choice of it, and weight_format is {}; leave it out", format);
    }
    if (layout.packed > 1 && problem.k % group != 0) {
        refuse("k: {} is no multiple of {}, the weights that share a scale in {}", problem.k, group, format);
    }
    if (problem.weight_scale != 1 && problem.weight_format != WeightFormat::nvfp4) {
        refuse("weight_scale: only nvfp4 has one, and weight_format is {}; leave it out", format);
    }
    if (!(problem.weight_scale >= 1e-30 && problem.weight_scale <= 1e30)) {
        refuse("weight_scale: {} is not supported; give a number from 1e-30 to 1e30", problem.weight_scale);
    }
}

void check_experts(const Problem& problem) {
    if (!problem.experts) {
        if (problem.top_k || problem.x_per_expert) {
            refuse("{}: it needs experts; give that too, or leave it out", problem.top_k ? "top_k" : "x_per_expert");
        }
        return;
    }
    if (*problem.experts == 0 || *problem.experts > max_experts) {
        refuse("experts: {} is not supported; give from 1 to {}", *problem.experts, max_experts);
    }
    if (problem.top_k.value_or(0) == 0 || problem.top_k > max_choices) {
        refuse("top_k: experts need it; give how many each token chooses, from 1 to {}", max_choices);
    }
    if (rows_of_y(problem) > max_choices) {
        refuse("m: {} tokens with a top_k of {} are past the limit of {} choices; use fewer tokens a call", problem.m,
               problem.top_k.value_or(0), max_choices);
    }
}

void check_sizes(const Problem& problem) {
    const auto check = [&](std::string_view fields, u64 rows, u64 columns, DType type) {
        if (saturating_multiply(std::max<u64>(rows, 1), std::max<u64>(columns, 1)) > max_tensor_bytes / size_of(type)) {
            refuse("{}: {} x {} is past the limit of 2^62 bytes a tensor; use smaller sizes", fields, rows, columns);
        }
    };
    check("m and k", rows_of_x(problem), problem.k, problem.dtype);
    check("n and k", saturating_multiply(problem.n, problem.experts.value_or(1)), problem.k, problem.dtype);
    check("m and n", rows_of_y(problem), problem.n, output_type(problem));
}

} // namespace

Problem complete(Problem problem) {
    complete_types(problem);
    complete_format(problem);
    check_experts(problem);
    check_sizes(problem);
    return problem;
}

u64 chosen_experts(const Problem& problem) {
    if (!problem.experts) {
        return 1;
    }
    const double passed_over = std::max(1 - real(problem.top_k.value_or(1)) / real(*problem.experts), 0.0);
    return static_cast<u64>(std::llround(real(*problem.experts) * (1 - std::pow(passed_over, real(problem.m)))));
}

std::vector<Buffer> buffers_of(const Problem& problem) {
    const WeightLayout layout(problem);
    const u64 top_k = problem.top_k.value_or(1);
    const auto of_tokens = [&](bool per_choice, u64 length) {
        return per_choice ? std::vector{problem.m, top_k, length} : std::vector{problem.m, length};
    };
    const auto of_weights = [&](u64 rows, u64 length) {
        return problem.experts ? std::vector{*problem.experts, rows, length} : std::vector{rows, length};
    };
    std::vector buffers{
        dense_buffer("x", Access::read, problem.dtype, of_tokens(problem.x_per_expert, problem.k)),
        dense_buffer("w", Access::read, layout.type, of_weights(problem.n, problem.k / layout.packed)),
        dense_buffer("y", Access::write, output_type(problem), of_tokens(problem.experts.has_value(), problem.n))};
    if (layout.scale_type) {
        buffers.push_back(dense_buffer("scales", Access::read, *layout.scale_type,
                                       of_weights(ceil_div(problem.n, layout.group_rows), layout.scales(problem.k))));
    }
    if (problem.experts) {
        buffers.push_back(dense_buffer("expert_ids", Access::read, DType::i32, {problem.m, top_k}));
    }
    return buffers;
}

u64 bytes_moved(const Problem& problem) {
    if (problem.m == 0 || problem.n == 0) {
        return 0;
    }
    u64 bytes = 0;
    for (const Buffer& buffer : buffers_of(problem)) {
        const bool of_experts = buffer.name == "w" || buffer.name == "scales";
        bytes += of_experts ? buffer.bytes / problem.experts.value_or(1) * chosen_experts(problem) : buffer.bytes;
    }
    return bytes;
}

} // namespace splitplan::gemm
