#include "lib/ops/attention/reference/tensors.hpp"

#include <cstring>

namespace splitplan::attention {

namespace {

Tensors::Operand operand_in(std::size_t place, const Buffer& buffer, u64 width, RowStrides strides) {
    return {place, width, size_of(buffer.dtype), strides, Codec<double>(buffer.dtype)};
}

Tensors::Operand cache_in(std::size_t place, const Buffer& buffer, u64 width, const Problem& problem) {
    return operand_in(place, buffer, width, cache_strides(problem, buffer));
}

u64 offset_in(const Tensors::Operand& operand, u64 outer, u64 token, u64 head) {
    const RowStrides& strides = operand.strides;
    return (outer * strides.outer + token * strides.token + head * strides.head) * operand.element_bytes;
}

} // namespace

Tensors::Tensors(const Problem& problem, const HostBuffers& buffers)
    : q(operand_in(0, query_buffer(problem), problem.head_dim, query_strides(problem))),
      k(cache_in(1, key_buffer(problem), problem.head_dim, problem)),
      v(cache_in(problem.latent ? 1 : 2, value_buffer(problem), problem.value_dim(), problem)), problem_(problem),
      buffers_(buffers), declared_(buffers_of(problem)), lengths_(buffer_named("lengths")),
      table_(buffer_named("block_table")),
      cache_overlaps_(may_overlap_itself(declared_[k.buffer]) || may_overlap_itself(declared_[v.buffer])) {}

template <class Value>
Value Tensors::value_at(std::size_t buffer, u64 index) const {
    Value value{};
    std::memcpy(&value, buffers_[buffer].data() + index * sizeof value, sizeof value);
    return value;
}

std::size_t Tensors::buffer_named(std::string_view name) const {
    return static_cast<std::size_t>(std::ranges::find(declared_, name, &Buffer::name) - declared_.begin());
}

QueryRow Tensors::row_at(u64 number) const {
    const u64 token = number / problem_.heads;
    return {token / problem_.tokens(), token % problem_.tokens(), number % problem_.heads};
}

u64 Tensors::output_offset(const QueryRow& row) const {
    return ((row.sequence * problem_.tokens() + row.token) * problem_.heads + row.head) * v.width * q.element_bytes;
}

KeySpan Tensors::live_keys(u64 sequence) const {
    const u64 end =
        problem_.device_lengths
            ? std::min(static_cast<u64>(std::max(value_at<std::int32_t>(lengths_, sequence), 0)), problem_.kv_len)
            : problem_.length(sequence);
    return {end - problem_.keys_of(end), end};
}

KeySpan Tensors::visible_keys(const QueryRow& row) const {
    const u64 length = live_keys(row.sequence).end;
    const u64 end = length - std::min(length, problem_.tokens() - 1 - row.token);
    return {end - std::min(end, problem_.window.value_or(end)), end};
}

bool Tensors::repeats_keys(u64 sequence) const {
    const u64 page_size = problem_.page_size.value_or(1);
    const auto [first, end] = live_keys(sequence);
    return cache_overlaps_ || (problem_.paged() && ceil_div(end, page_size) - first / page_size > problem_.pages);
}

u64 Tensors::query_offset(const QueryRow& row) const { return offset_in(q, row.sequence, row.token, row.head); }

u64 Tensors::key_offset(const Operand& cache, u64 sequence, u64 kv_head, u64 key) const {
    if (!problem_.paged()) {
        return offset_in(cache, sequence, key, kv_head);
    }
    const u64 page_size = problem_.page_size.value_or(1);
    const auto page = value_at<std::int32_t>(table_, sequence * problem_.table_width() + key / page_size);
    if (page < 0 || static_cast<u64>(page) >= problem_.pages) {
        refuse("input: the block table of sequence {} names page {}; give 0 to {} for every live page", sequence, page,
               problem_.pages.value_or(1) - 1);
    }
    return offset_in(cache, static_cast<u64>(page), key % page_size, kv_head);
}

double Tensors::sink(u64 head) const { return value_at<float>(buffer_named("sinks"), head); }

} // namespace splitplan::attention
