#include "lib/base/host/parallel.hpp"
#include "lib/ops/attention/reference/reference.hpp"
#include "lib/ops/attention/reference/tensors.hpp"
#include "lib/reference/noise.hpp"

#include <cmath>

namespace splitplan::attention {

namespace {

constexpr u64 rows_per_task = 1024;
constexpr double bell_variance = 1.0 / 12;
constexpr double score_deviation = 1.5;
constexpr u64 bytes_per_task = 1 << 20;
constexpr double widest_deviation = 1e3; ///< Past it, or its inverse, q would leave f16's range.
constexpr std::byte all_ones{0xff};

/// Of the scores, if q had the amplitude of K.
double unit_deviation(const Problem& problem) {
    return std::abs(score_scale(problem)) * std::sqrt(problem.head_dim) * bell_variance;
}

template <class Value, class Wide>
void write_as(const HostMemory& memory, u64 index, Wide value) {
    const auto narrow = static_cast<Value>(value);
    std::memcpy(memory.data() + index * sizeof narrow, &narrow, sizeof narrow);
}

/// A pool that is too small for the batch has its pages shared, as a common prefix would.
void deal_pages(const Problem& problem, const Tensors& tensors, const HostMemory& table, u64 seed) {
    const u64 page_size = problem.page_size.value_or(1);
    std::vector<u64> pages(problem.pages.value_or(1));
    for (u64 page = 0; page < pages.size(); ++page) {
        pages[page] = page;
        std::swap(pages[page], pages[noise(seed, page) % (page + 1)]);
    }
    std::ranges::fill(table.span(), all_ones);
    u64 dealt = 0;
    for (u64 sequence = 0; sequence < problem.batch; ++sequence) {
        const auto [first, end] = tensors.live_keys(sequence);
        for (u64 entry = first / page_size; entry < ceil_div(end, page_size); ++entry) {
            write_as<std::int32_t>(table, sequence * problem.table_width() + entry, pages[dealt++ % pages.size()]);
        }
    }
}

/// Makes the whole buffer NaN but for the rows at `offsets`. An element's value follows from its place, so rows that
/// overlap agree; one thread then writes them all.
void fill_rows(const Tensors::Operand& operand, const HostMemory& memory, std::span<const u64> offsets, bool overlap,
               double amplitude, u64 seed) {
    const std::byte not_a_number = operand.element_bytes == 1 ? operand.codec.bytes_of(NAN).front() : all_ones;
    parallel_for(memory.size(), bytes_per_task,
                 [&](u64 first, u64 end) { std::fill(memory.data() + first, memory.data() + end, not_a_number); });
    parallel_for(offsets.size(), overlap ? offsets.size() + 1 : rows_per_task, [&](u64 first, u64 end) {
        std::vector<double> values(operand.width);
        for (const u64 offset : offsets.subspan(first, end - first)) {
            const u64 element = offset / operand.element_bytes;
            for (u64 dim = 0; dim < values.size(); ++dim) {
                values[dim] = amplitude * bell(noise(seed, element + dim));
            }
            operand.codec.write(values.data(), values.size(), memory.data() + offset);
        }
    });
}

void fill_queries(const Problem& problem, const Tensors& tensors, const HostMemory& memory, u64 seed) {
    std::vector<u64> offsets;
    offsets.reserve(tensors.rows());
    for (u64 row = 0; row < tensors.rows(); ++row) {
        offsets.push_back(tensors.query_offset(tensors.row_at(row)));
    }
    fill_rows(tensors.q, memory, offsets, may_overlap_itself(query_buffer(problem)),
              score_deviation / std::clamp(unit_deviation(problem), 1 / widest_deviation, widest_deviation), seed);
    // A query of zeros makes every weight exact. Elsewhere their rounding would hide that of a narrow accumulator.
    for (u64 sequence = 0; problem.heads > 1 && sequence < problem.batch; sequence += 2) {
        std::fill_n(memory.data() + tensors.query_offset({sequence, 0, 1}), problem.head_dim * size_of(problem.dtype),
                    std::byte{0});
    }
}

void fill_cache(const Problem& problem, const Tensors& tensors, const Tensors::Operand& cache,
                const HostBuffers& buffers, u64 seed) {
    std::vector<u64> offsets;
    for (u64 sequence = 0; sequence < problem.batch; ++sequence) {
        const auto [first, end] = tensors.live_keys(sequence);
        for (u64 at = first * problem.kv_heads; at < end * problem.kv_heads; ++at) {
            offsets.push_back(tensors.key_offset(cache, sequence, at % problem.kv_heads, at / problem.kv_heads));
        }
    }
    const bool shares_pages = problem.paged() && problem.pages < problem.batch * problem.table_width();
    const bool overlap = shares_pages || may_overlap_itself(buffers_of(problem)[cache.buffer]);
    fill_rows(cache, buffers[cache.buffer], offsets, overlap, 1, seed);
}

} // namespace

bool generates_small_scores(const Problem& problem) { return unit_deviation(problem) <= widest_deviation; }

void generate_inputs(const Problem& problem, HostBuffers& buffers, u64 seed) {
    const Tensors tensors(problem, buffers);
    u64 longest = 0;
    for (u64 sequence = 0; sequence < problem.batch; ++sequence) {
        longest = std::max(longest, problem.keys_of(problem.length(sequence)));
        if (problem.device_lengths) {
            write_as<std::int32_t>(buffers[tensors.buffer_named("lengths")], sequence, problem.length(sequence));
        }
    }
    if (problem.paged()) {
        deal_pages(problem, tensors, buffers[tensors.buffer_named("block_table")], 4 * seed + 3);
    }
    // A sink takes about as much weight as the longest sequence's keys.
    for (u64 head = 0; problem.sinks && head < problem.heads; ++head) {
        write_as<float>(buffers.back(), head, std::log1p(real(longest)) + 4 * bell(noise(~seed, head)));
    }
    fill_queries(problem, tensors, buffers[tensors.q.buffer], 4 * seed);
    fill_cache(problem, tensors, tensors.k, buffers, 4 * seed + 1);
    if (!problem.latent) {
        fill_cache(problem, tensors, tensors.v, buffers, 4 * seed + 2);
    }
}

} // namespace splitplan::attention
