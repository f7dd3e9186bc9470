#include "lib/ops/attention/operands.hpp"

#include "lib/plan/strides.hpp"

#include <algorithm>

namespace splitplan::attention {

namespace {

using Strides = std::optional<std::vector<u64>>;

constexpr u64 max_span_bytes = u64{1} << 62;

/// An axis of one element has a stride of 0, whatever was given.
std::vector<u64> strides_in(const Buffer& buffer) {
    std::vector<u64> strides = explicit_strides(buffer);
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        strides[axis] = buffer.shape[axis] > 1 ? strides[axis] : 0;
    }
    return strides;
}

Buffer strided_input(std::string_view name, DType type, std::vector<u64> shape, const Strides& strides) {
    Buffer buffer = dense_buffer(name, Access::read, type, std::move(shape));
    if (strides && buffer.bytes != 0) {
        buffer.strides = *strides;
        u64 elements = 1;
        for (std::size_t axis = 0; axis < strides->size(); ++axis) {
            elements = saturating_add(elements, saturating_multiply(buffer.shape[axis] - 1, buffer.strides[axis]));
        }
        buffer.bytes = bytes_of(type, elements);
    }
    return buffer;
}

/// Of q, the output or the lse, less the last axis.
std::vector<u64> row_shape(const Problem& problem) {
    return problem.q_len ? std::vector{problem.batch, *problem.q_len, problem.heads}
                         : std::vector{problem.batch, problem.heads};
}

std::vector<u64> row_shape(const Problem& problem, u64 width) {
    std::vector<u64> shape = row_shape(problem);
    shape.push_back(width);
    return shape;
}

std::vector<u64> cache_shape(const Problem& problem, u64 width) {
    if (problem.paged()) {
        return {problem.pages.value_or(0), problem.page_size.value_or(0), problem.kv_heads, width};
    }
    if (problem.layout == Layout::bshd) {
        return {problem.batch, problem.kv_len, problem.kv_heads, width};
    }
    return {problem.batch, problem.kv_heads, problem.kv_len, width};
}

std::string_view cache_axes(const Problem& problem) {
    if (problem.paged()) {
        return "[pages, page_size, kv_heads, head_dim]";
    }
    return problem.layout == Layout::bshd ? "[batch, kv_len, kv_heads, head_dim]"
                                          : "[batch, kv_heads, kv_len, head_dim]";
}

void complete_strides(std::string_view key, Strides& strides, DType type, const std::vector<u64>& shape,
                      std::string_view axes) {
    if (!strides) {
        return;
    }
    if (strides->size() != shape.size()) {
        refuse("{}: {} given; give one for each axis of {}", key, strides->size(), axes);
    }
    if (strides->back() != 1) {
        refuse("{}: the last is {}, but a head's elements must be neighbours; give 1", key, strides->back());
    }
    const Buffer buffer = strided_input(key, type, shape, strides);
    if (buffer.bytes > max_span_bytes) {
        refuse("{}: the tensor spans more than the limit of 2^62 bytes; use smaller strides", key);
    }
    if (strides_in(buffer) == strides_in(strided_input(key, type, shape, std::nullopt))) {
        strides.reset();
    }
}

} // namespace

void complete_strides(Problem& problem) {
    if (problem.latent && problem.v_strides) {
        refuse("v_strides: a latent cache has no v; leave it out");
    }
    complete_strides("q_strides", problem.q_strides, problem.dtype, row_shape(problem, problem.head_dim),
                     problem.q_len ? "[batch, q_len, heads, head_dim]" : "[batch, heads, head_dim]");
    complete_strides("k_strides", problem.k_strides, problem.cache_dtype(), cache_shape(problem, problem.head_dim),
                     cache_axes(problem));
    complete_strides("v_strides", problem.v_strides, problem.cache_dtype(), cache_shape(problem, problem.value_dim()),
                     cache_axes(problem));
}

Buffer query_buffer(const Problem& problem) {
    return strided_input("q", problem.dtype, row_shape(problem, problem.head_dim), problem.q_strides);
}

Buffer key_buffer(const Problem& problem) {
    return strided_input("k", problem.cache_dtype(), cache_shape(problem, problem.head_dim), problem.k_strides);
}

Buffer value_buffer(const Problem& problem) {
    if (problem.latent) {
        return key_buffer(problem);
    }
    return strided_input("v", problem.cache_dtype(), cache_shape(problem, problem.value_dim()), problem.v_strides);
}

std::vector<Buffer> buffers_of(const Problem& problem) {
    std::vector<Buffer> buffers{query_buffer(problem), key_buffer(problem)};
    if (!problem.latent) {
        buffers.push_back(value_buffer(problem));
    }
    buffers.push_back(dense_buffer("output", Access::write, problem.dtype, row_shape(problem, problem.value_dim())));
    if (problem.device_lengths) {
        buffers.push_back(dense_buffer("lengths", Access::read, DType::i32, {problem.batch}));
    }
    if (problem.paged()) {
        buffers.push_back(
            dense_buffer("block_table", Access::read, DType::i32, {problem.batch, problem.table_width()}));
    }
    if (problem.lse) {
        buffers.push_back(dense_buffer("lse", Access::write, DType::f32, row_shape(problem)));
    }
    if (problem.sinks) {
        buffers.push_back(dense_buffer("sinks", Access::read, DType::f32, {problem.heads}));
    }
    return buffers;
}

RowStrides query_strides(const Problem& problem) {
    const std::vector<u64> strides = strides_in(query_buffer(problem));
    return problem.q_len ? RowStrides{strides[0], strides[1], strides[2]} : RowStrides{strides[0], 0, strides[1]};
}

RowStrides cache_strides(const Problem& problem, const Buffer& cache) {
    const std::vector<u64> strides = strides_in(cache);
    return problem.layout == Layout::bhsd ? RowStrides{strides[0], strides[2], strides[1]}
                                          : RowStrides{strides[0], strides[1], strides[2]};
}

bool may_overlap_itself(const Buffer& buffer) {
    std::vector<std::pair<u64, u64>> axes;
    axes.reserve(buffer.strides.size());
    for (std::size_t axis = 0; axis < buffer.strides.size(); ++axis) {
        axes.emplace_back(buffer.strides[axis], buffer.shape[axis]);
    }
    std::ranges::sort(axes);
    u64 span = 1;
    for (const auto& [stride, size] : axes) {
        if (size > 1 && stride < span) {
            return true;
        }
        span += (size - 1) * stride;
    }
    return false;
}

u64 bytes_per_key(const Problem& problem) {
    return (problem.head_dim + (problem.latent ? 0 : problem.value_dim())) * size_of(problem.cache_dtype());
}

} // namespace splitplan::attention
