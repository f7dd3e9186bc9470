#pragma once

#include "lib/ops/attention/problem.hpp"
#include "lib/reference/elements.hpp"
#include "lib/reference/reference.hpp"

#include <algorithm>

namespace splitplan::attention {

/// One head of one query token.
struct QueryRow {
    u64 sequence, token, head;
};

/// A run of a sequence's keys.
struct KeySpan {
    u64 first, end;
};

/// Finds rows in a problem's host buffers. Offsets count bytes.
class Tensors {
public:
    /// q, K or V.
    struct Operand {
        std::size_t buffer;
        u64 width;
        u64 element_bytes;
        RowStrides strides;
        Codec<double> codec;
    };

    Tensors(const Problem& problem, const HostBuffers& buffers);

    /// The place of a buffer that the problem has.
    [[nodiscard]] std::size_t buffer_named(std::string_view name) const;

    /// Rows are numbered as the output has them.
    [[nodiscard]] u64 rows() const { return problem_.batch * problem_.tokens() * problem_.heads; }
    [[nodiscard]] QueryRow row_at(u64 number) const;
    [[nodiscard]] u64 output_offset(const QueryRow& row) const;

    /// Those that any token of the sequence sees, and those that the row does.
    [[nodiscard]] KeySpan live_keys(u64 sequence) const;
    [[nodiscard]] KeySpan visible_keys(const QueryRow& row) const;

    /// Whether the sequence may meet some elements twice: it has more live pages than the pool, or strides overlap.
    [[nodiscard]] bool repeats_keys(u64 sequence) const;

    [[nodiscard]] u64 query_offset(const QueryRow& row) const;
    [[nodiscard]] u64 key_offset(const Operand& cache, u64 sequence, u64 kv_head, u64 key) const;

    void read_row(const Operand& operand, u64 offset, std::span<double> row) const {
        operand.codec.read(buffers_[operand.buffer].data() + offset, 1, row.size(), row.data());
    }

    [[nodiscard]] double sink(u64 head) const;

    Operand q, k, v; ///< A latent cache's V is in K's buffer.

private:
    template <class Value>
    [[nodiscard]] Value value_at(std::size_t buffer, u64 index) const;

    const Problem& problem_;
    const HostBuffers& buffers_;
    std::vector<Buffer> declared_;
    std::size_t lengths_, table_;
    bool cache_overlaps_;
};

} // namespace splitplan::attention
