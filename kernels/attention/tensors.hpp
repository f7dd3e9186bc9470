#pragma once

// Where the rows of q, K and V lie in device memory.

#include "kernels/attention/parameters.hpp"
#include "kernels/core/numbers.hpp"

namespace splitplan::kernels {

/// A block's part of one sequence: some of its keys, for some of the rows that share a KV head. Those rows are
/// numbered through the group's heads, token by token.
struct AttentionTask {
    u32 kv_head, first_row, rows;
    u32 sequence, length;
    KeyRange keys;
};

enum class AttentionInput : u8 { q, k, v };

template <class Config, AttentionInput Input>
struct InputRows {
    static constexpr bool is_q = Input == AttentionInput::q;
    static constexpr bool is_v = Input == AttentionInput::v;
    static constexpr RowSpacing spacing = is_q ? Config::q_spacing : (is_v ? Config::v_spacing : Config::k_spacing);

    using Element = Conditional<is_q, typename Config::Element, typename Config::Cache>;
    static constexpr u32 width = is_v ? Config::value_dim : Config::head_dim;
    static constexpr u32 bytes = width * sizeof(Element);
    static constexpr bool aligned = spacing.aligned;

    static SPLITPLAN_FN const u8* tensor(const AttentionParameters<Config>& parameters) {
        return parameters.buffers[static_cast<int>(Input)];
    }

    static SPLITPLAN_FN u64 origin(const AttentionExtents& extents, u32 sequence, u32 kv_head) {
        const OriginStrides& strides = is_q ? extents.q_origins : (is_v ? extents.v_origins : extents.k_origins);
        return (Config::paged && !is_q ? 0 : sequence * strides.sequence) + kv_head * strides.kv_head;
    }

    /// In a paged cache, `row` is a row of the pool.
    static SPLITPLAN_FN u64 offset(u32 row) { return row * stride + row / run * gap; }

private:
    static constexpr u64 stride = spacing.stride;
    static constexpr u64 gap = spacing.gap;
    static constexpr u32 run = spacing.run;
};

template <class Config>
using QueryInput = InputRows<Config, AttentionInput::q>;
template <class Config>
using KeyInput = InputRows<Config, AttentionInput::k>;
template <class Config>
using ValueInput = InputRows<Config, Config::latent ? AttentionInput::k : AttentionInput::v>;

/// Finds a sequence's keys among the rows of the cache. Its two steps are apart so that a lane need not wait between
/// them.
template <class Config>
class PageTable {
public:
    SPLITPLAN_FN PageTable(const AttentionParameters<Config>& parameters, u32 sequence) : extents_(parameters.extents) {
        if constexpr (Config::paged) {
            entries_ = parameters.block_table() + sequence * extents_.table_width;
        }
    }

    [[nodiscard]] SPLITPLAN_FN u32 page_of(u32 key) const {
        return Config::paged ? load_word(entries_ + key / page_size) : 0;
    }

    /// A page outside the pool is clamped, so that a bad table cannot cause a fault.
    [[nodiscard]] SPLITPLAN_FN u32 row_of(u32 key, u32 page) const {
        return Config::paged ? lesser(page, extents_.pages - 1) * page_size + key % page_size : key;
    }

private:
    static constexpr u32 page_size = Config::page_size;

    const AttentionExtents& extents_;
    const i32* entries_ = nullptr;
};

} // namespace splitplan::kernels
