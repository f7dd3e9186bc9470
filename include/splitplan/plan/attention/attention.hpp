#pragma once

// Attention of a few query tokens a sequence over a KV cache, as the planner sees it. docs/attention.md is the manual.

#include "splitplan/plan/constraints.hpp"
#include "splitplan/plan/matrix_unit.hpp"
#include "splitplan/plan/operation.hpp"

#include <algorithm>
#include <optional>
#include <vector>

namespace splitplan::attention {

inline constexpr u64 max_head_dim = 576;
inline constexpr u64 max_q_len = 16;

enum class Layout : std::uint8_t { bhsd, bshd, paged };
constexpr Names names_of(Layout) { return name_list<"bhsd", "bshd", "paged">; }

/// Where chunks are counted from: each sequence's first key, or the start of one line that holds all sequences.
enum class Sharing : std::uint8_t { per_sequence, across_sequences };
constexpr Names names_of(Sharing) { return name_list<"per_sequence", "across_sequences">; }

/// Who stages a step of keys: each wave its own, or the block one for all its waves.
enum class Staging : std::uint8_t { per_wave, per_block };
constexpr Names names_of(Staging) { return name_list<"per_wave", "per_block">; }

struct Schedule {
    Sharing sharing = Sharing::per_sequence;
    MatrixUnit matrix = MatrixUnit::portable;
    u64 block_size = 0;
    u64 unroll = 0; ///< Tiles of keys in a step.
    Finish finish = Finish::none;
    Staging staging = Staging::per_wave;

    // Only where staging is `per_block`.
    u64 block_rows = 0;   ///< The query rows that a block takes.
    u64 column_parts = 0; ///< Waves, or groups of four for `wgmma`, that share the columns of the same rows.
    u64 stages = 0;       ///< The steps that shared memory holds.

    bool operator==(const Schedule&) const = default;
};

struct Problem {
    using Schedule = attention::Schedule;
    static constexpr u64 revision = 3;

    u64 batch = 1;
    u64 heads = 0;
    u64 kv_heads = 0;
    u64 head_dim = 0;
    u64 kv_len = 0;                          ///< The capacity.
    std::optional<std::vector<u64>> kv_lens; ///< Default: all at capacity.
    DType dtype = DType::f16;
    std::optional<double> scale;
    std::optional<u64> window;
    std::optional<double> softcap;
    std::optional<Layout> layout; ///< Default: `paged` if `page_size` or `pages` is given, else `bhsd`.
    std::optional<u64> page_size;
    std::optional<u64> pages;    ///< In the pool. Default: enough for every sequence at capacity.
    bool device_lengths = false; ///< `kv_lens` then only fills the buffer for a check, and shapes no launch.
    bool lse = false;
    std::optional<u64> q_len; ///< With it, q, the output and the lse have an axis of tokens.
    std::optional<DType> kv_dtype;
    double k_scale = 1;
    double v_scale = 1;
    std::optional<u64> v_head_dim;
    bool latent = false; ///< V is the first `v_head_dim` of K.
    bool sinks = false;
    std::optional<std::vector<u64>> q_strides; ///< In elements. Default: C order with no gaps.
    std::optional<std::vector<u64>> k_strides;
    std::optional<std::vector<u64>> v_strides;

    [[nodiscard]] u64 tokens() const { return q_len.value_or(1); }
    [[nodiscard]] u64 value_dim() const { return v_head_dim.value_or(head_dim); }
    [[nodiscard]] DType cache_dtype() const { return kv_dtype.value_or(dtype); }
    [[nodiscard]] u64 group() const { return heads / kv_heads; }
    [[nodiscard]] bool paged() const { return layout == Layout::paged; }
    [[nodiscard]] u64 length(u64 sequence) const { return kv_lens ? (*kv_lens)[sequence] : kv_len; }
    [[nodiscard]] u64 table_width() const { return ceil_div(kv_len, page_size.value_or(1)); }

    /// The keys of a sequence that any of its tokens sees.
    [[nodiscard]] u64 keys_of(u64 length) const {
        return std::min(length, saturating_add(window.value_or(length), tokens() - 1));
    }

    bool operator==(const Problem&) const = default;
};

const OperationType& operation_type(std::type_identity<Problem>);

} // namespace splitplan::attention
