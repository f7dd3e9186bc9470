#include "lib/ops/attention/problem.hpp"
#include "kernels/attention/parameters.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace splitplan::attention {

namespace {

constexpr u64 default_page_size = 16;
constexpr u64 max_heads = u64{1} << 16;

/// Kernels count keys and the rows of a pool in 31 bits.
constexpr u64 max_rows = (u64{1} << 31) - 1;

void require_within(std::string_view field, u64 value, u64 least, u64 most) {
    if (value < least || value > most) {
        refuse("{}: {} is not supported; give {} to {}", field, value, least, most);
    }
}

void check_heads(const Problem& problem) {
    require_within("heads", problem.heads, 1, max_heads);
    if (problem.kv_heads == 0 || problem.heads % problem.kv_heads != 0) {
        refuse("kv_heads: {} does not divide the {} heads; give a divisor of heads", problem.kv_heads, problem.heads);
    }
    require_within("q_len", problem.tokens(), 1, max_q_len);
    for (const auto& [field, size] : {std::pair{"head_dim", problem.head_dim}, {"v_head_dim", problem.value_dim()}}) {
        if (size == 0 || size % kernels::strip_width != 0 || size > max_head_dim) {
            refuse("{}: {} is not supported; give a multiple of {}, up to {}", field, size, kernels::strip_width,
                   max_head_dim);
        }
    }
    if (problem.latent && problem.value_dim() > problem.head_dim) {
        refuse("v_head_dim: a latent cache's V is the start of its K, so {} is too wide; give up to {}",
               problem.value_dim(), problem.head_dim);
    }
}

void check_types(const Problem& problem) {
    if (problem.dtype != DType::f16 && problem.dtype != DType::bf16 && problem.dtype != DType::f32) {
        refuse("dtype: attention does not take {}; use f16, bf16 or f32{}", name_of(problem.dtype),
               is_float8(problem.dtype) ? ", and kv_dtype for an 8-bit cache" : "");
    }
    if (problem.kv_dtype && problem.kv_dtype != DType::f8e4m3 && problem.kv_dtype != DType::f8e4m3fnuz) {
        refuse("kv_dtype: a cache of {} is not supported with {} queries; use f8e4m3 or f8e4m3fnuz, or leave it out",
               name_of(*problem.kv_dtype), name_of(problem.dtype));
    }
    if (problem.kv_dtype && problem.dtype == DType::f32) {
        refuse("kv_dtype: an 8-bit cache is not supported with f32 queries; use dtype f16 or bf16");
    }
}

void check_lengths(const Problem& problem) {
    require_within("batch", problem.batch, 0, max_rows);
    require_within("kv_len", problem.kv_len, 0, max_rows);
    if (problem.window == u64{0}) {
        refuse("window: 0 keeps no key; give 1 or more, or leave it out");
    }
    if (!problem.kv_lens) {
        return;
    }
    if (problem.kv_lens->size() != problem.batch) {
        refuse("kv_lens: {} given for a batch of {}; give one a sequence", problem.kv_lens->size(), problem.batch);
    }
    for (const u64 length : *problem.kv_lens) {
        if (length > problem.kv_len) {
            refuse("kv_lens: {} is above the capacity of {}; raise kv_len", length, problem.kv_len);
        }
    }
}

/// The limits keep the kernels' f32 factors, such as scale over softcap, finite and normal.
void check_factor(std::string_view field, double factor) {
    if (!std::isfinite(factor) || std::abs(factor) > 1e15) {
        refuse("{}: {} is not supported; give a number between -1e15 and 1e15", field, factor);
    }
}

void check_factors(const Problem& problem) {
    check_factor("scale", problem.scale.value_or(1));
    check_factor("k_scale", problem.k_scale);
    check_factor("v_scale", problem.v_scale);
    if (std::abs(score_scale(problem)) > 1e15) {
        refuse("k_scale: times scale it is {}; keep that between -1e15 and 1e15", score_scale(problem));
    }
    const std::optional<double> softcap = problem.softcap;
    if (softcap && (std::isnan(*softcap) || *softcap < 1e-15 || *softcap > 1e15)) {
        refuse("softcap: {} is not supported; give a number between 1e-15 and 1e15, or leave it out", *softcap);
    }
}

void complete_layout(Problem& problem) {
    const bool has_pages = problem.page_size || problem.pages;
    problem.layout = problem.layout.value_or(has_pages ? Layout::paged : Layout::bhsd);
    if (!problem.paged()) {
        if (has_pages) {
            refuse("{}: layout '{}' has no pages; leave it out or use layout 'paged'",
                   problem.page_size ? "page_size" : "pages", name_of(*problem.layout));
        }
        return;
    }
    problem.page_size = problem.page_size.value_or(default_page_size);
    require_within("page_size", *problem.page_size, 1, max_rows);
    problem.pages = problem.pages.value_or(std::max<u64>(problem.batch * problem.table_width(), 1));
    require_within("pages", *problem.pages, 1, max_rows / *problem.page_size);
}

} // namespace

Problem complete(Problem problem) {
    if (problem.kv_dtype == problem.dtype) {
        problem.kv_dtype.reset();
    }
    if (problem.v_head_dim == problem.head_dim) {
        problem.v_head_dim.reset();
    }
    check_heads(problem);
    check_types(problem);
    check_lengths(problem);
    problem.scale = problem.scale.value_or(1 / std::sqrt(static_cast<double>(problem.head_dim)));
    check_factors(problem);
    complete_layout(problem);
    if (saturating_multiply(problem.batch, problem.kv_len) > max_rows) {
        refuse("batch: {} sequences of {} keys are past the limit of 2^31 keys; use a smaller batch or kv_len",
               problem.batch, problem.kv_len);
    }
    complete_strides(problem);
    return problem;
}

u64 split_length(const Problem& problem) {
    const bool known = problem.kv_lens && problem.batch != 0 && !problem.device_lengths;
    return problem.keys_of(known ? std::ranges::max(*problem.kv_lens) : problem.kv_len);
}

u64 batch_size(const Problem& problem) {
    if (problem.kv_lens && !problem.device_lengths) {
        refuse("variable_batch: kv_lens fixes the batch; add device_lengths, or leave one of them out");
    }
    return problem.batch;
}

Problem with_batch_size(Problem problem, u64 batch) {
    problem.batch = batch;
    if (problem.kv_lens) {
        problem.kv_lens->resize(batch, problem.kv_len);
    }
    return problem;
}

u64 bytes_moved(const Problem& problem) {
    u64 keys = problem.batch * problem.keys_of(problem.kv_len);
    if (problem.kv_lens) {
        keys = std::accumulate(problem.kv_lens->begin(), problem.kv_lens->end(), u64{0},
                               [&](u64 sum, u64 length) { return sum + problem.keys_of(length); });
    }
    const u64 row_bytes = (problem.head_dim + problem.value_dim()) * size_of(problem.dtype) + (problem.lse ? 4 : 0);
    return keys * problem.kv_heads * bytes_per_key(problem) +
           problem.batch * problem.tokens() * problem.heads * row_bytes;
}

} // namespace splitplan::attention
